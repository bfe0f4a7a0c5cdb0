"""Pairing two sets of points, in time and memory that grow only with their number."""

from math import floor

import numpy as np
from numpy.typing import NDArray

from config.jit import kernel, part

CANDIDATES = 8  # for each point
MOST_IN_CELL = 96  # points looked at in one cell: more than can stand there, so a heap of them costs no more
LONGEST_SEARCH = 128  # candidates that one point may displace


@kernel
def neighbours(
    these: NDArray[np.float64], those: NDArray[np.float64], reach: NDArray[np.float64]
) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
    """For each of `these`, the nearest of `those` within its reach, and their squared distances; -1 fills the rest."""
    found = np.full((len(these), CANDIDATES), -1, np.int32)
    squares = np.zeros((len(these), CANDIDATES))
    if len(these) == 0 or len(those) == 0:
        return found, squares
    cell = max(min(reach.mean(), 1.5), reach.max() / 8, 0.1)
    side = 32  # the grid wraps round, and is wider than any one search
    while side * side < 2 * len(those):
        side *= 2
    wrap, per_metre = side - 1, 1 / cell

    first = np.zeros(side * side + 1, np.int32)
    home = np.empty(len(those), np.int32)
    for j in range(len(those)):
        home[j] = (floor(those[j, 0] * per_metre) & wrap) * side + (floor(those[j, 1] * per_metre) & wrap)
        first[home[j]] += 1
    for c in range(side * side):
        first[c + 1] += first[c]
    members, placed = np.empty(len(those), np.int32), np.empty((len(those), 2))
    for j in range(len(those) - 1, -1, -1):
        first[home[j]] -= 1
        k = first[home[j]]
        members[k], placed[k, 0], placed[k, 1] = j, those[j, 0], those[j, 1]

    for i in range(len(these)):
        x, y, r, count = these[i, 0], these[i, 1], reach[i], 0
        low, high = floor((y - r) * per_metre), floor((y + r) * per_metre)
        for column in range(floor((x - r) * per_metre), floor((x + r) * per_metre) + 1):
            base, row = (column & wrap) * side, low
            while row <= high:  # a column's cells follow each other, but for where it wraps
                last = min(high, row | wrap)
                start, end = first[base + (row & wrap)], first[base + (last & wrap) + 1]
                if end - start > MOST_IN_CELL:
                    last, end = row, min(first[base + (row & wrap) + 1], start + MOST_IN_CELL)
                for k in range(start, end):
                    square = (placed[k, 0] - x) ** 2 + (placed[k, 1] - y) ** 2
                    if square > r * r or (count == CANDIDATES and square >= squares[i, count - 1]):
                        continue
                    count = min(count + 1, CANDIDATES)
                    place = count - 1
                    while place > 0 and squares[i, place - 1] > square:
                        found[i, place], squares[i, place] = found[i, place - 1], squares[i, place - 1]
                        place -= 1
                    found[i, place], squares[i, place] = members[k], square
                row = last + 1
    return found, squares


@kernel
def assign(candidates: NDArray[np.int32], gain: NDArray[np.float64], columns: int) -> NDArray[np.int64]:
    """Give each row one of its candidate columns or -1, no column twice, for the largest total gain.

    Shortest augmenting paths with prices (Jonker and Volgenant 1987), where any row may stay single for no gain.
    """
    partner = np.full(len(candidates), -1, np.int64)
    profit = np.zeros(len(candidates))
    owner = np.full(columns, -1, np.int64)
    price = np.zeros(columns)
    distance = np.zeros(columns)
    through = np.zeros(columns, np.int64)
    reached = np.full(columns, -1, np.int64)
    settled = np.full(columns, -1, np.int64)
    queue = np.empty((LONGEST_SEARCH + 1) * candidates.shape[1], np.int64)  # the settled columns, then the open ones

    for start in range(len(candidates)):
        row, so_far, done, size = start, 0.0, 0, 0
        end, single, free = 0.0, start, -1  # the best way yet to end the path: a row left single, or a free column
        while True:
            if so_far + profit[row] < end:
                end, single = so_far + profit[row], row
            for k in range(candidates.shape[1]):
                j = candidates[row, k]
                if j < 0 or gain[row, k] <= 0 or settled[j] == start:
                    continue
                length = so_far + profit[row] + price[j] - gain[row, k]
                if reached[j] != start:
                    reached[j], queue[size], distance[j] = start, j, np.inf
                    size += 1
                if length < distance[j]:
                    distance[j], through[j] = length, row
            best = done
            for k in range(done + 1, size):
                if distance[queue[k]] < distance[queue[best]]:
                    best = k
            if done in (size, LONGEST_SEARCH) or distance[queue[best]] >= end:
                break
            j = queue[best]
            if owner[j] < 0:
                end, free = distance[j], j
                break
            queue[best], queue[done], settled[j] = queue[done], j, start
            row, so_far, done = owner[j], distance[j], done + 1

        profit[start] = -end
        for k in range(done):
            j = queue[k]
            price[j] += end - distance[j]
            profit[owner[j]] -= end - distance[j]
        if free < 0:
            free, partner[single] = partner[single], -1
        while free >= 0:
            row = through[free]
            owner[free] = row
            partner[row], free = free, partner[row]
    return partner


@kernel
def find(known: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each wanted number is among the ascending known ones, or -1. Quickest if those wanted ascend too."""
    places, guess = np.empty(len(wanted), np.int64), 0
    for n in range(len(wanted)):
        hit = guess < len(known) and known[guess] == wanted[n]
        places[n] = guess if hit else place_of(known, 0, len(known), wanted[n])
        guess = guess if places[n] < 0 else places[n] + 1
    return places


@part
def place_of(known: NDArray[np.int64], start: int, end: int, wanted: int) -> int:
    """Where a number is in this ascending stretch of the known ones, or -1."""
    low, high = start, end
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if known[middle] < wanted else (low, middle)
    return low if low < end and known[low] == wanted else -1
