"""The staff connector: every site's tools behind a `site` argument, and the fleet's own."""
