frame:
  skip: Skip to content
  sign_out: Sign out
consent:
  title: "Connect {client} to {site}?"
  lead: "{client} asks to work on this website in your name."
  site: Website
  app: App
  verified: Verified
  unverified: Not verified
  returns: Afterwards you return to
  unverified_warning: >-
    Anyone can give an app this name. Go on only if you have just started this connection yourself
    and know the address above.
  loopback_warning: That address is a program on this computer. Go on only if you have just started it.
  access: What may it do?
  full_help: It changes the website at once, as far as your WordPress account may.
  review_help: It can write drafts. Whatever visitors would see waits until a person approves it.
  drafts_help: It can write and edit drafts. Nothing that visitors see changes.
  read_help: It can look at content, drafts included, but change nothing.
  narrower: "With the role {role}, the most that applies is: {level}."
  earlier: "{client} is already connected as {login} ({level}). That connection goes on unless you end it."
  end_earlier: End my earlier connections of this app
  portal: See what was changed, approve changes and end connections
  paste_sign_in: Sign in with this password
  site_read_only: This website is connected read-only. The app can look at content but change nothing.
  next: Next, WordPress asks you to log in and confirm. The app never sees your password.
  approve: Continue to WordPress
  deny: Cancel
  paste: WordPress shows an error, or its login page is hidden?
  paste_help: >-
    In WordPress, open Users → Profile → Application Passwords, add one and paste it here. It is used
    once to make a password for this connection and is not stored. Do not enter your normal password.
  login: WordPress user name
  password: Application password
  paste_approve: Connect with this password
choose:
  title: Which website?
  lead: "{client} did not say which website it wants to connect to."
  label: The website's address
  submit: Continue
problem:
  title: Not connected
  back: "Back to {client}"
  bad_request: The app sent a request that the gateway cannot accept. Try connecting again from the app.
  unknown_client: The gateway does not know this app. Remove the connector from the app and add it again.
  client_document: The app's description could not be loaded, so the gateway cannot tell who is asking.
  unverified_client: This gateway accepts verified apps only. Ask whoever runs it to add yours.
  unknown_site: This gateway serves no website at that address.
  expired: This sign-in has expired, or it began in another browser. Please start again.
  title_connected: Already connected
  again: Start again
  connected: This sign-in has already succeeded. You can close this tab.
  declined: You declined this sign-in earlier. To connect, start again where you began.
  unfinished: This sign-in has been used, but no connection has come of it so far. If the app does not show one, start again.
  paste_incomplete: Enter both your WordPress user name and an application password.
  store_failed: The gateway cannot save anything at the moment. Try again in a minute.
  reload_later: There were too many attempts from your address. Reload this page in a minute to finish.
  wrong_site: >-
    The approval came from another website than the one you are connecting to, so it was not used.
    On that other website, revoke the new entry under Users → Profile → Application Passwords.
  credentials: >-
    WordPress did not accept the user name and application password. If both are right, the website's
    host may be dropping the Authorization header; tell whoever runs this gateway.
  role: "Your account's role on {site} is {roles}. Only these roles may connect: {allowed}. Ask the website's administrator."
  blocked: Your account has been blocked on this gateway. Ask whoever runs it.
  cannot_create: The website does not let the gateway create a password of its own, perhaps because of a firewall or security plugin. Tell whoever runs this gateway.
  passwords_off: Application passwords are turned off on this website. {advice}
  other_address: The website's login is at an address that the gateway is not set up for. Its operator has to set wordpress_url.
  site_failed: The website could not be reached. Try again in a moment.
  rate_limited: There were too many attempts from your address. Wait a minute and try again.
  form_expired: This form has expired. Please try again.
  bad_form: The gateway cannot accept this form. Go back, reload the page and try again.
  foreign_form: This form is out of date or came from another page, so nothing was done. Open the page again.
  signed_out: You are not signed in, so nothing was done.
  role_lost: Your account no longer has a role that may use this portal.
  password_stays: >-
    The connection has ended, but its password is still in WordPress. The gateway keeps trying to delete it. You can
    revoke “{name}” yourself, under Users → Profile → Application Passwords.
  no_change: This website has no such change, or your account may not see it.
  not_allowed: Your account may not do this.
  conflict: Things have changed in the meantime, so nothing was done.
  busy: Another change is being saved, so nothing was done. Try again in a moment.
  not_possible: This cannot be done.
  outcome_unknown: The website did not confirm this. Look at the history before you try again.
  staff_account: The gateway made this account for a member of the staff. It works through the staff connector only.
  staff_off: Staff cannot sign in at present, because the sign-in site is turned off. Tell whoever runs this gateway.
  staff_not_member: You are not among this gateway's staff. Where it goes by e-mail address, yours has to be verified.
  staff_removed: You have been removed from this gateway's staff.
  staff_other_person: This name belongs to another account, which signed in with it before. Ask whoever runs this gateway.
  staff_token: The sign-in provider's answer is not valid for this gateway, so nobody was signed in.
  staff_provider: The sign-in provider did not sign you in.
  staff_provider_failed: The sign-in provider could not be asked. Try again in a moment.
  staff_claim: This account does not belong to the agency. It lacks a required claim.
  staff_groups: You are in too many groups for the provider to list them. Its administrator can send app roles instead.
  staff_not_administrator: Only an administrator of the website can enrol it.
  staff_session: The staff session that began this has ended. Sign in and start again.
  staff_not_found: There is no such page, or it is not yours to see.
  no_role: none
levels:
  full: Read and change
  review: Change after approval
  drafts: Drafts only
  read: Read only
password:
  deleted: The password that WordPress has just made for this sign-in was deleted again.
  queued: >-
    The gateway deletes the password that WordPress made for this sign-in as soon as it can. You can also
    revoke it yourself, under Users → Profile → Application Passwords.
  left: If you approved it in WordPress, revoke the new entry under Users → Profile → Application Passwords.
causes: {}  # English pages show the error's own message.
message:
  home:
    title: lit-gateway
    text: >-
      This gateway connects AI assistants to WordPress websites. Each website has a page of its own here.
      Ask whoever runs the gateway for its address.
  not_found:
    title: Page not found
    text: There is nothing at this address. Check the link, or ask whoever sent it to you.
  unavailable:
    title: Not available
    text: The gateway cannot reach its database at the moment. Reload this page in a minute.
  failed:
    title: Something went wrong
    text: The gateway met an error of its own. Try again, and tell whoever runs it if this stays.
outage:
  text: This website cannot be reached at the moment. Please try again in a minute.
connect:
  title: "Connect an AI assistant to {site}"
  lead: Give your assistant this address, then sign in with your own WordPress account.
  roles: "These WordPress roles may connect: {roles}."
  read_only: Assistants can read this website but not change it.
  afterwards: Afterwards
  claude: Open Settings → Connectors, choose Add custom connector and paste the address.
  chatgpt: Turn on developer mode in the settings, create a connector, paste the address and choose OAuth.
  file: "Add this to {file}:"
  terminal: "Run:"
