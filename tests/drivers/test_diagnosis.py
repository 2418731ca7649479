from motemap.drivers.diagnosis import Diagnosis
from motemap.drivers.formats import make_decoder
from motemap.drivers.settings import Source

READING, CHATTER = b"a,b,-60\n", b"battery 2.9 V\n"


def follow(seconds):
    """A diagnosis after one piece of input a second, and the seconds at which it found the source unreadable."""
    diagnosis, decoder, unreadable = Diagnosis(Source(port="mote")), make_decoder("lines"), []
    for now, data in enumerate(seconds):
        diagnosis.add(decoder.feed(data), data, now)
        unreadable += [now] * diagnosis.unreadable(now)
    return diagnosis, unreadable


def test_a_source_that_never_gave_a_reading_is_unreadable_until_it_does():
    assert follow([CHATTER, b"", b"", b"", b"", READING])[1] == [3, 4]


def test_a_source_that_turns_to_garbage_is_unreadable_until_its_next_reading():
    assert follow([READING, *[CHATTER] * 5, READING])[1] == [4, 5]


def test_a_boot_message_between_slow_readings_is_no_fault():
    assert follow([READING, CHATTER * 20, *[b""] * 900, READING])[1] == []


def test_chatter_between_readings_is_a_fault_only_until_it_proves_usual():
    assert max(follow([READING, *[CHATTER] * 30] * 5)[1]) == 30


def test_levels_on_another_scale_are_a_fault_while_they_keep_coming():
    assert follow([READING + b"a,b,61\n", READING])[0].misscaled(2) is None
    diagnosis, _ = follow([b"a,b,-5\na,b,15\n"] * 3)
    assert "raw register" in diagnosis.misscaled(3) and diagnosis.misscaled(70) is None


def test_the_cause_names_the_format_as_a_setting():
    assert follow([CHATTER])[0].cause().startswith('input comes, but no readings in the format "lines"')
