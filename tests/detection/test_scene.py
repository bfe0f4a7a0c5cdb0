import json

import numpy as np
import pytest
import shapely
from scipy.spatial.distance import cdist

from config.errors import InputError
from detection.crowd import Crowd
from detection.frame import Frame, parse_frame
from detection.losses import Losses
from detection.scene import Scene
from tests.detection.scenes import Lens, box, hall

VIEWS = {"west": (0, 11), "east": (9, 20)}


def two_cameras(views=VIEWS):
    return Scene(hall(cameras=[{"id": name, "covers": box(a, 0, b, 12)} for name, (a, b) in views.items()]))


def frame(xy, ids=None, **more):
    return Frame(np.array(xy, float).reshape(-1, 2), ids, **more)


def test_a_camera_is_silent_until_it_sends_and_again_when_it_stops():
    scene = two_cameras()
    assert scene.statuses(0) == {"west": "silent", "east": "silent"}
    scene.accept("west", frame([[1, 1]]), 10)
    scene.accept("east", frame([]), 10)
    crowd = scene.crowd_at(11.5, 5000)
    assert (crowd.time, len(crowd), crowd.cameras) == (5000, 1, {"west", "east"})
    scene.accept("east", frame([]), 13)
    assert scene.statuses(14) == {"west": "silent", "east": "live"}
    assert scene.crowd_at(14, 0).cameras == {"east"}


@pytest.mark.parametrize(("status", "people"), [("blind", 0), ("dark", 0), ("frozen", 0), ("saturated", 1)])
def test_a_camera_that_cannot_count_is_not_live(status, people):
    scene = two_cameras()
    scene.accept("west", frame([[1, 1]], status=status), 0)
    crowd = scene.crowd_at(0, 0)
    assert (len(crowd), crowd.cameras, scene.statuses(0)["west"]) == (people, set(), status)


def test_unknown_cameras_and_boxes_without_calibration_are_refused():
    with pytest.raises(InputError, match='no camera "roof"'):
        two_cameras().accept("roof", frame([]), 0)
    with pytest.raises(InputError, match="calibration"):
        two_cameras().accept("west", parse_frame(b'{"people": [{"box": [1, 1, 2, 2]}]}'), 0)


@pytest.mark.parametrize(("tilt", "above", "below"), [(30, 50, 0), (90, 8, 8)])
def test_a_box_stands_where_the_person_does(tilt, above, below):
    lens = Lens(tilt)
    scene, ((u, v), _) = Scene(hall(cameras=[lens.camera()])), lens.pixel(4, 7)
    people = [{"box": [u - 8, v - above, u + 8, v + below]}, {"id": "a", "x": 9, "y": 9}]
    scene.accept("cam", parse_frame(json.dumps({"people": people}).encode()), 0)
    assert np.sort(scene.crowd_at(0, 0).xy, axis=0) == pytest.approx(np.array([[4, 7], [9, 9]]))


def test_ids_belong_to_their_camera_and_a_shared_id_is_still_many_people():
    scene = two_cameras()
    scene.accept("west", frame([[1, 1], *[[5, 5]] * 50], ["7", *["untracked"] * 50]), 0)
    scene.accept("east", frame([[15, 1]], ["7"]), 0)
    assert scene.crowd_at(0, 0).tracks.tolist() == list(range(52))


@pytest.mark.parametrize("ids", [True, False])
def test_someone_who_walks_through_an_overlap_counts_once_and_keeps_their_track(ids):
    scene = two_cameras()
    for t in np.arange(60) / 5:
        x = 4 + t
        for error, (name, (a, b)) in zip((-0.15, 0.15), VIEWS.items(), strict=True):
            here = int(a <= x <= b)
            scene.accept(name, frame([[x, 6 + error]] * here, [name] * here if ids else None), t)
        assert scene.crowd_at(t, t).tracks.tolist() == [0]


@pytest.mark.parametrize("views", [VIEWS, {"west": (0, 10), "east": (10, 20)}])
def test_a_dense_crowd_across_two_views_is_counted_truly(views):
    scene, rng = two_cameras(views), np.random.default_rng(0)
    start = np.mgrid[7:12:0.45, 2:8:0.45].reshape(2, -1).T
    start += rng.normal(0, 0.04, start.shape)
    for t in np.arange(20) / 5:
        xy = start + np.array([0.3 * t, 0])
        for name, (a, b) in views.items():
            rows = np.flatnonzero((xy[:, 0] >= a) & (xy[:, 0] < b))
            scene.accept(name, frame(xy[rows] + rng.normal(0, 0.05, (len(rows), 2)), list(map(str, rows))), t)
        crowd = scene.crowd_at(t, t)
        assert len(crowd) == pytest.approx(len(xy), rel=0.02)
        assert (np.diff(crowd.tracks) > 0).all()


