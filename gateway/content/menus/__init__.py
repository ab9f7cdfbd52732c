"""Menus of both kinds as one tree."""
