"""The running gateway: its two loops, ingest and scheduler, and what looks after them."""
