"""What the cells, targets and doors of one site have become in the next, after the venue was edited."""

from collections.abc import Sequence

import numpy as np

from prediction.arrays import Ints
from prediction.floor.lines import NONE
from prediction.site import Site


class Counterparts:
    """Each array gives the new number for an old one, or NONE. Its extra last entry takes NONE to NONE."""

    def __init__(self, old: Site, new: Site) -> None:
        self._old, self._new = old, new
        self.same_patches = (old.grid.lattice, old.grid.patch_shape) == (new.grid.lattice, new.grid.patch_shape)
        self.targets = _matched(*([target.id for target in site.venue.targets] for site in (old, new)))
        self.entrances = _matched(*([entrance.id for entrance in site.venue.entrances] for site in (old, new)))
        self.doors = _matched(_doors(old), _doors(new))

    def cells(self, cells: Ints) -> Ints:
        found = self._new.grid.locate(self._old.grid.xy[cells.ravel()])[0].reshape(cells.shape)
        return np.where(cells == NONE, NONE, found)


def pairs(numbers: Ints) -> tuple[Ints, Ints]:
    """The old and the new numbers of those that are in both."""
    old = np.flatnonzero(numbers != NONE)
    return old, numbers[old]


def _doors(site: Site) -> list[object]:
    """A door is the same while it lies where it did and is as wide. Those of targets have no line."""
    doors = site.doors
    places = [line.wkb for line in doors.lines]
    for number, target in enumerate(site.venue.targets, doors.first_target):
        places[number] = target.area.wkb
    return list(zip(places, doors.width.round(3).tolist(), strict=True))


def _matched(old: Sequence[object], new: Sequence[object]) -> Ints:
    numbers = {key: number for number, key in enumerate(new)}
    return np.array([*(numbers.get(key, NONE) for key in old), NONE])
