"""Where bytes and messages come from. No transport knows a format."""
