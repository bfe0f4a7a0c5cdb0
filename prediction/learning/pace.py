"""How fast this crowd walks: the speed law, fitted to each person and to the whole venue."""

import numpy as np

from config.venue import CAPACITY, FREE_SPEED, QUEUE_DENSITY
from prediction.arrays import Flags, Floats
from prediction.learning.sighting import Sighting, blend
from prediction.site import Site
from prediction.speed_law import JAM_PER_QUEUE, gamma_for, highest_flow, share

OWN_RECALL = 2.0  # s over which a person's own past speed fades
OWN_DOUBT = 0.25  # s of free walking that the crowd's mean speed is worth, for one person
RECALL = 30.0  # s over which the crowd's figures fade, while there is something to learn them from
FREE = 0.8  # persons/m2 ahead under which people walk freely
FLOWING = 1.2, 2.6  # persons/m2 between which their speed tells of the capacity
SPEED_DOUBT, GAMMA_DOUBT = 10.0, 10.0  # person-seconds that each prior is worth
CAPACITIES = 0.8, 2.6  # persons/m/s, the range of real crowds


class Pace:
    def __init__(self, site: Site) -> None:
        self._fixed = site.venue.crowd
        self._free = np.zeros(2)  # person-seconds, and metres walked in them
        self._flowing = np.zeros(3)  # person-seconds, and their sums of density and of speed
        self.free_speed = self._fixed.free_speed or FREE_SPEED
        self.jam = JAM_PER_QUEUE * (self._fixed.queue_density or QUEUE_DENSITY)
        self.gamma = gamma_for(self._fixed.capacity or CAPACITY, self.free_speed, self.jam)

    @property
    def capacity(self) -> float:
        return highest_flow(self.gamma, self.free_speed, self.jam)

    def inherit(self, old: "Pace") -> None:
        self._free, self._flowing = old._free.copy(), old._flowing.copy()
        if self._fixed == old._fixed:
            self.free_speed, self.gamma = old.free_speed, old.gamma

    def own_speeds(self, sighting: Sighting, ahead: Floats, walking: Flags) -> Floats:
        """Add the latest moves to each person's fit of their free speed, and return it."""
        memory = sighting.memory
        elapsed = np.where(sighting.new, 0.5, min(sighting.elapsed, 2.0)) * (walking & sighting.timed)
        kept, part = np.exp(-elapsed / OWN_RECALL), share(ahead, self.gamma, self.jam)
        weight = elapsed * part**3  # in a crowd, a person's speed says little about them
        memory["speed_sum"] = memory["speed_sum"] * kept + weight * np.hypot(*sighting.velocity.T)
        memory["speed_weight"] = memory["speed_weight"] * kept + weight * part
        speeds = (memory["speed_sum"] + OWN_DOUBT * self.free_speed) / (memory["speed_weight"] + OWN_DOUBT)
        return np.clip(speeds, 0.15, 3)  # type: ignore[no-any-return]

    def learn(self, sighting: Sighting, ahead: Floats, local: Floats, under_way: Flags) -> None:
        """`ahead` is the density that each person senses, and `local` that around them."""
        elapsed, speed = min(sighting.elapsed, 2.0), np.hypot(*sighting.velocity.T)
        free = under_way & (local < FLOWING[0]) & (ahead < FREE) & (speed > 0.3)
        unhindered = speed[free] / share(ahead[free], self.gamma, self.jam).clip(0.8)
        blend(self._free, elapsed, RECALL, [free.sum(), unhindered.sum()])
        measured = (self._free[1] + SPEED_DOUBT * FREE_SPEED) / (self._free[0] + SPEED_DOUBT)
        self.free_speed = self._fixed.free_speed or float(measured)

        flowing = under_way & (local >= FLOWING[0]) & (local < FLOWING[1]) & (speed > 0.25 * self.free_speed)
        blend(self._flowing, elapsed, RECALL, [flowing.sum(), ahead[flowing].sum(), speed[flowing].sum()])
        usual = CAPACITY * self.free_speed / FREE_SPEED  # a brisk crowd also passes doors faster
        self.gamma = gamma_for(self._fixed.capacity or usual, self.free_speed, self.jam)
        if not self._fixed.capacity and self._flowing[0]:
            weight, (density, mean_speed) = self._flowing[0], self._flowing[1:] / self._flowing[0]
            room = max(0.05, 1 / max(density, 0.3) - 1 / self.jam)
            seen = -np.log(max(0.03, 1 - mean_speed / self.free_speed)) / room
            least, most = (gamma_for(capacity, self.free_speed, self.jam) for capacity in CAPACITIES)
            seen = np.clip(seen, least, most)
            self.gamma = float(self.gamma * (seen / self.gamma) ** (weight / (weight + GAMMA_DOUBT)))
