"""The gate, the catalog, policy and the gateway's own tools."""
