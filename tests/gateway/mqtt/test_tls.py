import subprocess

from tests.support.deployment import program
from tests.support.service import patched
from tests.support.site import LINKS, TOPIC, config, placed, readings, write_anchors

SECRET = "s3cret-word"
STRICT_AS_PYTHON_3_13 = """
import ssl
lenient = ssl.create_default_context
def strict(**options):
    context = lenient(**options)
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context
ssl.create_default_context = strict
"""


def certify(folder, name, *signed_by):
    """With no key usage, as in Mosquitto's own recipe."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", f"{name}.key"]
    about = ["-subj", f"/CN={name}", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = [program("openssl"), "req", "-x509", *key, *about, "-out", f"{name}.crt", *signed_by]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def test_tls_with_a_client_certificate_and_a_password_that_never_shows(mosquitto, service, tmp_path):
    for authority in "ca", "other":
        certify(tmp_path, authority)
    for name in "broker", "gateway":
        certify(tmp_path, name, "-CA", "ca.crt", "-CAkey", "ca.key")
    (tmp_path / "password").write_text(f"{SECRET}\n")
    subprocess.run([program("mosquitto_passwd"), "-b", "-c", tmp_path / "users", "lab", SECRET], check=True)
    files = {"cafile": "ca.crt", "certfile": "broker.crt", "keyfile": "broker.key", "password_file": "users"}
    mosquitto.settings = ["require_certificate true", *(f"{key} {tmp_path / name}" for key, name in files.items())]
    mosquitto.restart()
    mosquitto.url = mosquitto.url.replace("mqtt:", "mqtts:")
    write_anchors(tmp_path)
    login = 'username = "lab"\npassword_file = "password"\ncert_file = "gateway.crt"\nkey_file = "gateway.key"\n'

    distrustful = service(config(mosquitto, mqtt=login + 'ca_file = "other.crt"'))
    distrustful.wait(lambda health: "certificate verify failed" in str(health["problems"]) and not health["ok"])
    distrustful.kill()

    def prepare(client):
        client.tls_set(*(str(tmp_path / name) for name in ("ca.crt", "gateway.crt", "gateway.key")))
        client.username_pw_set("lab", SECRET)

    running = service(config(mosquitto, mqtt=login + 'ca_file = "ca.crt"'), command=patched(STRICT_AS_PYTHON_3_13))
    running.connected()
    mosquitto.prepare = prepare
    subscriber = mosquitto.subscribe("#")
    mosquitto.publish(TOPIC, [readings()])
    running.stored(LINKS)
    subscriber.wait("motemap/map", placed)
    pages = [running.get(path) for path in ("/", "/api/status", "/healthz", "/metrics")]
    assert SECRET not in str([running.log(), pages, [message.payload for message in subscriber.messages]])