@pytest.mark.parametrize(
    "clock",
    [lambda t: None, lambda t: t - 1.5, lambda t: t + 3600, lambda t: t - 3600 * (t > 2), lambda t: t + 3600 * (t > 2)],
)
def test_a_wrong_clock_changes_neither_the_status_nor_the_speed(clock):
    scene = two_cameras()
    for t in np.arange(30) / 5:
        scene.accept("west", frame([[1 + t, 1]], ["a"], time=clock(t)), t)
        crowd = scene.crowd_at(t, t)
        assert (crowd.cameras, crowd.tracks.tolist()) == ({"west"}, [0])
    assert crowd.velocity[0] == pytest.approx([1, 0])


def test_an_overtaken_frame_is_ignored_and_a_repeated_one_is_no_sign_of_life():
    scene = two_cameras()
    scene.accept("west", frame([[2, 1]], time=100.2), 0)
    scene.accept("west", frame([], time=100.0), 0.1)
    assert len(scene.crowd_at(0.1, 0)) == 1
    for now in range(1, 5):
        scene.accept("west", frame([[2, 1]], time=100.2), now)
    assert scene.statuses(4)["west"] == "frozen"


def test_a_flood_of_frames_leaves_the_newest():
    scene = two_cameras()
    for n in range(1000):
        scene.accept("west", frame([[1 + n / 1000, 1]], ["a"]), n / 1000)
    assert scene.crowd_at(1, 1).xy.tolist() == [[1.999, 1]]


def test_frames_sent_in_a_burst_give_nobody_an_absurd_speed():
    scene = two_cameras()
    scene.accept("west", frame([[1, 1]], ["a"]), 0)
    scene.accept("west", frame([[2, 1]], ["a"]), 0.002)
    assert np.isnan(scene.crowd_at(0.1, 0).velocity).all()


def test_a_cameras_report_shows_what_went_wrong_with_its_frames():
    scene = two_cameras()
    for now, time, x in [(0, 3600, 1), (0.1, 3600, 1), (0.2, 3599, 1), (0.4, 3600.4, 10), (2.6, 3600.6, 10)]:
        scene.accept("west", frame([[x, 1]], ["a"], time=time), now)
    scene.refuse("west", "it was upside down", 2)
    scene.crowd_at(2.6, 2.6)
    west = {"clock": 3598, "delay": 2, "overtaken": 1, "repeated": 1, "reused_ids": 1}
    assert scene.reports(3, 3) == {"west": west | {"refusal": "it was upside down", "refused_at": 2}, "east": {}}


def test_a_backlog_of_old_frames_is_late_until_it_has_caught_up():
    scene, statuses = two_cameras(), []
    for time in range(40):
        now = time if time < 5 else max(time, 30 + time / 10)
        scene.accept("west", frame([], time=time), now)
        statuses.append(scene.statuses(now)["west"])
    assert (statuses[4], set(statuses[5:20]), statuses[-1]) == ("live", {"late"}, "live")


def test_a_clock_that_was_set_back_during_an_outage_is_not_late_for_good():
    scene = two_cameras()
    for now in [0, 1, *range(60, 75)]:
        scene.accept("west", frame([], time=now - 30 * (now > 1)), now)
    assert scene.statuses(74)["west"] == "live"


