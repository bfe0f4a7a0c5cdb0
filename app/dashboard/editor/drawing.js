// The tool that draws something new: a rectangle by a drag, or any shape corner by corner.

import { request, route } from "../api.js";
import { drawLabels } from "../floor/pen.js";
import { KINDS } from "./kinds.js";
import { dot, trace } from "./painting.js";
import { distance, readShape, rectangle } from "./shapes.js";
import { add, reshape } from "./things.js";

/** @typedef {import("./editor.js").Editor} Editor */

/** Where the drag that is going on began. @type {XY | null} */
let anchor = null;

/** @param {Editor} editor @param {string} kind @returns {Tool} */
export function drawing(editor, kind) {
  const { draft } = editor;
  const { viewport } = editor.sheet;
  const { word, line, tone } = KINDS[kind];
  const points = draft.work.sketch?.points ?? [];
  const index = draft.work.sketch?.index ?? editor.selected?.index ?? 0; // of the camera whose view this is
  const most = line ? 2 : kind === "stairs" ? 4 : Infinity;
  const snap = (/** @type {XY} */ point) =>
    editor.snap(point, anchor ? (line ? [anchor] : []) : [...points.slice(-1), ...points.slice(0, 1)]);
  const spanned = (/** @type {XY} */ a, /** @type {XY} */ b) => (line ? [a, b] : rectangle(a, b));
  const finish = () => points.length > 2 && place(editor, { kind, index }, points);
  const next = points.length
    ? "click the next corner. Click the first again, or press Enter, to finish."
    : "drag a rectangle, or click corner by corner. The right button pans.";
  return {
    hint: `${word}: ${line ? `click ${points.length ? "its other" : "one"} end.` : next}`,
    aims: true,
    finish,

    click(point, reach) {
      if (points.length > 2 && distance(point, points[0]) < reach) return finish();
      const corner = snap(point);
      if (points.some((other) => distance(other, corner) < reach / 3)) return;
      if (points.length + 1 === most) place(editor, { kind, index }, [...points, corner]);
      else draft.change((_, work) => (work.sketch = { kind, index, points: [...points, corner] }));
    },

    grab(point, reach) {
      anchor = null;
      if (points.length) return null;
      const from = snap(point);
      return {
        move: () => (anchor = from),
        drop(point) {
          const to = snap(point);
          anchor = null;
          const isSolid = line ? distance(from, to) > reach : from[0] !== to[0] && from[1] !== to[1];
          if (isSolid) place(editor, { kind, index }, spanned(from, to));
        },
      };
    },

    paint(pen, pointer) {
      const at = pointer && snap(pointer);
      const path = anchor && at ? [...spanned(anchor, at), anchor] : at ? [...points, at] : points;
      trace(pen, viewport, path, tone, 2.5);
      for (const point of path) dot(pen, viewport.toScreen(point), 4.5, tone);
      if (!at || path.length < 2) return;
      const sides = anchor && !line ? [path.slice(0, 2), path.slice(1, 3)] : [path.slice(-2)];
      const [x, y] = viewport.toScreen(at);
      const text = `${sides.map(([a, b]) => distance(a, b).toFixed(2)).join(" × ")} m`;
      drawLabels(pen, viewport, [{ text, at: [x, y - 24], ink: "text", size: 13 }]);
    },
  };
}

/** @param {Editor} editor @param {import("./things.js").Ref} ref @param {XY[]} points */
async function place(editor, ref, points) {
  const [{ draft }, { kind }] = [editor, ref];
  /** @type {Area} */ let area = [[points]];
  if (kind === "walkable" && draft.document.walkable) {
    const shapes = [draft.document.walkable, points];
    const joined = await editor.during(
      "Joining it to the floor",
      request("POST", route("editor", "union"), { shapes }),
    );
    if (!joined) return;
    area = readShape(joined.shape);
  }
  draft.change((document, work) => {
    work.sketch = null;
    if (kind === "walkable" || kind === "cameras") reshape(document, ref, area);
    else ref = add(document, kind, points);
  });
  if (!editor.step.kinds.includes(kind)) return;
  if (kind === "obstacles")
    editor.draw(kind); // they come many at a time, and have nothing to be set
  else editor.select(ref);
}
