// The things of a draft on the plan, and the marks of their problems.

import { drawFlight } from "../floor/flights.js";
import { colour } from "../floor/palette.js";
import { drawLabels, middle, outline, stroke } from "../floor/pen.js";
import { KINDS } from "./kinds.js";
import { distance, edges, nearestOn } from "./shapes.js";
import { same } from "./things.js";

/** @typedef {import("../floor/viewport.js").Viewport} Viewport */
/** @typedef {import("../floor/pen.js").Label} Label */
/** @typedef {import("./things.js").Thing} Thing */
/** @typedef {{thing: Thing | undefined, at: XY | null, words: string, event: number | null}} Placed a problem */

const FEW = 20; // things, which all have room for their names
const RULED = 40; // px, at least, between the lines of the background

/** Lines at round distances, for drawing without a plan. @param {CanvasRenderingContext2D} pen @param {Viewport} viewport */
export function rule(pen, viewport) {
  const step = ruling(viewport);
  const [left, top] = viewport.toFloor([0, 0]);
  const [right, bottom] = viewport.toFloor([viewport.width, viewport.height]);
  /** @param {XY[]} ends */
  const line = (...ends) => trace(pen, viewport, ends, "line", 1);
  for (let x = Math.ceil(left / step) * step; x < right; x += step) line([x, top], [x, bottom]);
  for (let y = Math.ceil(bottom / step) * step; y < top; y += step) line([left, y], [right, y]);
}

/** A round number of metres that is a few fingers wide on the screen. @param {Viewport} viewport */
function ruling({ scale }) {
  const power = 10 ** Math.floor(Math.log10(RULED / scale));
  return power * ([1, 2, 5].find((times) => times * power * scale >= RULED) ?? 10);
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} viewport */
export function scaleBar(pen, viewport) {
  const [metres, x, y] = [2 * ruling(viewport), 16, viewport.height - 10];
  const end = x + metres * viewport.scale;
  stroke(
    pen,
    [
      [x, y - 5],
      [x, y],
      [end, y],
      [end, y - 5],
    ],
    "text",
    2,
    [],
  );
  drawLabels(pen, viewport, [{ text: `${metres} m`, at: [(x + end) / 2, y - 12], ink: "text" }]);
}

/**
 * @param {CanvasRenderingContext2D} pen @param {Viewport} viewport @param {XY[]} points
 * @param {string} tone @param {number} width
 */
export function trace(pen, viewport, points, tone, width) {
  const onScreen = points.map((point) => viewport.toScreen(point));
  stroke(pen, onScreen, tone, width, []);
}

/**
 * @param {CanvasRenderingContext2D} pen @param {Viewport} viewport @param {Area} area
 * @param {string} tone @param {number} opacity
 */
export function tint(pen, viewport, area, tone, opacity) {
  pen.save();
  viewport.enterFloor(pen);
  pen.globalAlpha = opacity;
  pen.fillStyle = colour(tone);
  pen.fill(viewport.path(area), "evenodd");
  pen.restore();
}

/**
 * @param {CanvasRenderingContext2D} pen @param {Viewport} viewport
 * @param {Thing[]} things @param {Thing | null} selected @param {Placed[]} problems
 * @param {string[]} foremost the kinds that keep their names on a full plan
 */
export function paintThings(pen, viewport, things, selected, problems, foremost) {
  /** @type {Label[]} */ const labels = [];
  for (const thing of things.filter(({ area }) => area.length)) {
    const { tone, opacity, line, shape, dashes = [], mark } = KINDS[thing.kind];
    const isChosen = same(thing, selected);
    const ink = problems.some((problem) => same(thing, problem.thing)) ? "critical" : tone;
    if (line) trace(pen, viewport, thing.area[0][0], ink, isChosen ? 6 : 4);
    else {
      tint(pen, viewport, thing.area, tone, opacity);
      outline(pen, viewport, thing.area, ink, isChosen ? 3 : 1.5, dashes);
    }
    if (thing.kind === "stairs") paintTreads(pen, viewport, thing);
    const at = viewport.toScreen(middle(thing.area));
    if (shape && (things.length <= FEW || foremost.includes(thing.kind)))
      labels.push({ text: thing.name, at, ink: tone, size: 12 });
    if (mark && thing.mark) {
      const [x, y] = viewport.toScreen(thing.mark);
      stroke(pen, [at, [x, y]], tone, 1, [2, 3]);
      dot(pen, [x, y], isChosen ? 6 : 3, tone);
      if (isChosen) labels.push({ text: mark, at: [x, y + 18], ink: "muted" });
    }
  }
  const spots = problems.flatMap(({ thing, at, words }) => {
    const place = at ?? (thing?.area.length ? middle(thing.area) : null);
    return place ? [{ text: words, at: viewport.toScreen(place) }] : [];
  });
  /** @type {Label[]} */
  const marks = spots.map(({ text, at: [x, y] }) => ({
    text,
    at: [x, y - 26],
    ink: "page",
    paper: "critical",
    size: 12,
  }));
  drawLabels(pen, viewport, [...marks, ...labels]);
  for (const { at } of spots) pin(pen, at, "!", "critical", "page");
}

/** They run towards the edge that is nearest to the mark. @param {CanvasRenderingContext2D} pen @param {Viewport} viewport @param {Thing} flight */
function paintTreads(pen, viewport, { item, area: [[ring]], mark }) {
  if (ring.length !== 4 || !mark) return;
  const away = edges(ring, true).map((edge) => distance(nearestOn(mark, edge), mark));
  const corners = ring.map((_, n) => ring[(away.indexOf(Math.min(...away)) + n + 2) % 4]);
  pen.save();
  pen.setLineDash([]);
  viewport.enterFloor(pen);
  drawFlight(pen, viewport, /** @type {Flight} */ ({ ...item, corners }));
  pen.restore();
}

/** @param {CanvasRenderingContext2D} pen @param {XY} at px @param {number} radius @param {string} tone */
export function dot(pen, at, radius, tone) {
  pen.setLineDash([]);
  Object.assign(pen, { fillStyle: colour(tone), strokeStyle: colour("page"), lineWidth: 1.5 });
  pen.beginPath();
  pen.arc(...at, radius, 0, 2 * Math.PI);
  pen.fill();
  pen.stroke();
}

/** A disc with a number or a sign in it. @param {CanvasRenderingContext2D} pen @param {XY} at px @param {string} text */
function pin(pen, at, text, paper = "over-picture", ink = "pin-text") {
  dot(pen, at, 9, paper);
  Object.assign(pen, { font: "700 12px sans-serif", textAlign: "center", textBaseline: "middle" });
  pen.fillStyle = colour(ink);
  pen.fillText(text, at[0], at[1] + 1);
}

/** A cross on each very spot, with its number beside it. @param {CanvasRenderingContext2D} pen @param {Viewport} viewport @param {XY[]} points */
export function numbered(pen, viewport, points) {
  for (const [number, point] of points.entries()) {
    const [x, y] = viewport.toScreen(point);
    for (const [tone, width] of Object.entries({ "pin-text": 4, "over-picture": 2 })) {
      stroke(
        pen,
        [
          [x - 7, y],
          [x + 7, y],
        ],
        tone,
        width,
        [],
      );
      stroke(
        pen,
        [
          [x, y - 7],
          [x, y + 7],
        ],
        tone,
        width,
        [],
      );
    }
    pin(pen, [x + 14, y - 14], String(number + 1));
  }
}
