import numpy as np
import pytest
import shapely

from config.outlines import covered, outlines


@pytest.mark.parametrize("seed", range(5))
def test_outlines_cover_the_same_points_as_shapely_edges_and_corners_included(seed):
    rng = np.random.default_rng(seed)
    corners = rng.integers(0, 20, (40, 2))
    blocks = shapely.union_all(shapely.box(*corners.T, *(corners + rng.integers(1, 5, (40, 2))).T))
    discs = shapely.union_all(shapely.buffer(shapely.points(rng.uniform(0, 20, (30, 2))), 1.7))
    areas = [blocks, shapely.Polygon(), discs - blocks, shapely.Polygon([(0, 0), (20, 10), (4, 20)])]
    xy = np.concatenate([rng.uniform(-1, 25, (2000, 2)), np.mgrid[-1:25:0.5, -1:25:0.5].reshape(2, -1).T.copy()])
    for number, area in enumerate(areas):
        assert (covered(outlines(areas), number, xy) == shapely.intersects_xy(area, *xy.T)).all()
