import numpy as np
import pytest

from motemap.drivers.readings import Batch, Reading
from motemap.gateway.service.sender_clocks import RESOLUTION, SenderClocks
from motemap.storage.database import Database, put_state

NOW, HOUR = 1.8e9, 3600
OUTAGE = NOW + np.arange(60, 3 * HOUR, 30)  # when its readings are made
AFTER = OUTAGE[-1] + np.linspace(0, 20, len(OUTAGE))  # and when they arrive
LIVE = NOW + np.arange(60)


@pytest.fixture
def database(tmp_path):
    with Database(f"sqlite:///{tmp_path}/motemap.db", write=True, durable=False) as opened:
        yield opened


def filed(clocks, stamps, arrivals):
    """The times under which one sender's readings are filed, when they arrive one by one."""
    batches = (Batch.of([Reading("a", "b", -60, stamp)]) for stamp in stamps)
    return np.array([at - clocks.by_age("mqtt", b, at, at)[0][0] for b, at in zip(batches, arrivals, strict=True)])


@pytest.mark.parametrize("error", [0, -2 * HOUR, -NOW], ids=["right", "time zone", "uptime"])
def test_a_steady_clock_dates_the_backlog_after_a_restart(database, error):
    clocks = SenderClocks(database)
    assert filed(clocks, LIVE + error, LIVE) == pytest.approx(LIVE, abs=0)
    with database.writing() as connection:
        put_state(connection, *clocks.state().popitem())
    assert filed(SenderClocks(database), OUTAGE + error, AFTER) == pytest.approx(OUTAGE, abs=RESOLUTION)


def test_a_backlog_proves_a_new_senders_clock_by_catching_up(database):
    assert filed(SenderClocks(database), OUTAGE, AFTER)[3:] == pytest.approx(OUTAGE[3:], abs=RESOLUTION)


def test_a_stall_within_a_backlog_does_not_pass_for_a_wrong_clock(database):
    clocks, arrivals = SenderClocks(database), AFTER + 4000 * (np.arange(len(AFTER)) > 100)
    filed(clocks, LIVE, LIVE)
    assert filed(clocks, OUTAGE, arrivals) == pytest.approx(OUTAGE, abs=RESOLUTION)


WRONG = {
    "stopped": lambda time: np.full(len(time), NOW - HOUR),
    "behind": lambda time: time - HOUR,
    "ahead": lambda time: time + HOUR,
    "slow": lambda time: NOW - HOUR + (time - NOW) / 3,
    "reset": lambda time: time - NOW,
    "milliseconds of uptime": lambda time: 1000 * (time - NOW),
}


@pytest.mark.parametrize("clock", WRONG.values(), ids=WRONG)
@pytest.mark.parametrize("was_sound", [False, True])
def test_a_wrong_clock_is_filed_by_arrival(database, clock, was_sound):
    clocks, arrivals = SenderClocks(database), NOW + np.arange(60, 360)
    if was_sound:
        filed(clocks, LIVE, LIVE)
    late = filed(clocks, clock(arrivals), arrivals) != arrivals
    assert not late[10 if was_sound else 0 :].any()


@pytest.mark.parametrize("rate", [0.95, 1.05])
def test_a_drifting_clock_that_speaks_rarely_is_filed_by_arrival(database, rate):
    arrivals = NOW + 900 * np.arange(20)
    assert (filed(SenderClocks(database), NOW - 2 * HOUR + rate * (arrivals - NOW), arrivals) == arrivals).all()


def test_a_wild_time_misdates_no_other_reading(database):
    stamps = {"none": np.nan, "unset": 0, "ahead": NOW + HOUR, "prompt": NOW - 1, "late": NOW - HOUR}
    batch = Batch.of([*(Reading(tx, "b", -60, stamp) for tx, stamp in stamps.items()), Reading("new", "c", -60, 1.7e9)])
    parts = [(age, [row.tx for row in part]) for age, part in SenderClocks(database).by_age("mqtt", batch, 0, NOW)]
    assert parts == [(HOUR, ["late"]), (0, ["none", "unset", "ahead", "prompt", "new"])]
