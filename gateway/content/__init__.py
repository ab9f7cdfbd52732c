"""A site's editable items: their kinds and fields, searching them, and what visitors get of them."""
