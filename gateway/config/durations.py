"""Lengths of time, in the configuration and on the command line."""

import pytimeparse2

SHORTEST, LONGEST = 0.05, 36_500 * 86400


class Seconds(float):
    """A length of time, written as "30s", "10m" or "1h30m", or as a number of seconds."""

    @classmethod
    def parse(cls, written: object) -> "Seconds":
        seconds = pytimeparse2.parse(str(written))
        if seconds is None or not SHORTEST <= seconds <= LONGEST:
            raise ValueError(f'write a time of 50 ms or more, such as "30s", "10m", "2h" or "7d", not "{written}"')
        return cls(seconds)
