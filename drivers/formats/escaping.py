"""The byte stuffing that TinyOS and XBee share."""

import re

FLAG = b"\x7e"
ESCAPE = b"\x7d"
ESCAPED = re.compile(rb"\x7d(.?)", re.S)
FLIP = bytes(byte ^ 0x20 for byte in range(256))


def unescape(data: bytes) -> bytes:
    """An escape at the very end gives nothing, as its byte has not come yet."""
    return ESCAPED.sub(lambda match: match[1].translate(FLIP), data) if ESCAPE in data else data
