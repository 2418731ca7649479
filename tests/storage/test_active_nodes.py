from motemap.drivers.readings import Batch, Reading
from motemap.storage.active_nodes import HARD_NODE_LIMIT, SOFT_NODE_LIMIT, ActiveNodes


def heard(*nodes):
    return Batch.of([Reading(node, "base", -60) for node in nodes])


def flood(name, many=2 * HARD_NODE_LIMIT):
    return heard(*(f"{name}{number}" for number in range(many)))


def test_a_flood_is_bounded_and_keeps_out_no_node_that_is_heard_twice():
    active = ActiveNodes({"old": 0})
    assert len(active.admit(flood("x"), 1)) == SOFT_NODE_LIMIT - 2
    assert [row.tx for row in active.admit(heard("old", "new", "anchor"), 2, {"anchor"})] == ["old", "anchor"]
    assert not len(active.admit(flood("y"), 3))
    assert len(active.admit(heard("new"), 4)) == 1


def test_ids_that_repeat_are_bounded_too_and_make_room_when_they_fall_silent():
    active = ActiveNodes({})
    for time in range(3):
        active.admit(flood("x"), time)
    assert len(active.last_heard) == HARD_NODE_LIMIT
    active.forget(before=10)
    assert len(active.admit(heard("new"), 11)) == 1
