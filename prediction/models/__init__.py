"""The motion models. Each is one module here with a class `Walkers`, and its name in `config.venue.ModelName`."""

from importlib import import_module
from typing import Protocol

from config.venue import MIXED, MODELS
from prediction.arrays import Floats, Ints
from prediction.guide import Guide
from prediction.logbook import Logbook
from prediction.member import Member
from prediction.site import Site


class Walkers(Protocol):
    """Moves one member's people, and keeps each one's `cell`, `pace`, `sector` and `state` up to date."""

    def __init__(self, site: Site, member: Member, xy: Floats) -> None:
        """Put the people who are on the floor at `xy`, or as near to it as there is room."""

    def regroup(self, member: Member, kept: Ints, xy: Floats) -> None:
        """Go on with a member whose people are those at `kept` in the old one, followed by new ones at `xy`."""

    def walk(self, guide: Guide, start: float, end: float, logbook: Logbook) -> None:
        """By way of `walking.second_by_second`."""

    def positions(self, people: Ints, now: float) -> Floats:
        """Where these people of the member are."""


def model_of(choice: str, member: int) -> str:
    """The model that moves a member of an ensemble."""
    return MODELS[member % len(MODELS)] if choice == MIXED else choice


def walkers(model: str) -> type[Walkers]:
    return import_module(f"prediction.models.{model}").Walkers  # type: ignore[no-any-return]
