from motemap.gateway.mqtt.save_schedule import SaveSchedule


def saves(queue, stalled=()):
    """The seconds at which there is a save, given the queue's bytes at each."""
    schedule, size, found = SaveSchedule(), 0, []
    for second, queued in enumerate(queue):
        if schedule.due(second, size, stalled=second in stalled):
            size = queued
            found.append(second)
    return found


def test_a_healthy_service_causes_no_saves_after_its_start():
    assert saves([500] * 1000) == [0, 2]


def test_a_stall_is_saved_every_two_seconds_and_then_until_its_backlog_is_stored():
    queue = [500] * 10 + [9000] * 6 + [8000, 8000, 4000, 4000] + [500] * 100
    assert saves(queue, stalled=range(10, 16))[2:] == [10, 12, 14, 16, 18, 20, 22]


def test_a_long_queue_is_saved_less_often_but_at_once_when_it_is_stored():
    assert saves([3_000_000] * 70 + [500] * 100, stalled=range(70)) == [0, 30, 60, 70, 72]
