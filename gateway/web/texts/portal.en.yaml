portal:
  sign_in: "Sign in to {site}"
  sign_in_lead: Here you approve what AI assistants want to change, see what they changed, and end their connections.
  sign_in_change: Sign in with your WordPress account to see this change.
  sign_in_next: Next, WordPress asks you to log in and confirm. That does not approve any change.
  refused: That did not work
  time: "%-d %b %Y, %H:%M %Z"
  tabs:
    waiting: Waiting
    history: History
    report: Report
    connections: My connections
  list:
    waiting: Waiting for approval
    none_waiting: Nothing waits for approval.
    none: No change was found.
    words: Title, reason or person
    state: State
    any: Any
    search: Search
    newer: Newer
    older: Older
  connections:
    lead: These can work on the website in your name.
    none: No assistant is connected in your name.
    browser: This portal, in another browser
    suspended: Refused by WordPress
    since: "Since {time}"
    end: Disconnect
    add: Connect an assistant
notice:
  title: "A change to {site} waits for approval"
  body: "An assistant asks for it: {url}"
