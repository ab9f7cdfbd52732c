"""WooCommerce."""

from gateway.integrations.woocommerce.pages import ShopPages
from gateway.integrations.woocommerce.products import Products
from gateway.sdk import Integration, KnownPostType, _

integration = Integration(
    title="WooCommerce",
    namespace="wc/v3",
    post_types=[KnownPostType("product", _("Product"))],
    post_fields=[Products, ShopPages],
)
