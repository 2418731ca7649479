"""Network addresses written as HOST:PORT."""

from urllib.parse import urlsplit


def split_address(address: str) -> tuple[str, int | None]:
    """The host in lower case, and the port if one is given. The host is empty if the address is not valid."""
    try:
        parts = urlsplit(f"//{address}")
        host = parts.hostname or ""
        host.encode("idna")  # raises for a name that the resolver cannot take
        return host, parts.port
    except ValueError:
        return "", None


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
