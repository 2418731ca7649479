"""The real udev reads the rule, in a private mount namespace with a made-up /sys."""

import pytest

from tests.support.deployment import DEPLOY, mount_namespace, program, run

SETUP = """
mount --bind "$1" /sys && mount -t tmpfs none /run && mount -t tmpfs none /etc/udev &&
mount -t tmpfs none /lib/udev/rules.d && cp "$2" /lib/udev/rules.d/ &&
SYSTEMD_DEVICE_VERIFY_SYSFS=0 "$3" test --action=add /sys/devices/1-1/1-1.1/1-1.1:1.0/tty/ttyACM0
"""


def plug_in(sysfs, usb_id):
    """Behind a hub by Texas Instruments, who also make motes."""
    hub = sysfs / "devices/1-1"
    device = hub / "1-1.1"
    port = device / "1-1.1:1.0/tty/ttyACM0"
    port.mkdir(parents=True)
    for folder in hub, device, port.parents[1], port:
        (folder / "uevent").touch()
        (folder / "subsystem").symlink_to("/sys/class/tty" if folder == port else "/sys/bus/usb")
    for folder, values in (hub, "0451:8142:09"), (device, f"{usb_id}:02"):
        for name, value in zip(["idVendor", "idProduct", "bDeviceClass"], values.split(":"), strict=True):
            (folder / name).write_text(f"{value}\n")


@pytest.mark.parametrize(
    ("usb_id", "ignored"),
    [
        pytest.param("0403:6001", True, id="FT232"),
        pytest.param("0403:6010", True, id="FT2232"),
        pytest.param("10c4:ea60", True, id="CP210x"),
        pytest.param("1a86:7523", True, id="CH340"),
        pytest.param("0451:16c8", True, id="CC2538"),
        pytest.param("1915:520f", True, id="Nordic"),
        pytest.param("1366:1015", True, id="J-Link"),
        pytest.param("0d28:0204", True, id="DAPLink"),
        pytest.param("0403:0001", False, id="other FTDI"),
        pytest.param("2c7c:0125", False, id="LTE modem"),
    ],
)
def test_modemmanager_is_kept_off_motes_but_not_off_modems(tmp_path, usb_id, ignored):
    private = mount_namespace()
    plug_in(tmp_path, usb_id)
    result = run(*private, "sh", "-c", SETUP, "sh", tmp_path, DEPLOY / "70-motemap.rules", program("udevadm"))
    assert result.returncode == 0 and "SUBSYSTEM=tty" in result.stdout, result.stderr
    assert "70-motemap.rules:" not in result.stderr  # how udev cites a line that it dislikes
    assert ("ID_MM_DEVICE_IGNORE=1" in result.stdout) == ignored
