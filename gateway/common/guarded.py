"""The rules of operations that can take a site over or divert its mail. They wait for a person under `full` too."""

from gateway.common.translation import _

ADD_SCRIPT = "lit/add-script"
EDIT_USERS = "lit/edit-users"
EDIT_RECIPIENTS = "lit/edit-recipients"
REDIRECT_AWAY = "lit/redirect-away"
UPDATE_SOFTWARE = "lit/update-software"

# What a change that needs each rule does, for the person who has to approve it.
REASONS = {
    ADD_SCRIPT: _(
        "It adds or publishes a script, or something else that can run code or collect what visitors type. "
        "That can take over the website."
    ),
    EDIT_USERS: _(
        "It creates or changes a user account. That decides who can sign in, and what they may do."
    ),
    EDIT_RECIPIENTS: _("It changes who gets the mail of a form, and so who reads what visitors send."),
    REDIRECT_AWAY: _("It can send visitors from this website to another one."),
    UPDATE_SOFTWARE: _("It replaces the program code of a plugin or theme."),
}
