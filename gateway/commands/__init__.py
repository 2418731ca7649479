"""One module per command, each with a `command` that `gateway.cli` loads on demand."""
