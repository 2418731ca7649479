"""Bytes to readings: transports know no format, and decoders do no I/O."""
