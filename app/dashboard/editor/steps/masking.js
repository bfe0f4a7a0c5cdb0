// A camera's masks: the parts of its picture that are not looked at.

import { drawLabels, middle } from "../../floor/pen.js";
import { button, note, row, section } from "../forms.js";
import { tint, trace } from "../painting.js";
import { moved, readShape, rectangle, rounded } from "../shapes.js";
import { set } from "../things.js";
import { flipped } from "./calibrating.js";

/** @typedef {import("../things.js").Thing} Thing */

/** @param {Thing} camera @returns {unknown[]} */
const masksOf = ({ item }) => item.masks ?? [];

export class Masking {
  isDrawing = false;
  /** Where the drag that is going on began. @type {XY | null} */
  #anchor = null;

  /** @param {import("../editor.js").Editor} editor @param {import("../surface.js").Surface} screen */
  constructor(editor, screen) {
    this.editor = editor;
    this.screen = screen;
  }

  stop() {
    [this.isDrawing, this.#anchor] = [false, null];
  }

  /** @param {Thing} camera @param {boolean} hasPicture */
  guide(camera, hasPicture) {
    const masks = masksOf(camera);
    if (!hasPicture && !masks.length) return null;
    const toggle = () => ((this.isDrawing = !this.isDrawing), this.editor.refresh());
    const removals = masks.map((_, n) =>
      button(`Remove mask ${n + 1}`, () => {
        const rest = masks.toSpliced(n, 1);
        this.editor.draft.change((document) => set(document, camera, "masks", rest.length ? rest : undefined));
      }),
    );
    return section(
      "Masks",
      note(
        "Mask a printed clock, a screen or a tree. Nobody is seen there, so leave masked floor out of what it sees.",
      ),
      row(hasPicture && button("Draw a mask", toggle, { "aria-pressed": String(this.isDrawing) }), removals),
    );
  }

  /** @param {Thing} camera @param {XY} size of the picture @returns {Tool} */
  tool(camera, size) {
    /** @param {XY} point */
    const pixelAt = (point) =>
      rounded(
        flipped(point).map((value, axis) => Math.max(0, Math.min(size[axis], value))),
        0,
      );
    return {
      hint: "Drag a rectangle over what is not to be looked at.",
      aims: true,
      grab: (from) => ({
        move: () => (this.#anchor = from),
        drop: (to) => {
          const [a, b] = [pixelAt(from), pixelAt(to)];
          this.#anchor = null;
          if (a[0] === b[0] || a[1] === b[1]) return;
          this.stop();
          this.editor.draft.change(({ cameras }) =>
            Object.assign(cameras[camera.index], { resolution: size, masks: [...masksOf(camera), rectangle(a, b)] }),
          );
        },
      }),
      paint: (pen, pointer) => {
        const from = this.#anchor;
        if (from && pointer) trace(pen, this.screen.viewport, [...rectangle(from, pointer), from], "over-picture", 2);
      },
    };
  }

  /** @param {CanvasRenderingContext2D} pen @param {Thing} camera */
  paint(pen, camera) {
    const { viewport } = this.screen;
    const areas = masksOf(camera).map((mask) => moved(readShape(mask), flipped));
    for (const area of areas) tint(pen, viewport, area, "pin-text", 0.75);
    const labels = areas.flatMap((area, n) =>
      area.length ? [{ text: `mask ${n + 1}`, at: viewport.toScreen(middle(area)), ink: "text", size: 12 }] : [],
    );
    drawLabels(pen, viewport, labels);
  }
}
