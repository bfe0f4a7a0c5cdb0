"""The editor's routes, on a server that has no venue yet: uploads as people make them, and bad ones."""

import asyncio
import http.client
import io
import json
import struct
import time
import zlib

import numpy as np
import pytest
import shapely
from PIL import Image

from app.editor import plans, trial
from app.editor.apart import apart
from app.editor.review import review
from config.errors import InputError
from config.scenario import Scenario
from tests.detection.scenes import Lens, box, hall, plan


@pytest.fixture(scope="module")
def server(serve_for_module):
    return serve_for_module(None, ready=False)


def marked(mode="RGB", size=(80, 40), paper="white", ink="black"):
    """With its top left quarter inked."""
    picture = Image.new(mode, size, paper)
    picture.paste(Image.new(mode, (size[0] // 2, size[1] // 2), ink))
    return picture


def saved(picture, kind, **options):
    picture.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def drawn(tmp_path, content, page=1):
    (tmp_path / "upload").write_bytes(content)
    plans.draw_plan(tmp_path / "upload", page, tmp_path / "plan")
    return Image.open(tmp_path / "plan")


def sideways():
    (exif := Image.Exif())[0x0112] = 6
    return saved(marked().rotate(90, expand=True), "JPEG", exif=exif)


@pytest.mark.parametrize(
    "content",
    [
        saved(marked("RGBA", paper=(0, 0, 0, 0)), "PNG"),
        saved(marked("I;16", paper=65535, ink=3000), "PNG"),
        saved(marked("1"), "PNG"),
        saved(marked().convert("CMYK"), "JPEG"),
        sideways(),
    ],
    ids=["transparent", "16 bits", "1 bit", "for print", "from a phone"],
)
def test_a_plan_looks_the_same_however_it_was_saved(tmp_path, content):
    picture = drawn(tmp_path, content)
    assert picture.size == (80, 40)
    assert np.abs(np.array(picture, float) - marked()).mean() < 8


def test_a_bad_plan_is_refused_with_its_cause(tmp_path):
    png, pdf = saved(Image.effect_noise((80, 40), 50), "PNG"), saved(marked(), "PDF")
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    huge = png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]
    book = saved(marked("1"), "PDF", save_all=True, append_images=[Image.new("L", (1, 1))] * plans.MOST_PAGES)
    for content, page, cause in [
        (b"", 1, "not a PNG, JPEG or PDF"),
        (b"<svg onload='alert(1)'/>", 1, "not a PNG, JPEG or PDF"),
        (png[:1000], 1, "cut short"),
        (huge, 1, "20000 x 20000 pixels"),
        (pdf[:200], 1, "damaged"),
        (pdf, 2, "no page 2"),
        (book, 1, "501 pages"),
    ]:
        with pytest.raises(InputError, match=cause):
            drawn(tmp_path, content, page)


def test_a_page_of_a_pdf_is_kept_shown_and_deleted(server):
    pdf = saved(Image.new("RGB", (50, 50)), "PDF", save_all=True, append_images=[marked(size=(400, 40))])
    answer = server.http.post("/editor/plans?page=2", content=pdf).raise_for_status().json()
    picture = Image.open(io.BytesIO(server.http.get(f"/editor/{answer['file']}").content))
    assert (answer["pages"], picture.size) == (2, pytest.approx((5000, 500), abs=1))
    assert picture.getpixel((100, 100))[0] < 20 < 235 < picture.getpixel((4900, 400))[0]
    assert answer["file"] in [upload["file"] for upload in server.get("/editor/media")]
    server.http.delete(f"/editor/{answer['file']}").raise_for_status()
    assert server.http.get(f"/editor/{answer['file']}").status_code == 404


@pytest.mark.parametrize(("route", "limit"), [("plans", 10**8), ("drawings", 2 * 10**8), ("videos", 2 * 10**9)])
def test_an_upload_past_its_limit_is_refused_before_it_is_sent(server, route, limit):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    headers = {"Authorization": f"Bearer {server.token('admin')}", "Content-Length": str(limit + 1)}
    connection.request("POST", f"/api/v1/editor/{route}", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()


def test_only_uploaded_videos_are_opened_and_none_is_given_out(server, tmp_path):
    private = Lens().film(tmp_path / "private.avi", [[]])
    playlist = server.http.post("/editor/videos", content=f"ffconcat version 1.0\nfile {private}\n")
    assert (playlist.status_code, "not an MP4" in playlist.text) == (422, True)
    for source in (str(private), f"file://{private}", f"media/../../{tmp_path.name}/private.avi", 0):
        answer = server.http.post("/editor/picture", json={"id": "cam", "source": source})
        assert (answer.status_code, "an upload in media/" in answer.text) == (422, True)
    recording = {"document": plan(cameras=[Lens().camera()]), "camera": 0, "video": str(private)}
    assert "does not have that recording" in server.http.post("/editor/pictures", json=recording).text

    video = server.http.post("/editor/videos", content=private.read_bytes()).json()["file"]
    assert server.http.get(f"/editor/{video}").status_code == 404
    assert server.http.delete("/editor/media/..%2Flog").status_code in (404, 405)
    assert server.log_file.exists()


def test_a_trial_past_its_limits_is_refused(server):
    for people, cause in [(60_000, "up to 50,000 people"), (5000, "over 9 persons/m2")]:
        scenario = {"duration": 60, "people": [{"count": people, "area": box(0, 0, 20, 12)}]}
        answer = server.http.post("/editor/trial", json={"document": plan(), "scenario": scenario})
        assert (answer.status_code, cause in answer.text) == (422, True)


def test_a_trial_has_only_the_people_that_it_is_given():
    doors = {"id": "doors", "at": 0, "entrance": "west", "people": 900_000}
    venue = hall(entrances=[{"id": "west", "area": box(0, 0, 1, 12)}], timetable=[doors])
    scenario = trial.checked(venue, Scenario(duration=60, arrivals=[{"entrance": "west", "people": 5, "over": 2}]))
    result = json.loads(trial.run_trial(venue, scenario))
    assert (result["people"], result["exits"]["east"]["people"], result["frames"][-1]["count"]) == (5, 5, 0)


def test_work_that_hangs_is_stopped():
    with pytest.raises(InputError, match=r"waiting took over 0\.2 s"):
        asyncio.run(apart("waiting", 0.2, time.sleep, 600))


def test_an_unsound_item_hides_no_other_problem_and_causes_none(tmp_path):
    crossed, swapped = [[2, 2], [4, 4], [4, 2], [2, 4]], Lens().camera()
    first, second = swapped["calibration"][:2]
    first["floor"], second["floor"] = second["floor"], first["floor"]
    document = plan(
        exits=[{"id": "east", "area": crossed}],
        zones=[{"id": "a", "area": box(0, 0, 1, 1), "critical": -1}, {"id": "b", "area": box(50, 50, 51, 51)}],
        signs=[{"id": "sign", "area": box(0, 0, 1, 1), "routes": ["east"]}],
        cameras=[{"id": "new"}, swapped, Lens().camera(id="good")],
    )
    found = review(document, None, tmp_path / "venue.yaml", 2)
    assert {problem["path"][:2]: problem["at"] for problem in found["problems"]} == {
        ("exits", 0): [3, 3],
        **dict.fromkeys([("zones", 0), ("zones", 1), ("cameras", 0), ("cameras", 1)]),
    }
    assert found["fit"]["error"] < 0.001


def test_blind_spots_and_overlaps_are_measured_on_the_floor(tmp_path):
    cameras = [{"id": "a", "covers": box(-5, -5, 8, 20)}, {"id": "b", "covers": box(6, -5, 15, 20)}]
    document = plan(cameras=cameras, obstacles=[box(6, 0, 8, 2)], zones=[{"id": "z", "area": box(14, 0, 18, 5)}])
    coverage = review(document, None, tmp_path / "venue.yaml")["coverage"]
    assert (coverage["blind"]["area"], coverage["overlap"]["area"]) == (60, 20)
    assert coverage["zones"][0] == {"id": "z", "seen": 0.25}
    assert review(plan(), None, tmp_path / "venue.yaml")["coverage"]["blind"]["area"] == 240


def test_the_grid_lies_on_whole_metres_of_the_floor(tmp_path):
    lens = Lens()
    fit = review(plan(cameras=[lens.camera()]), None, tmp_path / "venue.yaml", 0)["fit"]
    grid = shapely.MultiLineString(fit["grid"])
    on, between = (grid.distance(shapely.Point(lens.pixel(*xy)[0])) for xy in [(5, 7), (5.5, 7.5)])
    assert (fit["step"], on < 0.2, between > 5) == (1, True, True)
