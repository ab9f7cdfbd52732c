"""Contact Form 7's forms."""

import asyncio
import re
from dataclasses import replace

from gateway.integrations.contact_form_7 import tags
from gateway.integrations.contact_form_7.fields import FIELDS, MAILS, key_of, of_message
from gateway.sdk import (
    Fields,
    Forbidden,
    Item,
    Json,
    Message,
    Resource,
    Scanned,
    Shown,
    SiteError,
    Step,
    Written,
    _,
    as_dict,
    as_text,
    dicts_in,
    dig,
    guarded,
    invalid,
    joined,
    names,
    printable,
    rights,
    with_hint,
)

NAMESPACE = "contact-form-7/v1"
_OWN_PROPERTIES = ("form", *MAILS, "messages", "additional_settings")
_ADDRESSING = ("recipient", "additional_headers", "attachments")


class Forms(Resource):
    name = "wpcf7_contact_form"
    label = _("Form")
    route = f"{NAMESPACE}/contact-forms"
    rule = "lit/edit-forms"
    capability = "publish_pages"
    is_paged = False
    fields = FIELDS
    facts = ("properties",)

    def item_of(self, reply: Json) -> Item:
        item = super().item_of(reply)
        messages = Fields.of(map(of_message, as_dict(dig(reply, "properties", "messages"))))
        return replace(item, state=item.state | messages.read(reply), fields=Fields(item.fields | messages))

    async def scan(self) -> Scanned:
        """The plugin's list has only the titles, so each form is read by itself."""
        await rights.require(self.client, self.capability, Message("see its forms"))
        ids = [each["id"] for each in dicts_in(await self.client.rest.get(self.route, {"per_page": -1}))]
        items = await self.read_many(ids)
        gap = "Some are closed to this account." if len(items) < len(ids) else None
        return Scanned(list(items.values()), gap)

    def shown(self, item: Item) -> Shown:
        """Pages are found by the title in the shortcode, since that may name the form by an id or a hash."""
        return Shown(named_by=f"contact-form-7 {_in_shortcode(item.title)}")

    async def describe(self, item: Item) -> Json:
        shortcode = f'[contact-form-7 id="{item.id}" title="{_in_shortcode(item.title)}"]'
        return await super().describe(item) | {"shortcode": shortcode}

    async def guarded_by(self, step: Step) -> list[str]:
        if "content" not in step.values:
            return []
        texts = (step.before["content"], step.values["content"], _text_of_mails(step.result, *_ADDRESSING))
        return [guarded.EDIT_RECIPIENTS] if await asyncio.to_thread(tags.may_redirect, *texts) else []

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        warnings: list[str] = []
        # A reviewer sees only the switch change, and has to know where the second mail goes.
        if step.values.get(key_of("mail_2", "active")):
            addresses = (step.result.get(key_of("mail_2", part)) for part in _ADDRESSING)
            shown = printable("; ".join(filter(None, addresses)), 1500)
            warnings.append(
                Message("The second mail has these recipients, headers and attachments: {text}", text=shown)
            )
        if step.undoes is not None:
            return warnings
        fields = await step.fields()
        for mail in _sent_mails(step.result):
            key = key_of(mail, "recipient")
            is_affected = step.values.keys() & {key, key_of(mail, "active")}
            if is_affected and not tags.are_mailboxes(step.result.get(key, "")):
                problem = Message("must be e-mail addresses, divided by commas")
                raise invalid(names.of_argument(fields[key]), problem)
        (was_unsent, was_unfilled), (unsent, unfilled) = _mismatches(step.before), _mismatches(step.result)
        if new := unsent - was_unsent:
            lost = Message("No mail holds what visitors enter in: {inputs}.", inputs=_listed(new))
            warnings.append(with_hint(lost, "Add a line such as [name] for each to fields.mail.body."))
        if new := unfilled - was_unfilled:
            warnings.append(
                Message("A mail names inputs that the form does not have: {inputs}.", inputs=_listed(new))
            )
        return warnings

    def body(self, current: Item | None, values: Json) -> Json:
        """The plugin replaces a mail or the messages whole, so their other parts are sent along."""
        assert current  # noqa: S101
        written = current.fields.body(values)
        body = {"title": written["title"]} if "title" in written else {}
        for name, part in as_dict(written.get("properties")).items():
            is_text = name in ("form", "additional_settings")
            body[name] = part["content"] if is_text else as_dict(current.facts["properties"].get(name)) | part
        return body

    async def write(self, current: Item, values: Json) -> Written:
        # The present values are tried too, because undo has to be able to store them again.
        for each in (values, {key: current.state[key] for key in values}):
            await self._rehearse(current, each)
        body = self.body(current, values) | {"context": "save"}
        reply = await self.client.rest.write("POST", self.route_of(current.id), body)
        saved = await self.parse_one(reply, may_have_run=True)
        return Written(saved, _complaints(saved, values, as_dict(reply.get("config_errors"))))

    async def _rehearse(self, current: Item, values: Json) -> None:
        """Raises if a save would alter anything else: the plugin filters markup, and add-ons reset settings.

        Without `context: save`, the plugin only answers with what it would store.
        """
        reply = await self.client.rest.ask(self.route_of(current.id), self.body(current, values))
        if "properties" not in as_dict(reply):
            raise SiteError("bad_reply", detail="not a form")
        would_be = self.item_of(reply)
        lost: list[str] = [
            names.of_field(current.fields[key])
            for key, value in (current.state | values).items()
            if not current.same(key, value, would_be.value(key))
        ]
        lost += [
            printable(name, 60)
            for name, value in as_dict(current.facts["properties"]).items()
            if name not in _OWN_PROPERTIES and _filled(value) != _filled(reply["properties"].get(name))
        ]
        if lost:
            raise Forbidden(
                Message(
                    "Contact Form 7 would alter this when this account saves the form: {fields}. Nothing was written.",
                    fields=joined(lost[:10], ", "),
                ),
                "Markup takes the right unfiltered_html. Tell the user to make this change in wp-admin.",
            )


def _in_shortcode(title: str) -> str:
    return re.sub(r'["\[\]<>]', "", title)


def _sent_mails(state: Json) -> list[str]:
    return [mail for mail in MAILS if mail == "mail" or state.get(key_of(mail, "active"))]


def _text_of_mails(state: Json, *parts: str) -> str:
    return "\n".join(state.get(key_of(mail, part), "") for mail in _sent_mails(state) for part in parts)


def _mismatches(state: Json) -> tuple[set[str], set[str]]:
    """The inputs that no mail has, and the mails' tags that no input fills."""
    form = state.get("content", "")
    named = tags.named_in(_text_of_mails(state, *_ADDRESSING, "sender", "subject", "body"))
    return tags.inputs(form) - named, named - tags.words(form)


def _listed(inputs: set[str]) -> str:
    return printable(", ".join(sorted(inputs)), 300)


def _filled(value: object) -> object:
    return {key: each for key, each in value.items() if each} if isinstance(value, dict) else value or {}


def _complaints(saved: Item, values: Json, errors: Json) -> list[str]:
    """What the plugin's own checks found in the fields that were written."""
    keys = {place: "content" if place == "form.body" else f"field.{place}" for place in errors}
    return [
        Message(
            "Contact Form 7 finds fault with the {field} of {item}: {text}",
            field=names.of_field(saved.fields[key]),
            item=saved.label,
            text=printable(as_text(each.get("message")), 300),
        )
        for place, key in keys.items()
        if key in values
        for each in dicts_in(errors[place])
    ]
