// Which part of the floor is on the screen, and panning and zooming it.

import { theme } from "../theme.js";

const MARGIN = 28; // px round the whole floor
const CLOSEST = 120; // px per metre

export class Viewport {
  width = 1;
  height = 1;
  /** @type {XY} */ middle = [0, 0];
  /** @type {XY} */ size = [1, 1];
  #zoom = 1;
  /** @type {XY} m from the floor's middle */ #pan = [0, 0];

  /** @param {Venue["bounds"]} bounds */
  constructor(bounds) {
    this.frame(bounds);
  }

  /** Show the whole of these bounds, and no more. @param {Venue["bounds"]} bounds */
  frame([left, bottom, right, top]) {
    this.middle = [(left + right) / 2, (bottom + top) / 2];
    this.size = [right - left, top - bottom];
    this.fit();
  }

  /** px per metre */
  get scale() {
    const fitted = Math.min((this.width - 2 * MARGIN) / this.size[0], (this.height - 2 * MARGIN) / this.size[1]);
    return Math.max(fitted, 1e-3) * this.#zoom;
  }

  /** Changes whenever the picture must be drawn anew. */
  get key() {
    return [this.width, this.height, this.#zoom, this.#pan, devicePixelRatio, theme()].join();
  }

  /** Metres from the floor's middle. A canvas computes in single precision, too coarse for survey coordinates. @param {XY} point @returns {XY} */
  local([x, y]) {
    return [x - this.middle[0], y - this.middle[1]];
  }

  /** @param {XY} point @returns {XY} */
  toScreen(point) {
    const [x, y] = this.local(point);
    const { scale } = this;
    return [this.width / 2 + (x - this.#pan[0]) * scale, this.height / 2 - (y - this.#pan[1]) * scale];
  }

  /** @param {XY} px @returns {XY} */
  toFloor([x, y]) {
    const [left, top] = this.toScreen(this.middle);
    return [this.middle[0] + (x - left) / this.scale, this.middle[1] - (y - top) / this.scale];
  }

  /** Size and wipe a canvas, to be drawn on in px. @param {HTMLCanvasElement} canvas */
  begin(canvas) {
    const [width, height] = [this.width, this.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    return pen;
  }

  /** From here on, `pen` draws in local metres. @param {CanvasRenderingContext2D} pen */
  enterFloor(pen) {
    pen.translate(...this.toScreen(this.middle));
    pen.scale(this.scale, -this.scale);
  }

  /** An area's outline, in local metres. Fill it "evenodd". @param {Area} area */
  path(area) {
    const path = new Path2D();
    for (const ring of area.flat()) {
      ring.forEach((point, i) => (i ? path.lineTo(...this.local(point)) : path.moveTo(...this.local(point))));
      path.closePath();
    }
    return path;
  }

  /** @param {number} right px @param {number} down px */
  drag(right, down) {
    const within = (/** @type {number} */ value, /** @type {number} */ side) =>
      Math.max(-side / 2, Math.min(side / 2, value));
    this.#pan = [
      within(this.#pan[0] - right / this.scale, this.size[0]),
      within(this.#pan[1] + down / this.scale, this.size[1]),
    ];
  }

  /** @param {number} factor @param {XY} about the px that stays put */
  zoomBy(factor, [x, y] = [this.width / 2, this.height / 2]) {
    const before = this.scale;
    this.#zoom = Math.max(1, this.#zoom * Math.min(factor, Math.max(1, CLOSEST / before)));
    const grown = this.scale / before - 1;
    this.drag((this.width / 2 - x) * grown, (this.height / 2 - y) * grown);
    if (this.#zoom === 1) this.fit();
  }

  fit() {
    this.#zoom = 1;
    this.#pan = [0, 0];
  }
}
