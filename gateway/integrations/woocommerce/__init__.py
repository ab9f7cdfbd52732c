"""WooCommerce."""

from gateway.integrations.woocommerce.coupons import Coupons
from gateway.integrations.woocommerce.pages import ShopPages
from gateway.integrations.woocommerce.products import Products
from gateway.integrations.woocommerce.sales import Sales
from gateway.integrations.woocommerce.variations import Variations
from gateway.sdk import Integration, KnownPostType, _

integration = Integration(
    title="WooCommerce",
    namespace="wc/v3",
    post_types=[KnownPostType("product", _("Product"))],
    post_fields=[Products, ShopPages],
    resources=[Coupons, Variations, Sales],
    better_tools={
        f"woocommerce/{items}-{verb}": tool
        for items in ("product", "products")
        for verb, tool in (
            ("create", "lit-content-create"),
            ("update", "lit-content-update"),
            ("delete", "lit-content-set-status"),
        )
    },
)
