import os

import aiohttp
import pytest

from gateway.integrations.contact_form_7 import tags
from tests.support.client import fetch

PLUGIN = "contact-form-7"
TYPE = "wpcf7_contact_form"
FORM = '<label>Your address [email* your-email]</label>\n[submit "Send"]'
MAIL = {
    "active": True,
    "subject": "An order",
    "sender": "Bakery <shop@site.example>",
    "recipient": "owner@site.example",
    "body": "From [your-email] \\o/",
    "additional_headers": "Reply-To: [your-email]",
    "attachments": "",
    "use_html": False,
    "exclude_blank": False,
}


def new_form(desk, form=FORM, **mail):
    """With a page that shows it."""
    second = MAIL | {"active": False, "recipient": "[your-email]"}
    meta = {"_form": form, "_mail": MAIL | mail, "_mail_2": second, "_additional_settings": ""}
    meta["_messages"] = {"mail_sent_ok": "Thanks", "mail_sent_ng": "Sorry", "invalid_too_long": "Too long"}
    form_id = desk.wp.save_post(post_type=TYPE, post_title="Orders", post_status="publish", meta_input=meta)
    desk.wp.save_post(ID=form_id, post_title=f"Orders {form_id}")
    # The real plugin adds its default messages on any save.
    save = "wp_set_current_user(1); function_exists('wpcf7_contact_form') && wpcf7_contact_form($args[0])->save();"
    desk.wp.php(save, form_id)
    return form_id, desk.new("page", "Contact", f'[contact-form-7 id="{form_id}" title="Orders {form_id}"]')


def stored(desk, form):
    keys = ("post_title", "_form", "_mail", "_mail_2", "_messages", "_additional_settings")
    return desk.wp.php("return array_map(fn ($key) => get_post($args[0])->$key, $args[1]);", form, keys)


async def submit(desk, form, **entries):
    """The form's answer, and the mails that it sent."""
    earlier, data = len(desk.wp.mails()), aiohttp.FormData(default_to_multipart=True)
    for name, value in ({"_wpcf7_unit_tag": "a", "your-email": "jo@visitor.example"} | entries).items():
        data.add_field(name, value)
    url = f"{desk.wp.url}/wp-json/contact-form-7/v1/contact-forms/{form}/feedback"
    reply = await fetch(desk.http, "POST", url, data=data)
    return reply.json["message"], desk.wp.mails()[earlier:]


async def test_a_submitted_form_goes_to_the_new_recipient_once_that_is_approved(hub, editor):
    form, _page = new_form(editor)
    before, fields = stored(editor, form), {"mail": {"recipient": "orders@site.example"}}
    edit = await editor.approve(hub, "lit-content-update", **await editor.address(TYPE, form), fields=fields)
    assert (edit["guarded"], edit["warnings"]) == (["lit/edit-recipients"], [])
    assert edit["visitors"]["state"] == "unchecked"
    _, (mail,) = await submit(editor, form)
    assert (mail["to"], mail["subject"]) == ("orders@site.example", "An order")
    await editor.approve(hub, "lit-content-undo", change=edit["change"])
    assert stored(editor, form) == before and (await submit(editor, form))[1][0]["to"] == "owner@site.example"


async def test_inputs_texts_and_messages_change_at_once_and_are_undone(editor):
    form, page = new_form(editor)
    before, phone = (
        stored(editor, form),
        [{"old": "[submit", "new": "<label>Phone [tel your-phone]</label>\n[submit"}],
    )
    (warning,) = (await editor.update(TYPE, form, replace=phone, propose=True))["warnings"]
    assert "No mail holds" in warning and "your-phone" in warning
    fields = {"mail": {"body": "[your-email] [your-phone]"}, "messages": {"mail_sent_ok": "We will call"}}
    edit = await editor.update(TYPE, form, replace=phone, fields=fields)
    assert edit["warnings"] == [] and 'name="your-phone"' in await editor.seen(page)
    answer, (mail,) = await submit(editor, form, **{"your-phone": "030123456"})
    assert (answer, mail["to"], mail["message"].strip()) == (
        "We will call",
        MAIL["recipient"],
        "jo@visitor.example 030123456",
    )
    assert [each["visitors"]["state"] for each in (edit, await editor.undo(edit))] == ["seen", "seen"]
    assert stored(editor, form) == before and "your-phone" not in await editor.seen(page)


async def test_a_mails_tag_needs_an_input_of_exactly_its_name(editor):
    form, _page = new_form(editor, f"[countrytext land]{FORM}", body="[your-email] [land]")
    fields = {"mail": {"body": "[your-email] [email-copy] [your]"}}
    unsent, unfilled = (await editor.update(TYPE, form, fields=fields, propose=True))["warnings"]
    assert "enter in: land." in unsent and "does not have: email-copy, your." in unfilled


async def test_every_other_way_to_the_mail_waits(admin):
    address = f"{os.urandom(3).hex()}@site.example"
    form, _page = new_form(admin, recipient=address)
    before = stored(admin, form)
    assert await admin.found(address, TYPE) == {(form, "fields.mail.recipient")}
    proposed = await admin.client.data(
        "lit-content-replace", replace=[{"old": address, "new": "a@b.example"}], types=[TYPE]
    )
    assert await admin.client.code("lit-changes-apply", change=proposed["change"]) == "lit_needs_approval"
    for values in [
        {"fields": {"mail": {"additional_headers": "Bcc: a@b.example"}}},
        {"fields": {"mail_2": {"active": True}}},
        {"fields": {"additional_settings": "skip_mail: on"}},
        {"content": '[hidden your-email "a@b.example"]'},
    ]:
        assert await admin.code(TYPE, form, **values) == "lit_needs_approval"
    second = await admin.update(TYPE, form, fields={"mail_2": {"active": True}}, propose=True)
    assert "recipients, headers and attachments: [your-email]" in second["warnings"][0]
    assert "e-mail addresses" in await admin.refusal(
        TYPE, form, fields={"recipient": "a@b.example; c@d.example"}
    )
    assert stored(admin, form) == before


async def test_markup_that_a_save_would_strip_stops_it_and_an_author_is_told_why(admin, desk_of):
    form, _page = new_form(admin, f'<iframe src="/map"></iframe>{FORM}')
    before, editor = stored(admin, form), await desk_of("editor")
    admin.wp.php("get_user_by('login', $args[0])->add_cap('unfiltered_html', false);", editor.login)
    for old in ("Your address", '<iframe src="/map"></iframe>'):
        assert "would alter" in await editor.refusal(TYPE, form, replace=[{"old": old, "new": "E-mail"}])
    assert stored(admin, form) == before
    found = await (await desk_of("author")).client.data("lit-content-find", text="Send", types=[TYPE])
    assert "publish_pages" in found["not_searched"][0]["reason"]


@pytest.mark.parametrize(
    ("before", "after", "is_guarded"),
    [
        ("[email to]", '<label for="to">Mail</label>[email* to id:to placeholder "Mail"]', False),
        ("[email to]", '[email to "a@b.example"]', True),
        ("[email to]", "[email to]a@b.example[/email]", True),
        ("[email to]", "[email to default:get]", True),
        ("[email to]", '[email to]<input type="hidden" name="t&#111;" value="a@b.example">', True),
        ("[email to]", "", True),
        ('[select to "Shop|a@site.example"]', '[select to "Shop|a@b.example"]', True),
    ],
)
def test_an_input_that_feeds_an_address_is_guarded(before, after, is_guarded):
    assert tags.may_redirect(before, after, "[to]") is is_guarded
