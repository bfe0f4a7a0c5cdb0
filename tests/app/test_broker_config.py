"""What `crowdward broker-config` writes. The broker's other tests run under those files."""

from contextlib import closing

import pytest

from app.access import Access
from app.mqtt.catalogue import topics_of
from config.errors import InputError
from config.loading import load_venue
from tests.app.corridor import VENUE
from tests.app.running import Mqtt


def refusal(mosquitto, user, password):
    with closing(Mqtt(mosquitto.port, "crowdward/corridor/", user, password)) as client:
        return client.refusal


def test_only_the_newest_token_of_a_name_logs_in_and_no_file_holds_a_secret(mosquitto):
    older, servers = mosquitto.token("viewer", "Zoë Lee"), mosquitto.login
    with closing(Access(mosquitto.data)) as access:
        newer, link = access.issue("Zoë Lee", "viewer"), access.link("Zoë Lee", "viewer").partition("=")[2]
    mosquitto.configure()
    assert refusal(mosquitto, "Zoë Lee", newer) is None
    for login in (("Zoë Lee", older), ("Zoë Lee", link), ("crowdward", newer), (None, None)):
        assert refusal(mosquitto, *login) == "Not authorized"
    assert mosquitto.login == servers
    written = "".join(file.read_text() for file in mosquitto.folder.iterdir())
    assert newer not in written and servers[1] not in written
    assert (mosquitto.data / "broker-password").stat().st_mode & 0o077 == 0


def test_it_names_whoever_will_not_get_in(mosquitto, caplog):
    for role, name in (("admin", "crowdward"), ("viewer", "a:b"), ("camera", "typo"), ("camera", "top")):
        mosquitto.token(role, name)
    caplog.clear()
    mosquitto.configure()
    assert [message.split(":")[0] for message in caplog.messages[:3]] == [
        '"crowdward" is left out',
        '"a',
        '"typo" is left out',
    ]
    assert caplog.messages[3].endswith("cannot log in: spare, entry, escape, fork")
    assert refusal(mosquitto, *mosquitto.login) is None


def test_a_senders_topic_gives_its_camera_no_other_right(tmp_path):
    def load(sender):
        pairs = [{"pixel": [x, y], "floor": [x, y]} for x in (0, 5) for y in (0, 5)]
        camera = f"{{id: top, calibration: {pairs}, sender: {sender},"
        (tmp_path / "v.yaml").write_text(VENUE.replace("{id: top,", camera))
        return topics_of(load_venue(tmp_path / "v.yaml"))

    command = "crowdward/corridor/gates/entry/command"
    topics = load(f"{{format: deepstream, topic: {command}}}")
    assert not topics.may_publish(topics.grants[0].who, command)
    with pytest.raises(InputError, match="cannot hold /"):
        load('{format: frigate, name: "#"}')
