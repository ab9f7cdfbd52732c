"""Makes the branches of a store locator plugin editable."""

from gateway.sdk import (
    Choice,
    Field,
    Integration,
    Markup,
    Message,
    Money,
    Picture,
    Resource,
    Step,
    Text,
    _,
    invalid,
)


class Branches(Resource):
    name = "branch"
    label = _("Branch")
    route = "branches/v1/branches"
    capability = "edit_pages"
    rule = "lit/edit-branches"
    is_paged = False
    can_create = True
    fields = (
        Field("title", Text(), _("Name"), place="name"),
        Field("content", Markup(), _("Opening hours"), place="hours"),
        Field("field.phone", Text(), _("Phone")),
        Field("field.photo", Picture(), _("Photo"), none=0),
        Field("field.service", Choice({"shop": _("Shop"), "cafe": _("Café")}), _("Kind of branch")),
        Field("field.delivery_fee", Money(), _("Delivery fee"), rule="lit/edit-prices"),
    )

    async def check(self, step: Step) -> list[str]:
        if step.result.get("field.delivery_fee") and not step.result.get("field.phone"):
            phone = self.argument_name("field.phone")
            raise invalid(phone, Message("is needed for a branch that delivers"))
        return await super().check(step)


integration = Integration(title="Branches", namespace="branches/v1", resources=[Branches])
