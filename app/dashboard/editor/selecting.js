// The tool that selects what is on the plan, and adjusts it.

import { KINDS } from "./kinds.js";
import { dot } from "./painting.js";
import { contains, distance, edges, halfway, nearest, rounded } from "./shapes.js";
import { reshape, same, thingsAt, transform } from "./things.js";

/** @typedef {import("./editor.js").Editor} Editor */
/** @typedef {import("./things.js").Thing} Thing */
/** @typedef {import("./things.js").Corner & {at: XY, isNew: boolean}} Handle */

const SHORTEST_SPLIT = 40; // px, of an edge that shows a handle for a new corner

/** Only what is selected can be moved, so that a stray drag pans. @param {Editor} editor @returns {Tool} */
export function selecting(editor) {
  const { draft, selected: thing } = editor;
  const { viewport } = editor.sheet;
  const handles = thing ? handlesOf(thing, viewport.scale) : [];
  /** @param {XY} point @param {number} reach */
  const handleAt = (point, reach) => nearest(handles, ({ at }) => at, point, reach);
  return {
    hint: thing?.area.length
      ? "Drag a corner, or a small dot for a new corner. Delete removes the marked corner, or else all of it."
      : "Click something to change it. Drag to pan, and scroll to zoom.",

    click(point, reach) {
      const handle = handleAt(point, reach);
      if (handle && !handle.isNew) return editor.select(thing, handle);
      const here = thingsAt(editor.shownThings, point, reach);
      const isOwn = (/** @type {Thing} */ { kind }) => Number(editor.step.kinds.includes(kind) && kind !== "walkable");
      here.sort((a, b) => isOwn(b) - isOwn(a));
      // A second click on a thing goes to what lies under it. The floor lies under all, and stays in its own step.
      const choices = here.filter(({ kind }) => kind !== "walkable" || editor.step.kinds.includes(kind));
      editor.select(choices[(choices.findIndex((other) => same(other, thing)) + 1) % choices.length] ?? null);
    },

    grab(from, reach) {
      if (!thing) return null;
      const [handle, { mark, line }] = [handleAt(from, reach), KINDS[thing.kind]];
      if (mark && thing.mark && distance(thing.mark, from) < reach) {
        const change = draft.begin();
        return { move: (to) => change((document) => (document[thing.kind][thing.index][mark] = rounded(to))) };
      }
      if (handle) return movingCorner(editor, thing, handle);
      const isOn = line ? thingsAt([thing], from, reach).length : contains(thing.area, from);
      return isOn && thing.kind !== "walkable" && thing.kind !== "cameras" ? movingAll(editor, thing, from) : null;
    },

    paint(pen) {
      for (const { at, isNew } of handles) dot(pen, viewport.toScreen(at), isNew ? 3.5 : 5.5, isNew ? "muted" : "text");
      if (editor.corner) dot(pen, viewport.toScreen(editor.corner.at), 7, "acting");
    },
  };
}

/** A thing's corners, and the middles of its longer edges. @param {Thing} thing @param {number} scale @returns {Handle[]} */
export function handlesOf({ kind, area }, scale) {
  return area.flatMap((rings, part) =>
    rings.flatMap((points, ring) => [
      ...points.map((at, corner) => ({ part, ring, corner, at, isNew: false })),
      ...edges(points, !KINDS[kind].line).flatMap((edge, corner) =>
        kind === "stairs" || distance(...edge) * scale < SHORTEST_SPLIT
          ? []
          : [{ part, ring, corner: corner + 1, at: halfway(...edge), isNew: true }],
      ),
    ]),
  );
}

/** @param {Editor} editor @param {Thing} thing @param {Handle} handle @returns {Drag} */
function movingCorner(editor, thing, handle) {
  const { part, ring, corner, isNew } = handle;
  const [change, points] = [editor.draft.begin(), thing.area[part][ring]];
  const neighbours = [corner - 1, isNew ? corner : corner + 1].map((n) => points[(n + points.length) % points.length]);
  return {
    move(to) {
      const area = structuredClone(thing.area);
      area[part][ring].splice(corner, isNew ? 0 : 1, editor.snap(to, neighbours, thing));
      change((document) => reshape(document, thing, area));
      editor.select(thing, handle);
    },
  };
}

/** It snaps by the corner that is nearest to the pointer. @param {Editor} editor @param {Thing} thing @param {XY} from @returns {Drag} */
function movingAll(editor, thing, from) {
  const [change, held] = [editor.draft.begin(), nearest(thing.area.flat(2), (at) => at, from, Infinity) ?? from];
  return {
    move(to) {
      const [x, y] = editor.snap([held[0] + to[0] - from[0], held[1] + to[1] - from[1]], [held], thing);
      change((document) => transform(document, thing, (point) => [point[0] + x - held[0], point[1] + y - held[1]]));
    },
  };
}

/** Remove the marked corner, or a ring that cannot do without it. @param {Editor} editor @returns {boolean} whether any of the thing is left */
export function removeCorner(editor) {
  const { selected: thing, corner: marked } = editor;
  if (!thing || !marked) return false;
  const area = structuredClone(thing.area);
  const points = area[marked.part][marked.ring];
  if (points.length > (KINDS[thing.kind].line ? 2 : 3)) points.splice(marked.corner, 1);
  else if (marked.ring) area[marked.part].splice(marked.ring, 1);
  else area.splice(marked.part, 1);
  if (area.length) editor.draft.change((document) => reshape(document, thing, area));
  editor.select(thing);
  return area.length > 0;
}
