import json

from tests.support.deployment import DEPLOY, program, run, unit_settings
from tests.support.service import MOTEMAP


def analyze(tmp_path, *arguments):
    unit = tmp_path / "motemap.service"
    unit.write_text((DEPLOY / unit.name).read_text().replace("/opt/motemap/current/bin/motemap", f'"{MOTEMAP[0]}"'))
    return run(program("systemd-analyze"), *arguments, unit)


def test_systemd_finds_nothing_to_remark_on(tmp_path):
    result = analyze(tmp_path, "verify", "--recursive-errors=no")
    assert (result.returncode, result.stdout + result.stderr) == (0, "")


def test_it_is_hardened_but_reaches_serial_ports(tmp_path):
    result = analyze(tmp_path, "security", "--offline=yes", "--threshold=25", "--json=short")
    assert result.returncode == 0, result.stdout + result.stderr
    in_force = {row["json_field"] for row in json.loads(result.stdout) if row["set"]}
    assert {"ProtectSystem", "NoNewPrivileges", "UserOrDynamicUser"} <= in_force
    assert not {"PrivateDevices", "PrivateNetwork", "PrivateUsers", "ProtectClock"} & in_force
    assert not {"DeviceAllow", "DevicePolicy"} & set(unit_settings())
    assert unit_settings()["SupplementaryGroups"] == "dialout"
