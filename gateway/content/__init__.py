"""A site's editable items: one file per kind or field group, and text matching."""
