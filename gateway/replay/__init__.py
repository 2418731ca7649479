"""Recorded traces through the same pipeline as live readings, on the traces' own clock."""