def test_a_camera_that_runs_late_is_lined_up_by_the_people_in_the_overlap():
    scene, rng = two_cameras({"west": (0, 12), "east": (8, 20)}), np.random.default_rng(0)
    start = np.mgrid[-30:20:1.1, 1:11:1.1].reshape(2, -1).T
    start += rng.uniform(-0.3, 0.3, start.shape)
    for t in np.arange(50) / 5:
        for name, a, b, lag in ("west", 0, 12, 0), ("east", 8, 20, 1.4):
            xy = start + np.array([1.2 * (t - lag), 0])
            rows = np.flatnonzero((xy[:, 0] >= a) & (xy[:, 0] < b))
            scene.accept(name, frame(xy[rows] + rng.normal(0, 0.1, (len(rows), 2)), list(map(str, rows))), t)
        crowd = scene.crowd_at(t, t)
    real = start + np.array([1.2 * t, 0])
    assert scene.reports(t, t) == {"west": {}, "east": {"delay": 1.4}}
    assert (crowd.xy[:, 0] < 16).sum() == pytest.approx(((real[:, 0] > 0) & (real[:, 0] < 16)).sum(), rel=0.03)
    assert np.median(cdist(crowd.xy[crowd.xy[:, 0] > 13], real).min(1)) < 0.35


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize(("arriving", "status"), [(True, "saturated"), (False, "live")])
def test_a_count_that_falls_while_people_walk_in_is_a_lower_bound_until_they_are_found(ids, arriving, status):
    scene, jam = two_cameras(), np.mgrid[6:9:0.5, 2:10:0.5].reshape(2, -1).T
    names = np.random.default_rng(0).permutation(len(jam) + 11).astype(str)

    def watch(start, end, found):
        for t in np.arange(start, end, 0.25):
            walkers = np.column_stack([np.minimum(t - np.arange(11), 4), np.arange(11) + 0.5])
            here = np.append((walkers[:, 0] > 0) & arriving, np.arange(len(jam)) < found(t))
            scene.accept("west", frame(np.concatenate([walkers, jam])[here], list(names[here]) if ids else None), t)
            crowd = scene.crowd_at(t, t)
        return scene.statuses(t)["west"], crowd.saturated

    assert watch(0, 3, lambda t: 96)[0] == "live"
    assert watch(3, 12, lambda t: 96 - 7 * (t - 3)) == (status, {"west"} if arriving else set())
    assert watch(12, 60, lambda t: 33)[0] == status
    assert watch(60, 63, lambda t: 96)[0] == "live"


def test_a_queue_that_shrinks_through_an_exit_is_not_saturation_though_its_tracks_break_there():
    """The queue loses 1.5 people a second, each under a new id from the threshold on, and gains 0.5."""
    scene, number = two_cameras({"all": (0, 20)}), np.arange(90)
    for t in np.arange(0, 40, 0.25):
        served, walked = 1.3 * t - number / 1.5 * 1.3, 1.3 * (t - 2 * (number - 50))
        x = np.where(served > 0, 18.1 + served, np.minimum(17.9 + served / 20, np.where(number < 50, 99, walked)))
        here = (x > 0) & (x < 19.5)
        xy, ids = np.column_stack([x, 2 + number % 8]), (number + 100 * (served > 0)).astype(str)
        scene.accept("all", frame(xy[here], list(ids[here])), t)
        assert not scene.crowd_at(t, t).saturated


def test_a_track_that_ends_where_a_save_has_put_an_exit_has_walked_out():
    """The camera is saturated at the save, so its tally is kept."""
    view, still = shapely.box(0, 0, 10, 12), np.zeros((1, 2))
    old, new = Losses(hall(), view), Losses(hall(exits=[{"id": "west", "area": box(0, 0, 1, 12)}]), view)
    old.update(Crowd(0.0, np.array([7]), np.array([[2.5, 6.0]]), still))
    old._owed = 5.0
    new.inherit(old)
    new.update(Crowd(0.25, np.array([7]), np.array([[2.5, 6.0]]), still))
    new.update(Crowd(0.5, np.array([8]), np.array([[7.0, 6.0]]), still))
    assert new.hiding and new._crossed == -1


def test_a_box_in_a_mask_is_nobody():
    scene = Scene(hall(cameras=[Lens().camera(masks=[box(0, 0, 200, 360)])]))
    people = [{"box": [u, 150, u + 16, 200]} for u in (150, 250)]
    scene.accept("cam", parse_frame(json.dumps({"people": people}).encode()), 0)
    assert len(scene.crowd_at(0, 0)) == 1


def test_a_late_cameras_people_are_moved_on_but_not_through_a_wall():
    cameras = [{"id": "west", "covers": box(0, 0, 12, 12)}, {"id": "east", "covers": box(8, 0, 20, 12)}]
    scene, rng = Scene(hall(cameras=cameras, obstacles=[box(15, 0, 15.2, 1)])), np.random.default_rng(0)
    start = np.mgrid[-30:20:1.1, 3:11:1.1].reshape(2, -1).T
    start = np.concatenate([start + rng.uniform(-0.3, 0.3, start.shape), [[3.92, 0.5], [3.92, 2]]])
    for t in np.arange(50) / 5:
        for name, a, b, lag in ("west", 0, 12, 0), ("east", 8, 20, 1):
            xy = start + np.array([1.2 * (t - lag), 0])
            rows = np.flatnonzero((xy[:, 0] >= a) & (xy[:, 0] < b))
            scene.accept(name, frame(xy[rows], list(map(str, rows))), t)
        crowd = scene.crowd_at(t, t)
    assert sorted(crowd.xy[crowd.xy[:, 1] < 2.1].round(2).tolist()) == [[14.48, 0.5], [15.68, 2]]
