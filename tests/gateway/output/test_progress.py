import sys

import pytest

from motemap.gateway.output import progress


@pytest.mark.parametrize("terminal", [True, False])
def test_a_long_read_shows_a_bar_on_a_terminal_only(monkeypatch, capsys, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "DELAY_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress.progress("[red]trace", 2000) as advance:
        advance(500)
        advance(1000)
    output = capsys.readouterr()
    assert output.out == ""
    assert ("[red]trace" in output.err and "1.5/2.0 kB" in output.err) if terminal else output.err == ""
