import socket
import time

DEADLINE = 60


def until(condition, explain=lambda: "", deadline=DEADLINE):
    """Polls until `condition()` is true, and returns what it gave."""
    end = time.monotonic() + deadline
    while not (result := condition()):
        assert time.monotonic() < end, f"still waiting after {deadline} s\n{explain()}"
        time.sleep(0.03)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
