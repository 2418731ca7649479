from motemap.drivers.readings import Batch, Reading
from motemap.storage.roster import MOST_NODES, MOST_STRANGERS, Roster


def heard(*nodes):
    return Batch.of([Reading(node, "base", -60) for node in nodes])


def flood(name, many=2 * MOST_NODES):
    return heard(*(f"{name}{number}" for number in range(many)))


def test_a_flood_is_bounded_and_keeps_out_no_node_that_is_heard_twice():
    roster = Roster({"old": 0})
    roster.anchors = {"anchor"}
    assert len(roster.admit(flood("x"), 1)) == MOST_STRANGERS - 2
    assert [row.tx for row in roster.admit(heard("old", "new", "anchor"), 2)] == ["old", "anchor"]
    assert not len(roster.admit(flood("y"), 3))
    assert len(roster.admit(heard("new"), 4)) == 1


def test_ids_that_repeat_are_bounded_too_and_make_room_when_they_fall_silent():
    roster = Roster({})
    for time in range(3):
        roster.admit(flood("x"), time)
    assert len(roster.last_heard) == MOST_NODES
    roster.forget(before=10)
    assert len(roster.admit(heard("new"), 11)) == 1
