// Shapes as the venue file writes them, and the plane geometry of pointing at them.
// Any shape is held as an `Area`: a line is the one ring of one polygon.

/** @param {unknown} value WKT, or a list of [x, y] @returns {Area} empty if it is neither */
export function readShape(value) {
  if (Array.isArray(value)) return opened([[value]]);
  const [, type, body] = String(value).match(/^\s*(multipolygon|polygon|linestring)[\sZM]*(\(.*\))\s*$/is) ?? [];
  if (!type) return [];
  const json = body
    .replace(/[^(),\s][^(),]*/g, (point) => `(${point.split(/\s+/).slice(0, 2).map(Number)})`)
    .replaceAll("(", "[")
    .replaceAll(")", "]");
  try {
    const nested = JSON.parse(json);
    return opened({ multipolygon: nested, polygon: [nested] }[type.toLowerCase()] ?? [[nested]]);
  } catch {
    return [];
  }
}

/** Without the corner that repeats a ring's first. @param {any[][][]} area @returns {Area} */
function opened(area) {
  if (!area.flat(2).every((point) => Array.isArray(point) && point.length === 2)) return [];
  return area.map((rings) =>
    rings
      .map((ring) => ring.map(([x, y]) => /** @type {XY} */ ([Number(x), Number(y)])))
      .map((ring) => (ring.length > 3 && !distance(ring[0], ring[ring.length - 1]) ? ring.slice(0, -1) : ring)),
  );
}

/** A plain list where that can say it, and else WKT. @param {Area} area */
export function writeShape(area) {
  if (area.length === 1 && area[0].length === 1) return area[0][0];
  /** @param {XY[]} ring */
  const closed = (ring) => `(${[...ring, ring[0]].map((point) => point.join(" ")).join(", ")})`;
  const polygons = area.map((rings) => `(${rings.map(closed).join(", ")})`);
  return polygons.length === 1 ? `POLYGON ${polygons[0]}` : `MULTIPOLYGON (${polygons.join(", ")})`;
}

/** @param {Area} area @param {(point: XY) => XY} move @returns {Area} */
export const moved = (area, move) => area.map((rings) => rings.map((ring) => ring.map(move)));

/** To the millimetre. @param {number[]} point @returns {XY} */
export const rounded = ([x, y], digits = 3) => [Number(x.toFixed(digits)), Number(y.toFixed(digits))];

/** @param {XY} a @param {XY} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {XY} a @param {XY} b @returns {XY} */
export const halfway = (a, b) => [(a[0] + b[0]) / 2, (a[1] + b[1]) / 2];

/** @param {XY} a @param {XY} b opposite corners @returns {XY[]} */
export const rectangle = (a, b) => [a, [b[0], a[1]], b, [a[0], b[1]]];

/** @param {XY[]} ring @param {boolean} closed @returns {[XY, XY][]} */
export const edges = (ring, closed) =>
  ring.slice(0, closed ? undefined : -1).map((point, i) => [point, ring[(i + 1) % ring.length]]);

/** @param {XY} point @param {[XY, XY]} edge @returns {XY} */
export function nearestOn(point, [a, b]) {
  const [dx, dy] = [b[0] - a[0], b[1] - a[1]];
  const along = ((point[0] - a[0]) * dx + (point[1] - a[1]) * dy) / (dx * dx + dy * dy || 1);
  const share = Math.max(0, Math.min(1, along));
  return [a[0] + share * dx, a[1] + share * dy];
}

/**
 * The item whose place is nearest, if any is within reach.
 * @template T @param {T[]} items @param {(item: T) => XY} place @param {XY} point @param {number} reach
 */
export function nearest(items, place, point, reach) {
  /** @type {T | undefined} */ let best;
  for (const item of items) {
    const away = distance(place(item), point);
    if (away < reach) [best, reach] = [item, away];
  }
  return best;
}

/** @param {Area} area @param {XY} point */
export function contains(area, [x, y]) {
  const crossed = area
    .flat()
    .flatMap((ring) => edges(ring, true))
    .filter(([a, b]) => a[1] > y !== b[1] > y && x < a[0] + ((y - a[1]) * (b[0] - a[0])) / (b[1] - a[1]));
  return crossed.length % 2 === 1;
}

/** @param {XY[]} points @returns {Bounds} */
export function boundsOf(points) {
  let [left, bottom, right, top] = [Infinity, Infinity, -Infinity, -Infinity];
  for (const [x, y] of points)
    [left, bottom, right, top] = [Math.min(left, x), Math.min(bottom, y), Math.max(right, x), Math.max(top, y)];
  return [left, bottom, right, top];
}

/** The convex outline round some points (Andrew's monotone chain). @param {XY[]} points */
export function hull(points) {
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  /** @param {XY[]} run */
  const chain = (run) => {
    /** @type {XY[]} */ const kept = [];
    for (const [x, y] of run) {
      while (kept.length > 1) {
        const [a, b] = kept.slice(-2);
        if ((b[0] - a[0]) * (y - a[1]) > (b[1] - a[1]) * (x - a[0])) break;
        kept.pop();
      }
      kept.push([x, y]);
    }
    return kept.slice(0, -1);
  };
  return [...chain(sorted), ...chain(sorted.toReversed())];
}
