"""A scenario: who is in a venue at the start, who comes later, and how the gates and signs stand."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from config.checks import Fault, faults
from config.fields import Id, Item, Positive, Time
from config.loading import load_checked
from config.shapes import Area
from config.timetable import Event, Ids
from config.venue import CrowdSettings, Venue

LONGEST_RUN = 86_400  # s
MOST_PEOPLE = 1_000_000
TIGHTEST_START = 9.0  # persons/m2

Count = Annotated[int, Field(gt=0, le=MOST_PEOPLE)]


def _gate_state(value: Any) -> Any:
    if isinstance(value, str) and value.lower() in ("open", "closed"):
        return value.lower()
    try:
        if not isinstance(value, bool) and 0 < float(value) < float("inf"):
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError('should be "open", "closed" or a rate in persons per second')


GateState = Annotated[Literal["open", "closed"] | float, BeforeValidator(_gate_state)]


class Group(Item):
    """People who are there at the start: scattered over an area or a zone, or at an attraction."""

    count: Count
    area: Area | None = None
    zone: Id | None = None
    attraction: Id | None = None
    to: Ids = ()  # targets, shared evenly; by default whichever exit costs least
    speed: Annotated[float, Field(gt=0, le=10)] | None = None  # m/s for all; by default drawn for each

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if [self.area, self.zone, self.attraction].count(None) != 2:
            raise ValueError('needs one of "area", "zone" and "attraction"')
        if self.attraction and self.to:
            raise ValueError('stays at its attraction, so it takes no "to": move it with a "leave" in the timetable')
        return self

    def floor(self, venue: Venue) -> Area:
        places = venue.zones if self.zone else venue.attractions
        area = self.area or next(place.area for place in places if place.id == (self.zone or self.attraction))
        return venue.floor_in(area)


class Arrivals(Item):
    """People who come in evenly at an entrance. Unlike the timetable's, no forecaster is told of them."""

    entrance: Id
    people: Count | None = None
    rate: Positive | None = None  # persons/s
    at: Annotated[float, Field(ge=0)] = 0.0  # s from the start
    over: Positive = 60.0
    to: Ids = ()

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if (self.people is None) == (self.rate is None):
            raise ValueError('needs either "people" or "rate"')
        if not 0.5 < (self.rate or 0) * self.over + (self.people or 0) <= MOST_PEOPLE:
            raise ValueError(f"should bring between 1 and {MOST_PEOPLE:,} people")
        return self

    @property
    def event(self) -> Event:
        people = self.people or round((self.rate or 0) * self.over)
        return Event(id="arrivals", at=self.at, over=self.over, entrance=self.entrance, people=people, to=self.to)


class Scenario(Item):
    name: str = ""
    duration: Annotated[float, Field(gt=0, le=LONGEST_RUN)] = 3600.0  # s; a run ends sooner once all have left
    clock: Time = 0.0  # the timetable's time at the start
    people: tuple[Group, ...] = ()
    arrivals: tuple[Arrivals, ...] = ()
    timetable: tuple[Event, ...] | None = None  # in place of the venue's
    crowd: CrowdSettings = CrowdSettings()  # over the venue's
    gates: dict[Id, GateState] = Field(default_factory=dict)
    signs: dict[Id, Id] = Field(default_factory=dict)  # the target or gate that each points to
    emergency: bool = False

    def applied_to(self, venue: Venue) -> Venue:
        """The venue with this scenario's timetable and crowd."""
        crowd = venue.crowd.model_copy(update=self.crowd.model_dump(exclude_none=True))
        timetable = venue.timetable if self.timetable is None else self.timetable
        return venue.model_copy(update={"crowd": crowd, "timetable": timetable})

    def faults(self, venue: Venue) -> list[Fault]:
        """What does not fit the venue."""
        timetable = faults(self.applied_to(venue)) if self.timetable else []
        return [*timetable, *(list(self._references(venue)) or self._sizes(venue))]

    def _references(self, venue: Venue) -> Iterator[Fault]:
        routes = {sign.id: sign.routes for sign in venue.signs}
        known = {
            "zone": [zone.id for zone in venue.zones],
            "attraction": [place.id for place in venue.attractions],
            "entrance": [place.id for place in venue.entrances],
            "exit or attraction": [target.id for target in venue.targets],
            "gate": [gate.id for gate in venue.gates],
            "sign": list(routes),
        }
        named: list[tuple[tuple[str | int, ...], str | None, str]] = []
        for index, group in enumerate(self.people):
            named += [(("people", index, kind), getattr(group, kind), kind) for kind in ("zone", "attraction")]
            named += [(("people", index, "to"), name, "exit or attraction") for name in group.to]
        for index, arrivals in enumerate(self.arrivals):
            named.append((("arrivals", index, "entrance"), arrivals.entrance, "entrance"))
            named += [(("arrivals", index, "to"), name, "exit or attraction") for name in arrivals.to]
        named += [(("gates", f"?{name}"), name, "gate") for name in self.gates]
        named += [(("signs", f"?{name}"), name, "sign") for name in self.signs]
        for place, name, kind in named:
            if name is not None and name not in known[kind]:
                yield place, f'names "{name}", which is no {kind}: the venue has {", ".join(known[kind]) or "none"}'
        for sign, route in self.signs.items():
            if sign in routes and route not in routes[sign]:
                yield ("signs", sign), f'cannot point to "{route}": its routes are {", ".join(routes[sign]) or "none"}'

    def _sizes(self, venue: Venue) -> Iterator[Fault]:
        seats = {place.id: place.holds for place in venue.attractions if place.holds}
        for index, group in enumerate(self.people):
            area = group.floor(venue).area
            if group.attraction in seats:
                seats[group.attraction] -= group.count
                if seats[group.attraction] < 0:
                    yield (
                        ("people", index, "count"),
                        f'is {-seats[group.attraction]} more than "{group.attraction}" holds',
                    )
            elif not area:
                yield ("people", index, "area"), "lies outside the walkable area"
            elif group.count > max(1, TIGHTEST_START * area):
                yield ("people", index, "count"), f"is over {TIGHTEST_START:g} persons/m2 on {area:.1f} m2 of floor"
        events = [event for event in self.applied_to(venue).timetable if event.at + event.over > self.clock]
        events += [arrivals.event for arrivals in self.arrivals]
        total = sum(group.count for group in self.people) + sum(event.people or 0 for event in events if event.entrance)
        if total > MOST_PEOPLE:
            yield (), f"has {total:,} people, and the limit is {MOST_PEOPLE:,}"
        elif not total:
            yield (), 'has nobody in it: add "people", "arrivals", or a timetable that brings some'


def load_scenario(path: Path, venue: Venue, **instead: Any) -> Scenario:
    """Read a scenario and check it against its venue, with some of its values replaced by `instead`."""
    scenario = load_checked(path, Scenario, lambda scenario: scenario.model_copy(update=instead).faults(venue))
    return scenario.model_copy(update=instead)
