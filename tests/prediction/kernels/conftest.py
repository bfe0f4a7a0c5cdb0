"""Each compiled kernel is set against a slow, plain twin, on one untidy floor."""

import numpy as np
import pytest

from tests.prediction.kernels.untidy import untidy_site


@pytest.fixture
def site():
    return untidy_site()


@pytest.fixture
def grid(site):
    return site.grid


@pytest.fixture
def rng():
    return np.random.default_rng(4)
