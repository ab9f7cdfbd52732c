"""The lowest layer: small pieces that several packages share."""
