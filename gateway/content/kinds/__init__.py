"""The item kinds. `gateway.content.site_kinds` lists them."""
