// Lines, labels and hatching, as every drawing of the floor makes them. Pens here draw in px.

import { colour } from "./palette.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */
/** @typedef {{text: string, at: XY, ink: string, paper?: string, size?: number}} Label */

const HATCH_SPACING = 11; // px

/** The whole canvas, as unseen floor. @param {CanvasRenderingContext2D} pen @param {Viewport} viewport */
export function hatch(pen, viewport) {
  pen.fillStyle = colour("unseen");
  pen.fillRect(0, 0, viewport.width, viewport.height);
  pen.strokeStyle = colour("hatch");
  pen.lineWidth = 2;
  pen.beginPath();
  for (let x = 0; x < viewport.width + viewport.height; x += HATCH_SPACING) {
    pen.moveTo(x, 0);
    pen.lineTo(x - viewport.height, viewport.height);
  }
  pen.stroke();
}

/** Each label that has room, near its place. The earlier ones win. @param {CanvasRenderingContext2D} pen @param {Viewport} viewport @param {Label[]} labels */
export function drawLabels(pen, viewport, labels) {
  /** @type {{x: number, y: number, width: number, height: number}[]} */
  const taken = [];
  const { fontFamily, fontSize } = getComputedStyle(pen.canvas);
  pen.textAlign = "center";
  pen.textBaseline = "middle";
  for (const { text, at, ink, paper, size: nominal = 11 } of labels) {
    const size = nominal * Math.max(1, parseFloat(fontSize) / 14); // they grow with the page, on a wall
    if (at[0] < 0 || at[0] > viewport.width || at[1] < -40 || at[1] > viewport.height) continue;
    const shown = text.length > 48 ? `${text.slice(0, 47)}…` : text;
    pen.font = `${nominal > 11 ? 600 : 500} ${size}px ${fontFamily}`;
    const [width, height] = [pen.measureText(shown).width + size, size * 1.7];
    const x = Math.max(width / 2, Math.min(viewport.width - width / 2, at[0]));
    const y = [0, -1, 1]
      .map((step) => Math.max(height / 2, at[1] + step * (height + 2)))
      .find((y) =>
        taken.every(
          (box) => 2 * Math.abs(box.x - x) >= box.width + width || 2 * Math.abs(box.y - y) >= box.height + height,
        ),
      );
    if (y == null) continue;
    taken.push({ x, y, width, height });
    pen.fillStyle = colour(paper ?? "label");
    pen.beginPath();
    pen.roundRect(x - width / 2, y - height / 2, width, height, 4);
    pen.fill();
    pen.fillStyle = colour(ink);
    pen.fillText(shown, x, y + 1);
  }
}

/** @param {CanvasRenderingContext2D} pen @param {XY} from @param {XY} to */
export function arrow(pen, from, to) {
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  /** @param {number} back px @param {number} turn @returns {XY} */
  const behind = (back, turn) => [to[0] - back * Math.cos(angle + turn), to[1] - back * Math.sin(angle + turn)];
  stroke(pen, [from, behind(22, 0)], "acting", 2.5, [9, 6]);
  stroke(pen, [behind(36, 0.25), behind(22, 0), behind(36, -0.25)], "acting", 3, []);
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} viewport @param {Area} area @param {string} tone @param {number} width @param {number[]} dashes */
export function outline(pen, viewport, area, tone, width, dashes) {
  for (const ring of area.flat())
    stroke(
      pen,
      [...ring, ring[0]].map((point) => viewport.toScreen(point)),
      tone,
      width,
      dashes,
    );
}

/** @param {CanvasRenderingContext2D} pen @param {XY[]} points px @param {string} tone @param {number} width @param {number[]} dashes */
export function stroke(pen, points, tone, width, dashes) {
  pen.strokeStyle = colour(tone);
  pen.lineWidth = width;
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  pen.stroke();
}

/** The middle of the box round an area's first polygon. @param {Area} area @returns {XY} */
export function middle(area) {
  const along = (/** @type {number} */ axis) => {
    const values = (area[0]?.[0] ?? []).map((point) => point[axis]);
    return (Math.min(...values) + Math.max(...values)) / 2;
  };
  return [along(0), along(1)];
}
