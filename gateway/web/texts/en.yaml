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
  full: Read and change
  full_help: It can make changes on the website, as far as your WordPress account may.
  read: Read only
  read_help: It can look at content, drafts included, but change nothing.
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
  expired: This sign-in has expired, or it began in another browser. Start again from the app.
  left_behind: If you approved it in WordPress, revoke the new entry under Users → Profile → Application Passwords.
  wrong_site: >-
    The approval came from another website than the one you are connecting to, so it was not used.
    On that other website, revoke the new entry under Users → Profile → Application Passwords.
  credentials: >-
    WordPress did not accept the user name and application password. If both are right, the website's
    host may be dropping the Authorization header; tell whoever runs this gateway.
  role: "Your account's role on {site} is {roles}. Only these roles may connect: {allowed}. Ask the website's administrator."
  blocked: Your account has been blocked on this gateway. Ask whoever runs it.
  cannot_create: The website does not let the gateway create a password of its own. Use Continue to WordPress instead.
  passwords_off: >-
    Application passwords are turned off on this website. In Wordfence, clear "Disable WordPress application
    passwords" under Brute Force Protection.
  other_address: The website's login is at an address that the gateway is not set up for. Its operator has to set wordpress_url.
  site_failed: The website could not be reached. Try again in a moment.
  rate_limited: There were too many attempts from your address. Wait a minute and try again.
  no_role: none
outage:
  text: This website cannot be reached at the moment. Please try again in a minute.
connect:
  title: "Connect an AI assistant to {site}"
  lead: Give your assistant this address, then sign in with your own WordPress account.
  roles: "These WordPress roles may connect: {roles}."
  read_only: Assistants can read this website but not change it.
  end: To end a connection, open Users → Profile → Application Passwords in WordPress and revoke its lit-gateway entry.
  claude: Open Settings → Connectors, choose Add custom connector and paste the address.
  chatgpt: Turn on developer mode in the settings, create a connector, paste the address and choose OAuth.
  file: "Add this to {file}:"
  terminal: "Run:"
