"""Which of the cameras' sightings are of one and the same person."""

from collections.abc import Sequence

import numpy as np

from config.jit import kernel, part
from config.outlines import Outlines, covers, within
from detection.matching import assign, neighbours, place_of
from detection.packing import Floats, Ints, Packed, pack, starts_of
from detection.sighting import LONGEST_LAG, Sighting

# m between two sightings of one person, by how many of them lie in the other's view. Where views only touch,
# neighbours on either side of the seam must stay two people.
REACH = (0.25, 0.6, 1.0)
LOYALTY = 0.2  # m2 off the squared distance of a pair that has been one person before
SLIP = 0.3  # m more of reach for each second by which two sightings are apart
WALKING = 1.5  # m/s
UNKNOWN = np.iinfo(np.int64).max  # the number of a track that is new


def first_sightings(
    sightings: Sequence[Sighting], now: Packed, velocity: Floats, lags: Floats, views: Outlines, before: Ints
) -> Ints:
    """For each row of all the cameras' present crowds, the first row that is the same person.

    Each camera is compared with those before it, as they saw the floor at the moment of its own frame. `before` has
    the number that each row had the last time.
    """
    taken = now.times - lags
    pasts = [each.back_to(time)[1:] for each, time in zip(sightings, (taken.min() + lags).tolist(), strict=True)]
    past, depths = pack([crowd for crowds in pasts for crowd in crowds]), starts_of(list(map(len, pasts)))
    boxes = _boxes(now, REACH[-1] + (WALKING + SLIP) * np.ptp(taken))
    return _compare(now, velocity, past, depths, lags, views, boxes, before)


@kernel
def _boxes(now: Packed, margin: float) -> Floats:
    """The box round each camera's people."""
    boxes = np.empty((len(now.times), 4))
    for camera in range(len(boxes)):
        for axis in range(2):
            low, high = np.inf, -np.inf
            for row in range(now.starts[camera], now.starts[camera + 1]):
                low, high = min(low, now.xy[row, axis]), max(high, now.xy[row, axis])
            boxes[camera, axis], boxes[camera, axis + 2] = low - margin, high + margin
    return boxes


@kernel
def _compare(
    now: Packed,
    velocity: Floats,
    past: Packed,
    depths: Ints,
    lags: Floats,
    views: Outlines,
    boxes: Floats,
    before: Ints,
) -> Ints:
    """A camera's earlier crowds, newest first, are those of `past` from its entry in `depths` to the next."""
    total = len(before)
    first, rows = np.arange(total), np.empty((2, total), np.int64)  # this camera's rows to compare, and the others'
    xy, slip = np.empty((2, total, 2)), np.empty(total)
    shared, near = np.zeros(total, np.bool_), np.zeros(total, np.bool_)
    for later in range(1, len(lags)):
        ours = theirs = 0
        for earlier in range(later):
            if not _meet(boxes[earlier], boxes[later]):
                continue
            time = now.times[later] - lags[later] + lags[earlier]
            for row in range(now.starts[earlier], now.starts[earlier + 1]):
                if within(boxes, later, now.xy[row, 0], now.xy[row, 1]) and first[row] == row:
                    x, y, lead = _then(now, velocity, past, depths, earlier, row, time)
                    rows[1, theirs], xy[1, theirs, 0], xy[1, theirs, 1], slip[theirs] = row, x, y, SLIP * abs(lead)
                    shared[row] = covers(views, later, x, y) or not covers(views, earlier, x, y)
                    theirs += 1
            for row in range(now.starts[later], now.starts[later + 1]):
                if within(boxes, earlier, now.xy[row, 0], now.xy[row, 1]) and not shared[row]:
                    x, y, near[row] = now.xy[row, 0], now.xy[row, 1], True
                    shared[row] = covers(views, earlier, x, y) or not covers(views, later, x, y)
        for row in range(now.starts[later], now.starts[later + 1]):
            rows[0, ours], xy[0, ours, 0], xy[0, ours, 1] = row, now.xy[row, 0], now.xy[row, 1]
            ours += near[row]

        most = 0.0
        for n in range(theirs):
            most = max(most, slip[n])
        candidates, gain = neighbours(xy[0, :ours], xy[1, :theirs], np.full(ours, REACH[-1] + most))
        for n in range(ours):
            for k in range(candidates.shape[1]):
                if candidates[n, k] >= 0:
                    own, other = rows[0, n], rows[1, candidates[n, k]]
                    reach = REACH[int(shared[own]) + int(shared[other])] + slip[candidates[n, k]]
                    loyal = before[own] == before[other] and before[own] != UNKNOWN
                    gain[n, k] = reach**2 - gain[n, k] + LOYALTY * loyal
        partner = assign(candidates, gain, theirs)
        for n in range(ours):
            if partner[n] >= 0:
                first[rows[0, n]] = rows[1, partner[n]]
    return first


@part
def _then(
    now: Packed, velocity: Floats, past: Packed, depths: Ints, camera: int, row: int, time: float
) -> tuple[float, float, float]:
    """Where someone was at that time, or will be; and over how many seconds that is guessed."""
    x, y, seen = now.xy[row, 0], now.xy[row, 1], now.times[camera]
    nearest = seen
    for crowd in range(depths[camera], depths[camera + 1]):
        if abs(past.times[crowd] - time) >= abs(nearest - time):
            break
        nearest, place = (
            past.times[crowd],
            place_of(past.tracks, past.starts[crowd], past.starts[crowd + 1], now.tracks[row]),
        )
        if place >= 0:
            x, y, seen = past.xy[place, 0], past.xy[place, 1], nearest
    lead = min(max(time - seen, -LONGEST_LAG), LONGEST_LAG)
    if np.isfinite(velocity[row, 0]):
        x, y = x + velocity[row, 0] * lead, y + velocity[row, 1] * lead
    return x, y, lead


@part
def _meet(box: Floats, other: Floats) -> bool:
    return bool(box[0] < other[2] and box[1] < other[3] and box[2] > other[0] and box[3] > other[1])
