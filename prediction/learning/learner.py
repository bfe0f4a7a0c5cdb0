"""Joins the learners: takes in crowds, and gives out the situation that a forecast starts from."""

import math
from collections import deque
from dataclasses import dataclass, replace

import numpy as np

from config.venue import QUEUE_DENSITY
from detection.crowd import Crowd
from prediction.arrays import Flags, Floats, Ints, Records
from prediction.controls import Controls
from prediction.floor.lines import NONE
from prediction.floor.sight import density_ahead
from prediction.gauge import WELL_SEEN
from prediction.learning.arrivals import Arrivals
from prediction.learning.blind import Blind
from prediction.learning.capacity import Capacity
from prediction.learning.counterparts import Counterparts, pairs
from prediction.learning.intent import Intent
from prediction.learning.pace import OWN_DOUBT, Pace
from prediction.learning.patches import Patches
from prediction.learning.sighting import Sighting, fading, memory_type, on_the_level, sectors_of, sight, ways_ahead
from prediction.learning.standing import Standing
from prediction.member import HELD, PERSON, STANDING, STAYING, new_people
from prediction.potential import ways_along
from prediction.run import Run, Traits, gate_rates
from prediction.site import Site
from prediction.situation import Draw, Situation
from prediction.speed_law import share

REMEMBERED = 60  # beats of measured densities
KEPT, KEPT_EVERY = 4, 4  # situations that are kept to find the model's recent error, and the beats between them
LANE = 0.3  # the weight of the newest passer in a cell's usual heading
LANE_RECALL = 120.0  # s
COURSE = 1.5  # s over which a person's course is averaged
TIGHTEST = 1.2 * QUEUE_DENSITY
OPEN_FLOOR = 1.2  # persons/m2 around someone who is free to keep their own course
LONGEST_GAP = 60.0  # s without a crowd over which unseen people are carried on


@dataclass(frozen=True)
class Appraisal:
    """What a sighting says of each person."""

    sighting: Sighting
    levelled: Sighting  # the same, with the speeds that those on stairs would have on the level
    chances: Floats
    standing: Flags
    sectors: Ints
    ahead: Floats  # persons/m2
    around: Floats
    speeds: Floats
    figures: Floats  # of each zone; NaN unless it is well seen


