"""A solution as a map, text and plots."""
