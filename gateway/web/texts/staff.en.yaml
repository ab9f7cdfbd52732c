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
