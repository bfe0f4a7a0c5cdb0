// Where a point lands: on a corner, on an edge, in line with its neighbours, or on a fine grid.

import { nearest, nearestOn, rounded } from "./shapes.js";
import { edgesOf } from "./things.js";

const GRIDS = [0.1, 0.05, 0.01]; // m; the coarsest that moves a point by no more than a pixel or so is used

/** @param {XY} point @param {number} reach m @param {import("./things.js").Thing[]} things */
export function cornerNear(point, reach, things) {
  const corners = things.flatMap(({ area }) => area.flat(2));
  return nearest(corners, (place) => place, point, reach);
}

/**
 * @param {XY} point @param {number} reach m
 * @param {import("./things.js").Thing[]} things to snap to @param {XY[]} neighbours to keep level or upright with
 * @returns {XY}
 */
export function snapped(point, reach, things, neighbours) {
  const corner = cornerNear(point, reach, things);
  if (corner) return corner;
  const step = GRIDS.find((grid) => grid < reach / 3) ?? 0.001;
  const [x, y] = point.map(
    (value, axis) =>
      neighbours.find((other) => Math.abs(other[axis] - value) < reach)?.[axis] ?? Math.round(value / step) * step,
  );
  const edge = nearest(things.flatMap(edgesOf), (edge) => nearestOn(point, edge), point, reach);
  return rounded(edge ? nearestOn([x, y], edge) : [x, y]);
}
