// Calibrating a camera: pairs of a spot in its picture and the same spot on the plan, in either order.

import { h } from "../../dom.js";
import { button, note, section, table, toned } from "../forms.js";
import { numbered, trace } from "../painting.js";
import { selecting } from "../selecting.js";
import { nearest, rounded } from "../shapes.js";
import { cornerNear } from "../snapping.js";
import { pairsOf } from "../things.js";

/** @typedef {import("../things.js").Thing} Thing */
/** @typedef {"pixel" | "floor"} Side */

const GOOD = 0.25; // m of error
const BUILT = ["walkable", "obstacles", "stairs"]; // only these show in a picture, so a pair snaps only to their corners

/** Between a pixel, counted from the top, and the picture's canvas. @param {XY} point @returns {XY} */
export const flipped = ([x, y]) => [x, -y];

export class Calibrating {
  /** The half of a pair that has been clicked. @type {{camera: number, pixel?: XY, floor?: XY, size?: XY} | null} */
  #half = null;

  /** @param {import("../editor.js").Editor} editor @param {import("../surface.js").Surface} screen */
  constructor(editor, screen) {
    this.editor = editor;
    this.screen = screen;
  }

  stop() {
    this.#half = null;
  }

  /** @param {Thing} camera @param {boolean} hasPicture */
  guide(camera, hasPicture) {
    const [pairs, fit] = [pairsOf(camera.item), this.#fit(camera)];
    if (!hasPicture && !pairs.length) return null;
    const off = (/** @type {number} */ metres) => toned(metres < GOOD ? "ok" : "warning", `${metres.toFixed(2)} m`);
    const rows = pairs.map((_, n) => [
      n + 1,
      fit && pairs.length > 4 ? off(fit.errors[n]) : "–",
      button("Remove", () => this.#remove(camera, n), { "aria-label": `Remove pair ${n + 1}` }),
    ]);
    return section(
      "Calibration",
      note(
        "Click a spot on the ground in the picture, then the same spot on the plan: a corner, the foot of a post. ",
        "Give six pairs or more, spread over all that it sees. Drag one to correct it.",
      ),
      fit &&
        (pairs.length > 4
          ? h("p", {}, "Calibrated to ", off(fit.error), `. The ${fit.step} m grid should lie flat on the ground.`)
          : h("p", { class: "caution" }, "Four pairs always fit. Add more to learn the error.")),
      table(["Pair", "Off by", "Action"], rows),
    );
  }

  /** @param {Thing} camera @returns {Tool} */
  onPlan(camera) {
    const [half, adjusting] = [this.#halfOf(camera), camera.item.covers ? selecting(this.editor) : null];
    const snap = (/** @type {XY} */ point) => this.#snap(point);
    return {
      hint: half?.pixel ? "Now click the same spot on the plan." : "The plan",
      aims: true,
      click: (point) => this.#take(camera, { floor: snap(point) }),
      grab: (point, reach) =>
        this.#grab(camera, "floor", point, reach, snap) ?? adjusting?.grab?.(point, reach) ?? null,
      paint: adjusting?.paint,
    };
  }

  /** @param {Thing} camera @param {XY} size of the picture @returns {Tool} */
  onPicture(camera, size) {
    const [{ viewport }, half] = [this.screen, this.#halfOf(camera)];
    const pixelAt = (/** @type {XY} */ point) => rounded(flipped(point), 1);
    return {
      hint: half?.floor
        ? "Now click the same spot in the picture."
        : half
          ? "The picture"
          : "Click a spot on the ground.",
      aims: true,
      click: (point) => {
        const pixel = pixelAt(point);
        if (pixel.every((value, axis) => value >= 0 && value <= size[axis])) this.#take(camera, { pixel, size });
      },
      grab: (point, reach) => this.#grab(camera, "pixel", flipped(point), reach, pixelAt),
      paint: (pen) => {
        const fit = this.#fit(camera);
        pen.save();
        pen.beginPath();
        pen.rect(...viewport.toScreen([0, 0]), size[0] * viewport.scale, size[1] * viewport.scale);
        pen.clip();
        for (const [part, width] of /** @type {const} */ ([
          ["grid", 1],
          ["walls", 2],
          ["view", 2],
        ]))
          for (const line of fit?.[part] ?? []) trace(pen, viewport, line.map(flipped), `${part}-over-picture`, width);
        pen.restore();
        numbered(pen, viewport, this.#points(camera, "pixel").map(flipped));
      },
    };
  }

  /** @param {CanvasRenderingContext2D} pen @param {Thing} camera */
  paintPlan(pen, camera) {
    numbered(pen, this.editor.sheet.viewport, this.#points(camera, "floor"));
  }

  /** @param {XY} point */
  #snap(point) {
    const { things, isSnapping, sheet } = this.editor;
    const built = things.filter(({ kind }) => isSnapping && BUILT.includes(kind));
    return cornerNear(point, sheet.reach, built) ?? rounded(point);
  }

  /** @param {Thing} camera */
  #fit({ index, item }) {
    const fit = this.editor.reviewer.fitOf(index);
    return fit?.errors.length === pairsOf(item).length ? fit : null;
  }

  /** @param {Thing} camera */
  #halfOf({ index }) {
    return this.#half?.camera === index ? this.#half : null;
  }

  /** @param {Thing} camera @param {Side} side */
  #points(camera, side) {
    const waiting = this.#halfOf(camera)?.[side];
    return [...pairsOf(camera.item).map((pair) => pair[side]), ...(waiting ? [waiting] : [])];
  }

  /** @param {Thing} camera @param {{pixel?: XY, floor?: XY, size?: XY}} clicked */
  #take(camera, clicked) {
    const { pixel, floor, size } = (this.#half = { ...this.#halfOf(camera), camera: camera.index, ...clicked });
    this.editor.refresh();
    if (!pixel || !floor) return;
    this.stop();
    this.editor.draft.change(({ cameras }) =>
      Object.assign(cameras[camera.index], {
        resolution: size,
        calibration: [...pairsOf(camera.item), { pixel, floor }],
      }),
    );
  }

  /**
   * @param {Thing} camera @param {Side} side @param {XY} point @param {number} reach @param {(point: XY) => XY} place
   * @returns {Drag | null}
   */
  #grab({ item, index }, side, point, reach, place) {
    const [number] = nearest([...pairsOf(item).entries()], ([, pair]) => pair[side], point, reach) ?? [];
    if (number == null) return null;
    const change = this.editor.draft.begin();
    return { move: (to) => change(({ cameras }) => (cameras[index].calibration[number][side] = place(to))) };
  }

  /** @param {Thing} camera @param {number} number */
  #remove({ index }, number) {
    this.editor.draft.change(({ cameras: { [index]: camera } }) => {
      camera.calibration.splice(number, 1);
      if (!camera.calibration.length) delete camera.calibration;
    });
  }
}
