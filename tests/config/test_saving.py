import pytest

from config.errors import InputError
from config.saving import MASK, confine, masked, unmasked


def with_camera(**keys):
    return {"Cameras": [{"id": "north", **keys}]}


@pytest.mark.parametrize(
    "keys",
    [
        {"source": "secret.mp4"},
        {"SOURCE": "media/../secret.mp4"},
        {"source": "media/link/secret.mp4"},
        {"source": "media-old/secret.mp4"},
        {"source": "file:///secret.mp4"},
        {"source": "concat:secret.mp4|rtsp://camera.example"},
        {"source": "media/\0"},
        {"source": 0},
        {"detector": {"kind": "count", "model": "models/taught"}},
        {"detector": {"kind": "onnx", "model": "models/local"}},
        {"detector": {"kind": "onnx", "model": "media/net", "file": "../../secret.onnx"}},
        {"detector": {"kind": "onnx", "model": "owner/name", "File": "/secret.onnx"}},
    ],
)
def test_a_document_names_no_file_of_the_server_that_the_venue_did_not_name(tmp_path, keys):
    (tmp_path / "media").mkdir()
    (tmp_path / "media" / "link").symlink_to(tmp_path)
    (tmp_path / "models" / "local").mkdir(parents=True)
    with pytest.raises(InputError, match='of camera "north" may be'):
        confine(with_camera(**keys), None, tmp_path / "venue.yaml")
    confine(with_camera(**keys), with_camera(**keys), tmp_path / "venue.yaml")


@pytest.mark.parametrize(
    "keys",
    [
        {"source": "media/door.mp4", "detector": {"kind": "count", "model": "media/taught.npz"}},
        {"source": "rtsp://camera.example/1", "detector": {"kind": "onnx", "model": "owner/name", "file": "a/b.onnx"}},
        {"source": None, "detector": "motion"},
    ],
)
def test_a_document_may_name_uploads_streams_and_models_on_the_hub(tmp_path, keys):
    assert confine(with_camera(**keys), None, tmp_path / "venue.yaml") is None


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://admin:hunter2@camera.example:554/main",
        "rtsp://admin:hun/ter2@hunter2#@camera.example/main",
        "http://camera.example:88/main?user=admin&Password=hunter2&channel=1",
        "rtsp://camera.example/user=admin_password=hunter2_channel=1.main",
    ],
)
def test_a_mask_stands_for_the_stored_password_at_the_same_host_only(address):
    stored = with_camera(source=address)
    shown = masked(stored)["Cameras"][0]["source"]
    assert "ter2" not in shown
    assert unmasked(with_camera(source=shown), stored) == stored
    assert unmasked(with_camera(id="renamed", source=shown), stored)["Cameras"][0]["source"] == address
    typed = with_camera(source=shown.replace(MASK, "new"))
    assert unmasked(typed, stored) == typed
    with pytest.raises(InputError, match="typed again"):
        unmasked(with_camera(source=shown.replace("camera.example", "other.example")), stored)
