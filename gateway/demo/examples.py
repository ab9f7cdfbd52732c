"""The demo's two sites."""

from gateway.common.jsonio import Json
from gateway.demo import calendar, posts
from gateway.demo.site import Ability, AbilityError, StandIn


def bakery() -> StandIn:
    site = StandIn(
        "Demo Bakery",
        themes=[("bakery", "Divi", "1.0"), ("Divi", "Divi", "5.0.0")],
        plugins={"pods/init": "3.3.9"},
    )
    orders: list[Json] = [
        {"id": 1, "item": "Rye loaf", "status": "open"},
        {"id": 2, "item": "Plum cake", "status": "open"},
    ]

    def complete(values: Json) -> Json:
        if order := next((order for order in orders if order["id"] == values["id"]), None):
            order["status"] = "done"
            return order
        raise AbilityError("There is no such order.")

    by_id = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
    site.abilities = [
        Ability("shop/list-orders", "List the bakery's orders.", lambda _: {"orders": orders}),
        Ability("shop/complete-order", "Mark an order as done.", complete, False, "editor", by_id),
    ]
    hours = _paragraph("Open Monday to Friday, 7:00 to 18:00.") + _paragraph("Saturday, 7:00 to 13:00.")
    posts.add(site, "page", title="Opening hours", status="publish", content=hours)
    posts.add(
        site, "page", title="Holiday specials", content=_paragraph("Stollen &amp; gingerbread from November.")
    )
    return site


def choir() -> StandIn:
    site = StandIn("Demo-Chor", version="6.9.7", adapter="0.4.1", plugins={posts.CALENDAR_PLUGIN: "6.17.2"})
    site.abilities = [
        Ability(
            "chor/stimmen", "Zählt die Stimmen des Chors.", lambda _: {"sopran": 12, "alt": 14, "bass": 6}
        )
    ]
    posts.add(
        site,
        "page",
        title="Proben",
        status="publish",
        content=_paragraph("Wir proben dienstags um 19:30 Uhr."),
    )
    when = {
        "start_date": "2030-03-22 19:00:00",
        "end_date": "2030-03-22 21:00:00",
        "timezone": "Europe/Berlin",
    }
    posts.add(site, "tribe_events", title="Frühlingskonzert", event=calendar.CLEARED | when | {"cost": "12"})
    return site


def _paragraph(text: str) -> str:
    return f"<!-- wp:paragraph -->\n<p>{text}</p>\n<!-- /wp:paragraph -->\n"
