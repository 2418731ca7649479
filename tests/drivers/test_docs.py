"""The examples in the pages on formats."""

import re
from pathlib import Path

import pytest

from motemap.drivers.formats import FORMATS
from motemap.gateway.config import load
from tests.drivers.wire import decode

DOCS = Path(__file__).parents[2] / "docs"


def examples(language, *pages):
    return [text for page in pages for text in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


@pytest.mark.parametrize("toml", examples("toml", DOCS / "formats.md", *sorted(DOCS.glob("motes/*.md"))))
def test_a_configuration_can_be_pasted(toml, tmp_path):
    (tmp_path / "motemap.toml").write_text(toml)
    (source,) = load(tmp_path / "motemap.toml").source
    assert source.wire_format in FORMATS


def test_the_iotlab_pattern_reads_its_firmware(tmp_path):
    (tmp_path / "motemap.toml").write_text(examples("toml", DOCS / "motes/text-logs.md")[0])
    line = "1395240359.292675;m3-12;radio_rx m3-7 0dBm 12 -67 255 sender power num rssi lqi\n"
    assert decode("log", line, load(tmp_path / "motemap.toml").source[0].options) == ([("m3-7", "m3-12", -67)], [])


def test_the_json_examples_decode():
    found, rejected = decode("json", examples("json", DOCS / "motes/own-firmware.md")[0])
    assert (len(found), rejected) == (5, [])


def test_every_format_is_listed():
    assert [format for format in FORMATS if f"`{format}`" not in (DOCS / "formats.md").read_text()] == []
