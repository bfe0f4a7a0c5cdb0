// A canvas that pans and zooms, and hands clicks and drags to a tool.

import { h } from "../dom.js";
import { steer, ZOOM_STEP } from "../floor/steering.js";
import { Viewport } from "../floor/viewport.js";
import { distance } from "./shapes.js";

const REACH = 9; // px round the pointer
const SLIP = 4; // px that a pointer may move during a click

export class Surface {
  viewport = new Viewport([0, 0, 1, 1]);
  /** @type {XY | null} */ #pointer = null;
  /** @type {{from: XY, drag: Drag | null, moved: boolean} | null} */ #press = null;
  #due = 0;
  /** Whether Alt is held, for a point that does not snap. */
  isFree = false;

  /** @param {HTMLElement} canvas @param {() => Tool} tool @param {(pen: CanvasRenderingContext2D) => void} paint */
  constructor(canvas, tool, paint) {
    this.canvas = /** @type {HTMLCanvasElement} */ (canvas);
    this.tool = tool;
    this.paint = paint;
    const taken = () => this.#press != null && (this.#press.drag != null || !this.#press.moved);
    steer(this.canvas, this.viewport, () => this.redraw(), taken);
    canvas.addEventListener("pointerdown", (event) => this.#down(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#up(event));
    canvas.onpointercancel = canvas.onpointerleave = () => {
      this.#press = this.#pointer = null;
      this.redraw();
    };
    canvas.ondblclick = () => this.tool().finish?.();
    canvas.oncontextmenu = (event) => event.preventDefault(); // the right button pans, whatever the tool
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  /** In the canvas's own units. */
  get reach() {
    return REACH / this.viewport.scale;
  }

  redraw() {
    this.#due ||= requestAnimationFrame(() => {
      this.#due = 0;
      if (!this.#measure()) return;
      const [pen, tool] = [this.viewport.begin(this.canvas), this.tool()];
      pen.lineJoin = "round";
      this.paint(pen);
      tool.paint?.(pen, this.#pointer && this.viewport.toFloor(this.#pointer));
      this.canvas.classList.toggle("aiming", Boolean(tool.aims));
    });
  }

  /** @param {string} what @param {() => void} fit */
  zoomButtons(what, fit = () => this.viewport.fit()) {
    /** @param {string} text @param {string} label @param {() => void} change */
    const button = (text, label, change) =>
      h("button", { "aria-label": `${label} ${what}`, onclick: () => (change(), this.redraw()) }, text);
    return [
      button("−", "Zoom out of", () => this.viewport.zoomBy(1 / ZOOM_STEP)),
      button("+", "Zoom into", () => this.viewport.zoomBy(ZOOM_STEP)),
      button("Fit", "Fit", fit),
    ];
  }

  /** @param {CanvasRenderingContext2D} pen @param {HTMLImageElement} picture @param {Bounds} bounds */
  lay(pen, picture, [left, bottom, right, top]) {
    const { scale } = this.viewport;
    pen.imageSmoothingQuality = "medium";
    pen.drawImage(picture, ...this.viewport.toScreen([left, top]), (right - left) * scale, (top - bottom) * scale);
  }

  /** Whether the canvas is on the screen. */
  #measure() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    if (width && height) Object.assign(this.viewport, { width, height });
    return width > 0 && height > 0;
  }

  /** @param {PointerEvent} event @returns {XY} px */
  #track(event) {
    this.isFree = event.altKey;
    this.#measure();
    this.redraw();
    const { left, top } = this.canvas.getBoundingClientRect();
    return (this.#pointer = [event.clientX - left, event.clientY - top]);
  }

  /** @param {PointerEvent} event */
  #down(event) {
    this.canvas.focus({ preventScroll: true }); // so that a field that was being typed in takes effect first
    const from = this.#track(event);
    const isPlain = event.isPrimary && event.button === 0;
    const drag = (isPlain && this.tool().grab?.(this.viewport.toFloor(from), this.reach)) || null;
    this.#press = isPlain ? { from, drag, moved: false } : null;
  }

  /** @param {PointerEvent} event */
  #move(event) {
    const [at, press] = [this.#track(event), this.#press];
    if (press && (press.moved ||= distance(at, press.from) > SLIP)) press.drag?.move(this.viewport.toFloor(at));
  }

  /** @param {PointerEvent} event */
  #up(event) {
    const [point, press] = [this.viewport.toFloor(this.#track(event)), this.#press];
    this.#press = null;
    if (press?.moved) press.drag?.drop?.(point);
    else if (press) this.tool().click?.(point, this.reach);
  }
}

/** A picture that is ready to be drawn. @param {string} address */
export async function loadPicture(address) {
  const picture = h("img", { src: address });
  await picture.decode();
  return picture;
}