class Learner:
    """It learns from the first crowd of each second, so what it knows does not depend on when it is asked."""

    def __init__(self, site: Site, seed: int) -> None:
        self._site, self._seed = site, seed
        self._arrivals = Arrivals(site)
        self._intent = Intent(site, self._arrivals.count)
        self._standing, self._blind = Standing(site), Blind(site)
        self._pace, self._patches, self._capacity = Pace(site), Patches(site), Capacity(site)
        self._memory = np.zeros(0, memory_type(len(site.goals)))
        self._wake = np.zeros((site.grid.size, 2), np.float32)
        self._past: deque[tuple[float, Floats]] = deque(maxlen=REMEMBERED)
        self._earlier: deque[tuple[Situation, Controls]] = deque(maxlen=KEPT)
        self._latest: tuple[Crowd, Controls] | None = None
        self._beat: tuple[Crowd, Appraisal] | None = None
        self._beats = 0

    def observe(self, crowd: Crowd, controls: Controls) -> None:
        then = self._beat[0].time if self._beat else -math.inf
        if crowd.time < then or (crowd.time - then >= 0.5 and crowd.time + 1e-6 >= np.floor(then + 1e-6) + 1):
            self._learn(crowd, controls)
        self._latest = crowd, controls

    def situation(self) -> Situation | None:
        if not (self._latest and self._beat):
            return None
        crowd, controls = self._latest
        if crowd is self._beat[0]:
            return replace(self._situation(*self._beat), earlier=tuple(self._earlier))
        sighting = self._sight(crowd, controls)
        sighting.memory["source"][sighting.new] = self._arrivals.source_of[sighting.cells[sighting.new]]
        return replace(self._situation(crowd, self._appraise(sighting, controls)), earlier=tuple(self._earlier))

    def inherit(self, old: "Learner") -> None:
        """Before the first crowd: take over what still fits of all that was learnt before the venue was edited."""
        counterparts = Counterparts(old._site, self._site)
        sources = self._arrivals.inherit(old._arrivals, counterparts)
        self._intent.inherit(old._intent, counterparts, sources)
        self._standing.inherit(old._standing)
        self._blind.inherit(old._blind, counterparts)
        self._pace.inherit(old._pace)
        self._patches.inherit(old._patches, counterparts)
        self._capacity.inherit(old._capacity, counterparts)

        known: Records = old._memory
        memory: Records = np.zeros(len(known), self._memory.dtype)
        for name in set(known.dtype.names or ()) - {"evidence"}:
            memory[name] = known[name]
        before, now = pairs(counterparts.targets)
        memory["evidence"][:, now] = known["evidence"][:, before]
        memory["target"], memory["source"] = counterparts.targets[known["target"]].clip(0), sources[known["source"]]
        memory["cell"], memory["first_cell"] = map(counterparts.cells, (known["cell"], known["first_cell"]))
        if counterparts.same_patches:
            self._wake = old._wake.copy()
        else:
            memory["trail"] = NONE
        self._memory = memory[(memory["cell"] != NONE) & (memory["first_cell"] != NONE)]

    def _sight(self, crowd: Crowd, controls: Controls) -> Sighting:
        closed = self._site.router.closures(gate_rates(self._site, controls), controls.emergency)
        then = self._beat[0].time if self._beat and self._beat[0].time < crowd.time else None
        return sight(self._site, crowd, self._site.router.with_closed(closed), self._memory, then)

    def _appraise(self, sighting: Sighting, controls: Controls) -> Appraisal:
        site, memory = self._site, sighting.memory
        memory["course"] += (
            (1 - fading(sighting.elapsed, COURSE)) * (sighting.velocity - memory["course"]) * sighting.timed[:, None]
        )
        self._standing.time(sighting)
        chances = self._intent.weigh(sighting)
        standing = self._standing.tell(sighting)
        sectors = sectors_of(ways_ahead(sighting))
        ahead = density_ahead(site.grid.width, site.ground.record, site.ground.surroundings, sighting.cells, sectors)
        figures, local = site.gauge.measure(sighting.view, sighting.cells, sighting.xy)
        figures[sighting.view.shares < WELL_SEEN] = np.nan
        levelled = sighting
        if len(site.flights.cells):
            unhindered = share(ahead, self._pace.gamma, self._pace.jam)
            hindrance = site.flights.hindrance(controls.emergency, sighting.cells, sighting.velocity, unhindered)
            levelled = on_the_level(site, sighting, hindrance)
            standing &= ~np.isnan(hindrance)  # a rider is carried on
        speeds = self._pace.own_speeds(levelled, ahead, ~standing & (site.flights.at[sighting.cells] == NONE))
        return Appraisal(sighting, levelled, chances, standing, sectors, ahead, local[sighting.cells], speeds, figures)

    def _learn(self, crowd: Crowd, controls: Controls) -> None:
        sighting = self._sight(crowd, controls)
        memory = sighting.memory
        self._carry_on(sighting, controls)
        carried = self._blind.take_over(sighting, self._pace.free_speed, self._standing.pause)
        born = sighting.new & ~self._blind.hand_back(sighting) & (sighting.elapsed > 0)
        memory["source"][born] = self._arrivals.source_of[sighting.cells[born]]

        seen = self._appraise(sighting, controls)
        walking = ~seen.standing & (memory["stayed"] == 0)
        self._intent.learn(sighting)
        self._standing.learn(sighting, seen.standing)
        under_way = walking & seen.levelled.timed & ways_ahead(sighting).any(axis=1)
        self._pace.learn(sighting, seen.ahead, seen.around, under_way & (self._site.flights.at[sighting.cells] == NONE))
        self._patches.learn(seen.levelled, seen.ahead, seen.around, under_way, self._pace.free_speed)
        self._capacity.learn(seen.levelled, walking, self._pace.free_speed, controls)
        self._arrivals.learn(sighting, born, carried, seen.ahead)
        self._learn_lanes(sighting)

        memory["xy"], memory["cell"] = sighting.xy, sighting.cells
        memory["age"] += sighting.elapsed * ~sighting.new
        if not sighting.elapsed:
            self._past.clear()
        self._past.append((crowd.time, seen.figures))
        self._memory, self._beat = memory, (crowd, seen)
        self._beats += 1
        # What a change of the devices or a gap in the record brings about is no error of the model.
        if not 0 < sighting.elapsed < KEPT_EVERY or (self._earlier and self._earlier[-1][1] != controls):
            self._earlier.clear()
        if self._beats % KEPT_EVERY == 0:
            self._earlier.append((self._situation(crowd, seen), controls))

    def _learn_lanes(self, sighting: Sighting) -> None:
        self._wake *= fading(sighting.elapsed, LANE_RECALL)
        speed = np.hypot(*sighting.velocity.T)
        moving = np.flatnonzero(speed > 0.2)
        start, end = sighting.memory["xy"].take(moving, 0), sighting.xy.take(moving, 0)
        heading = (sighting.velocity.take(moving, 0) / speed[moving, None]).view(complex).ravel()
        wake = self._wake.view(np.complex64).ravel()  # pairs as one number, which is indexed far quicker
        for part in (0.25, 0.5, 0.75, 1):
            cells = self._site.grid.locate(start + part * (end - start))[0]
            wake[cells] += LANE * (heading - wake[cells])

    def _carry_on(self, sighting: Sighting, controls: Controls) -> None:
        """Walk everyone from the last beat to this one, and keep the result for those whom nobody sees."""
        site, elapsed = self._site, min(sighting.elapsed, LONGEST_GAP)
        hidden = sighting.view.lost.any() or (site.venue.timetable and not sighting.view.scales.all_seen)
        if not (self._beat and elapsed and (len(self._blind.people) or hidden)):
            return
        situation = self._situation(*self._beat)
        # Arrivals at a source that is still watched are counted as they appear, and must not be made up as well.
        lost = [number for number, source in enumerate(situation.sources) if sighting.view.lost[source.spots].any()]
        situation = replace(
            situation, sources=[situation.sources[n] for n in lost], source_chances=situation.source_chances[lost]
        )
        member, xy = Draw(site, situation, self._seed + self._beats, 0, 1).member(controls, elapsed)
        run = Run(site, situation.onward)
        run.cast([member], [site.venue.forecast.model], [xy], controls)
        run.advance(elapsed)
        self._blind.move(member.people[len(situation.xy) :], elapsed, sighting.view.scales.seen)

    def _situation(self, crowd: Crowd, seen: Appraisal) -> Situation:
        site, sighting, memory, pace = self._site, seen.sighting, seen.sighting.memory, self._pace
        people = new_people(sighting.cells, memory["target"], seen.speeds)
        people["number"], people["sector"], people["crowding"] = sighting.placed, seen.sectors, seen.ahead
        speed = np.hypot(*sighting.velocity.T)
        people["pace"] = np.where(sighting.timed, speed, seen.speeds)
        people["way"] = ways_along(np.arctan2(*(sighting.velocity + memory["course"]).T[::-1]))
        people["state"][seen.standing] = STANDING
        # Whoever stands in a crowd before a stage has found their place, though it lies outside the attraction.
        goals = site.ground.targets[memory["target"]]
        stage = ~goals["is_exit"] & (goals["holds"] == 0) & np.isinf(goals["dwell"])
        staying = (memory["stayed"] > 0) | (seen.standing & stage & (seen.around >= OPEN_FLOOR))
        people["state"][staying] = STAYING
        people["until"][staying] = (goals["dwell"] - memory["stayed"])[staying]

        unseen = self._blind.people
        rates, rate_known = self._capacity.rates(pace.capacity)
        local = self._patches.local(pace)
        traits = Traits(
            free_speed=pace.free_speed,
            gamma=pace.gamma,
            jam=local.jam,
            streams=local.streams,
            rate=rates,
            queue=self._patches.queues,
            held=np.bincount(unseen["target"][unseen["state"] == HELD], minlength=len(site.goals)),
            wake=self._wake.copy(),
            tightest=0 if site.venue.crowd.queue_density else TIGHTEST,
        )
        sources = self._arrivals.sources()
        past = [*(beat for beat in self._past if beat[0] < crowd.time), (crowd.time, seen.figures)]
        return Situation(
            crowd=crowd,
            view=sighting.view,
            people=np.concatenate([people, unseen], dtype=PERSON),
            xy=sighting.xy,
            chances=seen.chances,
            unsure=np.sqrt(OWN_DOUBT / (memory["speed_weight"] + OWN_DOUBT)),
            strolling=(speed > 0.2) & (seen.around < OPEN_FLOOR),
            nearest=site.nearest_exit(sighting.cells),
            pause=self._standing.pause,
            traits=traits,
            rate_known=rate_known,
            jam_known=local.known,
            sources=sources,
            source_chances=self._intent.of_sources(sighting, seen.chances, np.array([s.number for s in sources], int)),
            onward=self._intent.onward / (self._intent.onward.sum(axis=1, keepdims=True) + 1),
            past=np.array([figures for _, figures in past]),
            past_times=np.array([time for time, _ in past]),
        )
