"""A solution as JSON, text and plots."""
