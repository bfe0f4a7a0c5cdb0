// The step that shows what the cameras miss, and what two of them see.

import { h } from "../../dom.js";
import { hatch } from "../../floor/pen.js";
import { count } from "../../words.js";
import { note, table, toned } from "../forms.js";
import { tint } from "../painting.js";
import { readShape } from "../shapes.js";
import { itemsOf } from "../things.js";

const WELL_SEEN = 0.9; // of a zone

const percent = (/** @type {number} */ share) => `${Math.round(100 * share)}%`;

/** @param {import("../editor.js").Editor} editor @returns {Step} */
export function coverageStep(editor) {
  let isVisited = false;
  return {
    id: "coverage",
    name: "Coverage",
    title: "Check what the cameras see",
    kinds: [],
    done: () => isVisited && itemsOf(editor.draft.document, "cameras").length > 0,
    enter: () => (isVisited = true),

    guide() {
      const coverage = editor.reviewer.review?.coverage;
      if (!coverage) return [note("This needs a floor that has no problems.")];
      const { area, blind, overlap, zones } = coverage;
      return [
        note(
          "No camera sees the hatched floor, so a crush there is not measured. Every zone should be seen whole. ",
          "Where views meet, an overlap of about 2 m lets a person be followed from one to the next.",
        ),
        table(
          ["Floor", "m²", "Share"],
          Object.entries({ Seen: area - blind.area, "Seen twice or more": overlap.area, Blind: blind.area }).map(
            ([name, part]) => [name, count(part), percent(part / area)],
          ),
        ),
        table(
          ["Zone", "Seen"],
          zones.map(({ id, seen }) => [id, toned(seen < WELL_SEEN ? "warning" : "ok", percent(seen))]),
        ),
      ];
    },

    underlay(pen) {
      const [coverage, { viewport }] = [editor.reviewer.review?.coverage, editor.sheet];
      if (!coverage) return;
      tint(pen, viewport, readShape(coverage.overlap.shape), "acting", 0.45);
      pen.save();
      const inPixels = pen.getTransform();
      viewport.enterFloor(pen);
      pen.clip(viewport.path(readShape(coverage.blind.shape)), "evenodd");
      pen.setTransform(inPixels);
      hatch(pen, viewport);
      pen.restore();
    },

    foot: () => [
      h(
        "div",
        { class: "legend" },
        h("div", { class: "hatched" }, "blind spot"),
        h("div", { class: "overlap" }, "overlap"),
      ),
    ],
  };
}
