"""The field groups of a post. A new one is a file here and a line in this list."""

from gateway.content.fields.acf import Acf
from gateway.content.fields.calendar import Calendar, CalendarMeta
from gateway.content.fields.custom import CustomFields
from gateway.content.fields.elementor import Elementor
from gateway.content.fields.group import FieldGroup
from gateway.content.fields.pods import Pods
from gateway.content.fields.polylang import Polylang
from gateway.content.fields.shop_pages import ShopPages
from gateway.content.fields.unknown_builder import UnknownBuilder
from gateway.content.fields.woocommerce import WooCommerce
from gateway.content.fields.yoast import Yoast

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
