"""Who stands still by choice, as against waiting in a queue, and how long such people stand."""

import numpy as np

from config.jit import kernel
from prediction.arrays import Flags, Floats, Ints
from prediction.floor.lines import NONE
from prediction.floor.sight import AHEAD, cell_of_bit, lowest_bit
from prediction.learning.sighting import Sighting, fading, sectors_of, ways_ahead
from prediction.site import Ground, Site

ROOM_TO_SWAY = 0.5  # m
STILL = 2.0  # s within that room after which a person may be standing
USUAL_PAUSE = 10.0  # s, until pauses have been seen
RECALL = 120.0  # s


class Standing:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._stood = self._set_off = 0.0

    @property
    def pause(self) -> float:
        """The mean number of seconds before someone who stands sets off."""
        return (self._stood + 3 * USUAL_PAUSE) / (self._set_off + 3)

    def inherit(self, old: "Standing") -> None:
        self._stood, self._set_off = old._stood, old._set_off

    def time(self, sighting: Sighting) -> None:
        memory = sighting.memory
        moved = np.hypot(*(sighting.xy - memory["anchor"]).T) > ROOM_TO_SWAY
        memory["anchor"][moved] = sighting.xy[moved]
        memory["still"] = np.where(moved | sighting.new, 0, memory["still"] + sighting.elapsed)

    def tell(self, sighting: Sighting) -> Flags:
        """Who stands by choice. A queue is known by its head, which is moving, or waiting at a door or a target."""
        memory, ground = sighting.memory, self._site.ground
        still = (memory["still"] >= STILL) & (np.hypot(*sighting.velocity.T) < 0.4)
        if not still.any():
            return still  # type: ignore[no-any-return]
        distance = self._site.router.open.potential[memory["target"], sighting.cells]
        at_door = self._site.doors.approach[sighting.cells] != NONE
        served = np.isfinite(ground.targets["dwell"])[memory["target"]] & (distance < 1)
        queueing = ~still | at_door | served
        order = np.flatnonzero(~queueing)[np.argsort(distance[~queueing], kind="stable")]
        _follow_queues(ground, sighting.cells, sectors_of(ways_ahead(sighting)), order, queueing, distance)
        return ~queueing  # type: ignore[no-any-return]

    def learn(self, sighting: Sighting, standing: Flags) -> None:
        memory, kept = sighting.memory, fading(sighting.elapsed, RECALL)
        self._stood = self._stood * kept + memory["standing"].sum() * sighting.elapsed
        walks_off = memory["standing"] & (memory["still"] == 0) & (np.hypot(*sighting.velocity.T) > 0.3)
        self._set_off = self._set_off * kept + walks_off.sum()
        memory["standing"] = standing


@kernel
def _follow_queues(ground: Ground, cells: Ints, sectors: Ints, order: Ints, queueing: Flags, distance: Floats) -> None:
    """From the front to the back: someone is queueing if enough of the people just ahead of them are."""
    who = np.full(len(ground.links), NONE, np.int32)
    for person in range(len(cells)):
        who[cells[person]] = person
    for person in order:
        ahead = ground.surroundings[ground.record[cells[person]]].visible & AHEAD[sectors[person]]
        people = queue = 0
        while ahead:
            other = who[cell_of_bit(ground.lattice.width, cells[person], lowest_bit(ahead))]
            ahead &= ahead - 1
            if other != NONE and (queueing[other] or distance[other] < distance[person]):
                people += 1
                queue += queueing[other]
        queueing[person] = queue > 0 and 3 * queue >= people
