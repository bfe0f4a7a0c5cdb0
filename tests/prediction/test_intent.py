"""The kernel that weighs each person's targets, against the same formulas on whole arrays."""

import numpy as np
import pytest

from prediction.floor.lines import NONE
from prediction.learning import intent
from prediction.learning.intent import DOUBT, FAR, NEAR, RECALL, SHARPNESS, THE_REST, UNUSUAL, WORST
from prediction.learning.sighting import directions, memory_type
from prediction.potential import NOWHERE, angles, ways_along
from prediction.site import TARGET


def shares(weights):
    return weights / weights.sum(axis=1, keepdims=True)


def naive(memory, moves, paths, habits, targets):
    known, elapsed = (memory["source"] != NONE)[:, None], moves.elapsed[:, None]
    distance = paths.distance[:, moves.cells].T.astype(float)
    came_in_by, reachable = (paths.distance[:, memory["first_cell"]].T < 1) & known, np.isfinite(distance)
    speed, heading = np.hypot(*moves.velocity.T)[:, None], np.arctan2(*moves.velocity.T[::-1])[:, None]
    astray = np.nan_to_num(1 - np.cos(heading - angles(paths.ways[:, moves.cells].T)), nan=1)
    loss = SHARPNESS * np.minimum(np.where(distance <= 0, came_in_by, astray), WORST) * speed * elapsed
    evidence = memory["evidence"] * np.exp(-elapsed * np.minimum(1, 0.1 + speed) / RECALL) - loss

    extra = np.minimum(distance, 1e9)
    extra = np.maximum(0, extra - np.where(came_in_by | (habits.weight < 1), 1e9, extra).min(axis=1, keepdims=True))
    rest = np.where(known, 1, THE_REST * moves.timed[:, None] * np.minimum(1, 2 * speed))
    prior = (1 - rest) * np.exp(-extra / NEAR) + (rest + 1e-4) * np.exp(-extra / FAR)
    prior = shares(prior * habits.weight * np.where(came_in_by, UNUSUAL, 1) + 1e-12)
    prior = shares(habits.from_source[memory["source"]] * known + DOUBT * prior)
    prior = shares(habits.from_square[habits.situations] + 2 * DOUBT * prior)
    usable = np.where(reachable, evidence, -1e9)
    chances = shares(prior * np.exp(usable - usable.max(axis=1, keepdims=True)) + 1e-30)
    resting = (distance < 0.5) & ~targets["is_exit"] & (memory["still"] > 1)[:, None]
    return evidence, np.where(resting.any(axis=1, keepdims=True), shares(resting + 1e-30), chances)


def test_the_kernel_weighs_targets_as_the_formulas_do():
    rng, people, count, cells = np.random.default_rng(0), 500, 5, 200
    distance = rng.choice([0, 0.3, 0.8, 3, 9, 40, np.inf], (count, cells)).astype(np.float32)
    ways = np.where(np.isfinite(distance), ways_along(rng.uniform(-3, 3, distance.shape)), NOWHERE).astype(np.uint16)
    memory, targets = np.zeros(people, memory_type(count)), np.zeros(count, TARGET)
    memory["source"], memory["first_cell"] = rng.integers(NONE, 2, people), rng.integers(cells, size=people)
    memory["still"], memory["evidence"] = rng.uniform(0, 2, people), rng.uniform(-5, 0, (people, count))
    targets["is_exit"][:3], timed = True, rng.random(people) < 0.9
    velocity = rng.normal(0, 0.6, (people, 2)) * timed[:, None]
    counts = rng.poisson(0.7, (2, 3, count)).astype(np.float32)
    given = (
        intent.Moves(rng.integers(cells, size=people), velocity, timed, rng.uniform(0.2, 3, people)),
        intent.Paths(distance, ways, directions()),
        intent.Habits(np.array([1, 1, UNUSUAL, 1, 1]), *counts, rng.integers(3, size=people)),
        targets,
    )
    evidence, chances = naive(memory, *given)
    assert intent._weigh(memory, *given) == pytest.approx(chances, abs=1e-5)
    assert memory["evidence"] == pytest.approx(evidence, abs=1e-5)
