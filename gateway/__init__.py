"""The service, its configuration and the command line."""
