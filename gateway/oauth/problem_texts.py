"""What a person reads of each problem, by its key. Keys are stored with sign-ins, so they stay."""

from gateway.common.translation import _

TEXTS = {
    "bad_request": _(
        "The app sent a request that the gateway cannot accept. Try connecting again from the app."
    ),
    "unknown_client": _(
        "The gateway does not know this app. Remove the connector from the app and add it again."
    ),
    "client_document": _(
        "The app's description could not be loaded, so the gateway cannot tell who is asking."
    ),
    "unverified_client": _("This gateway accepts verified apps only. Ask whoever runs it to add yours."),
    "unknown_site": _("This gateway serves no website at that address."),
    "expired": _("This sign-in has expired, or it began in another browser. Please start again."),
    "connected": _("This sign-in has already succeeded. You can close this tab."),
    "declined": _("You declined this sign-in earlier. To connect, start again where you began."),
    "unfinished": _(
        "This sign-in has been used, but no connection has come of it so far. If the app does not show one, "
        "start again."
    ),
    "paste_incomplete": _("Enter both your WordPress user name and an application password."),
    "store_failed": _("The gateway cannot save anything at the moment. Try again in a minute."),
    "reload_later": _(
        "There were too many attempts from your address. Reload this page in a minute to finish."
    ),
    "wrong_site": _(
        "The approval came from another website than the one you are connecting to, so it was not used. On "
        "that other website, revoke the new entry under Users → Profile → Application Passwords."
    ),
    "credentials": _(
        "WordPress did not accept the user name and application password. If both are right, the website's "
        "host may be dropping the Authorization header; tell whoever runs this gateway."
    ),
    "role": _(
        "Your account's role on {site} is {roles}. Only these roles may connect: {allowed}. Ask the "
        "website's administrator."
    ),
    "blocked": _("Your account has been blocked on this gateway. Ask whoever runs it."),
    "cannot_create": _(
        "The website does not let the gateway create a password of its own, perhaps because of a firewall "
        "or security plugin. Tell whoever runs this gateway."
    ),
    "passwords_off": _("Application passwords are turned off on this website. {advice}"),
    "other_address": _(
        "The website's login is at an address that the gateway is not set up for. Its operator has to set "
        "wordpress_url."
    ),
    "site_failed": _("The website could not be reached. Try again in a moment."),
    "rate_limited": _("There were too many attempts from your address. Wait a minute and try again."),
    "form_expired": _("This form has expired. Please try again."),
    "bad_form": _("The gateway cannot accept this form. Go back, reload the page and try again."),
    "foreign_form": _(
        "This form is out of date or came from another page, so nothing was done. Open the page again."
    ),
    "signed_out": _("You are not signed in, so nothing was done."),
    "session_ended": _(
        "Your session has ended: it expired, it was ended elsewhere, or your account lost its access. "
        "Please sign in again."
    ),
    "not_approved": _("The sign-in was declined, so nothing has changed."),
    "role_lost": _(
        "Your role on {site} is now {roles}, and these pages are only for: {allowed}. "
        "Ask the website's administrator, or sign out and use another account."
    ),
    "password_stays": _(
        "The connection has ended, but its password is still in WordPress. The gateway keeps trying to "
        "delete it. You can revoke “{name}” yourself, under Users → Profile → Application Passwords."
    ),
    "changes_opened": _(
        "Nothing was ended, as this connection's open changes are no longer those that the page named. Please look again."
    ),
    "no_change": _("This website has no such change, or your account may not see it."),
    "not_allowed": _("Your account may not do this."),
    "conflict": _("Things have changed in the meantime, so nothing was done."),
    "busy": _("Another change is being saved, so nothing was done. Try again in a moment."),
    "not_possible": _("This cannot be done."),
    "outcome_unknown": _("The website did not confirm this. Look at the history before you try again."),
    "staff_account": _(
        "The gateway made this account for a member of the staff. It works through the staff connector only."
    ),
    "staff_off": _(
        "Staff cannot sign in at present, because the sign-in site is turned off. Tell whoever runs this "
        "gateway."
    ),
    "staff_not_member": _(
        "You are not among this gateway's staff. Where it goes by e-mail address, yours has to be verified."
    ),
    "staff_removed": _("You have been removed from this gateway's staff."),
    "staff_other_person": _(
        "This name belongs to another account, which signed in with it before. Ask whoever runs this gateway."
    ),
    "staff_token": _("The sign-in provider's answer is not valid for this gateway, so nobody was signed in."),
    "staff_provider": _("The sign-in provider did not sign you in."),
    "staff_provider_failed": _("The sign-in provider could not be asked. Try again in a moment."),
    "staff_claim": _("This account does not belong to the agency. It lacks a required claim."),
    "staff_groups": _(
        "You are in too many groups for the provider to list them. Its administrator can send app roles "
        "instead."
    ),
    "staff_not_administrator": _("Only an administrator of the website can enrol it."),
    "staff_session": _("The staff session that began this has ended. Sign in and start again."),
    "staff_not_found": _("There is no such page, or it is not yours to see."),
}
