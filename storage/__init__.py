"""Readings to averaged links, and the history of positions."""
