"""One module per command, each with a `command` that `motemap.gateway.cli` loads on demand."""
