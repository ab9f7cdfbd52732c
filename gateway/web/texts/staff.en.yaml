staff:
  consent_title: "Connect {client} to all your sites?"
  consent_lead: "{client} asks to work in your name on every website that you look after."
  sign_in_title: Staff sign-in
  sign_in_lead: Sign in to see your websites and to decide on changes that wait for you.
  next_site: "Next, {site} asks you to log in and confirm."
  to_provider: "Continue to {provider}"
  level_help:
    full: As much as you yourself may on each website. Where your changes need approval, they still wait.
    review: Every change, drafts too, waits until a person approves it.
    drafts: Drafts only. Nothing that visitors see changes.
    read: It can look at content, drafts included, but change nothing.
  name: Staff
  tabs:
    sites: My sites
    waiting: Waiting
    history: History
    connections: My connections
  sites:
    connector: "One connector reaches all of them:"
    words: Name, address or tag
    none: No website was found.
    made: "As {login} ({role})"
    own: "As your own account {login} ({role})"
    at_first_use: "Your account ({role}) is made at first use"
    no_account: No account yet
    connect: Connect my own account
    enrol: Enrol
    before: Previous
    after: Next
  health:
    as_of: "Health as of {time}"
    healthy: Healthy
    limited: Limited
    failing: Failing
    unchecked: Not checked
    disabled: Turned off
  connect:
    title: "Connect your account on {site}"
    lead: Sign in with your own WordPress account there. Your assistants will then work as that account. The gateway never changes its role.
    done: Your account is connected. Ask your assistant to try again.
  enrol:
    title: "Enrol {site}"
    lead: >-
      Sign in as an administrator of this website, preferably with an account that belongs to no single person. The gateway
      keeps a password of that account, and uses it only to keep the staff's accounts and to read versions.
    done: The website is enrolled.
  connections: These can work on all your websites in your name.
  browser: These pages, in another browser
  not_yours: This change is not yours to decide.
