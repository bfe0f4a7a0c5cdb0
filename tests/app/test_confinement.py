"""A venue that came over HTTP cannot have the server read a file outside media/, by any road."""

import socketserver
import threading
from contextlib import closing, suppress

import numpy as np
import onnx
import pytest
import yaml

from app.venue_source import VenueSource
from config.camera import DetectorSettings
from config.errors import InputError
from detection.capture import Capture
from detection.counting.lesson import Lesson
from detection.neural.network import load_network
from tests.app.clips import film
from tests.detection.messages import CAMERA
from tests.detection.scenes import plan

HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
CONCAT = "ffconcat version 1.0\nfile {}\n"
DASH = (
    '<?xml version="1.0"?><MPD profiles="urn:mpeg:dash:profile:isoff-on-demand:2011" type="static" '
    'mediaPresentationDuration="PT1S"><Period><AdaptationSet contentType="video"><Representation id="0" bandwidth="1">'
    "<BaseURL>{}</BaseURL></Representation></AdaptationSet></Period></MPD>"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A venue's folder, with a private video and model beside media/, and links to them inside it."""
    folder = tmp_path_factory.mktemp("venue")
    (folder / "media").mkdir()
    film(folder / "private.ts")
    film(folder / "media/upload.mp4")
    (folder / "private.onnx").write_bytes(bytes(16))
    for name in ("private.ts", "private.onnx"):
        (folder / "media" / name).symlink_to(folder / name)
    (folder / "media/up").symlink_to(folder)
    (folder / "hall.yaml").write_text(yaml.safe_dump(plan()))
    return folder


@pytest.fixture
def camera(folder):
    """The camera that the server would run, of a document with these keys."""
    with closing(VenueSource(folder / "hall.yaml", folder / "data")) as source:
        yield lambda keys: source.check(plan(cameras=[CAMERA | keys])).cameras[0]


def shows_a_picture(camera, keys):
    with suppress(InputError), Capture(camera(keys).source) as capture:
        return capture.picture().any() is not None
    return False


def test_an_upload_is_played(camera):
    assert shows_a_picture(camera, {"source": "media/upload.mp4"})


@pytest.mark.parametrize(
    "source",
    [
        *("private.ts", "{0}/private.ts", "media/../private.ts", "media/private.ts", "media/up/private.ts"),
        *("file:{0}/private.ts", "file://{0}/private.ts", "FILE://{0}/private.ts", " file://{0}/private.ts"),
        *("concat:media/upload.mp4|{0}/private.ts", "subfile,,start,0,end,0,,:{0}/private.ts"),
        *(f"{scheme}:{{0}}/private.ts" for scheme in ("async", "cache", "crypto", "concatf", "tee")),
        *("async:file://{0}/private.ts", "hls+file://{0}/private.ts", "media/x://../../private.ts", "media/\0"),
        *("pipe:0", "fd:", "/dev/stdin", 0, "0", True, ["private.ts"]),
    ],
)
def test_a_source_outside_media_is_refused_before_it_is_opened(camera, folder, source):
    with pytest.raises(InputError, match="may be a stream's address or an upload"):
        camera({"source": source.format(folder) if isinstance(source, str) else source})


@pytest.mark.parametrize(
    "keys",
    [
        {"SOURCE": "private.ts"},
        {"<<": {"source": "private.ts"}},
        {"!!merge x": {"source": "private.ts"}},
        {"id": "a\n    source: private.ts"},
        {"source": "!!str private.ts"},
        {"source": "media/upload.mp4\n    source: private.ts"},
    ],
)
def test_yaml_in_a_document_stays_text(camera, keys):
    assert not shows_a_picture(camera, keys)


@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8", "list.mpd"])
@pytest.mark.parametrize("playlist", [HLS, CONCAT, DASH], ids=["hls", "concat", "dash"])
@pytest.mark.parametrize("target", ["{0}/private.ts", "file:{0}/private.ts", "../private.ts", "private.ts"])
def test_a_playlist_is_no_video(camera, folder, name, playlist, target):
    (folder / "media" / name).write_text(playlist.format(target.format(folder)))
    assert not shows_a_picture(camera, {"source": f"media/{name}"})


@pytest.mark.parametrize("scheme", ["http", "tcp"])
@pytest.mark.parametrize("playlist", [HLS, CONCAT], ids=["hls", "concat"])
def test_a_stream_cannot_send_the_server_to_a_file(camera, folder, scheme, playlist):
    text, asked = playlist.format(f"file://{folder}/private.ts"), []

    class Stream(socketserver.BaseRequestHandler):
        def handle(self):
            asked.append(scheme == "tcp" or self.request.recv(4096))
            head = f"HTTP/1.0 200 OK\r\nContent-Length: {len(text)}\r\n\r\n" if scheme == "http" else ""
            self.request.sendall((head + text).encode())

    with socketserver.TCPServer(("127.0.0.1", 0), Stream) as stream:
        threading.Thread(target=stream.serve_forever, args=(0.01,)).start()
        try:
            source = f"{scheme}://127.0.0.1:{stream.server_address[1]}/list.m3u8"
            assert not shows_a_picture(camera, {"source": source})
        finally:
            stream.shutdown()
    assert asked


@pytest.mark.parametrize(
    "detector",
    [
        {"kind": "count", "model": "private.onnx"},
        {"kind": "onnx", "model": "."},
        {"kind": "onnx", "model": "media/private.onnx"},
        {"kind": "onnx", "model": "media/up"},
        {"kind": "onnx", "model": "media", "file": "../private.onnx"},
        {"kind": "onnx", "model": "media", "file": "private.onnx"},
        {"kind": "onnx", "model": "media", "file": "up/private.onnx"},
        {"kind": "onnx", "model": "media"},
        {"kind": "onnx", "model": "owner/model", "file": "../../private.onnx"},
    ],
)
def test_a_model_outside_media_is_refused(camera, detector):
    with pytest.raises(InputError, match="may be a stream's address or an upload"):
        camera({"source": "media/upload.mp4", "detector": detector})


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_an_uploaded_model_runs_no_code_and_takes_no_weights_from_outside(folder):
    np.savez(folder / "media/count.npz", np.array(Trap(folder / "sprung")))
    with pytest.raises(InputError):
        Lesson.load(folder / "media/count.npz")
    assert not (folder / "sprung").exists()

    for location in ("../private.onnx", str(folder / "private.onnx")):
        weights = onnx.TensorProto(name="out", data_type=1, dims=[4], data_location=onnx.TensorProto.EXTERNAL)
        weights.external_data.add(key="location", value=location)
        graph = onnx.helper.make_graph([], "g", [], [onnx.helper.make_tensor_value_info("out", 1, [4])], [weights])
        model = onnx.helper.make_model(graph, ir_version=8, opset_imports=[onnx.helper.make_opsetid("", 17)])
        (folder / "media/net.mp4").write_bytes(model.SerializeToString())
        with pytest.raises(InputError, match=r"(?i)external|escapes|absolute"):
            load_network(DetectorSettings(kind="onnx", model=str(folder / "media/net.mp4")))
