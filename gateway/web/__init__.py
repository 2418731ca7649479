"""The live map, and the HTTP endpoints beside it."""
