"""Stored text as a reader sees it. Everything here is pure, and grows linearly with the text."""
