"""The `[web]` table of the configuration."""

import math

import msgspec

from gateway.addresses import is_loopback, split_address


class WebSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    listen: str = "127.0.0.1:8080"
    hosts: tuple[str, ...] = ()  # names under which a proxy passes on requests to a loopback address
    floor_plan: str | None = None
    floor_plan_bounds: tuple[float, float, float, float] | None = None  # the image's left, bottom, right and top

    def __post_init__(self) -> None:
        self.address()
        if (self.floor_plan is None) != (self.floor_plan_bounds is None):
            raise ValueError("floor_plan and floor_plan_bounds = [left, bottom, right, top], in metres, go together")
        if self.floor_plan_bounds:
            left, bottom, right, top = self.floor_plan_bounds
            if not 0 < abs((right - left) * (top - bottom)) < math.inf:
                raise ValueError("floor_plan_bounds must be [left, bottom, right, top] and enclose an area")

    def address(self) -> tuple[str, int]:
        host, port = split_address(self.listen)
        if not host or port is None:
            raise ValueError(f'listen must be a host and a port, such as "127.0.0.1:8080", not "{self.listen}"')
        return host, port

    def answers_to(self, host_header: str) -> bool:
        """On loopback, a strange name means a web site that points its own name here to read the map."""
        host = split_address(host_header)[0]
        return not is_loopback(self.address()[0]) or is_loopback(host) or host in map(str.lower, self.hosts)
