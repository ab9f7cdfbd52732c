"""The field groups of a post. A new one is a file here and a line in this list."""

from gateway.content.posts.custom_fields import CustomFields
from gateway.content.posts.post_fields import FieldGroup
from gateway.content.posts.unknown_builder import UnknownBuilder
from gateway.integrations.acf.fields import Acf
from gateway.integrations.elementor.fields import Elementor
from gateway.integrations.events_calendar.fields import Calendar, CalendarMeta
from gateway.integrations.pods.fields import Pods
from gateway.integrations.polylang.fields import Polylang
from gateway.integrations.woocommerce.pages import ShopPages
from gateway.integrations.woocommerce.products import WooCommerce
from gateway.integrations.yoast.fields import Yoast

# Where prefixes overlap, the later group owns the key.
GROUPS: list[type[FieldGroup]] = [
    CustomFields,
    Pods,
    Acf,
    Elementor,
    UnknownBuilder,
    Yoast,
    WooCommerce,
    ShopPages,
    Polylang,
    CalendarMeta,
    Calendar,  # Last, since it adds to any request that the others make.
]
