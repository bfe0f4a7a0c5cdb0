// The three steps in which the venue is drawn.

import { note } from "../forms.js";
import { drawingGuide } from "../properties.js";
import { itemsOf } from "../things.js";

const STEPS = [
  {
    id: "floor",
    name: "Floor",
    title: "Trace the floor",
    about:
      "Draw round all that people can walk on, along the inside of the outer walls. Then draw what is in their way. " +
      "A doorway is just a gap between obstacles.",
    kinds: ["walkable", "obstacles", "stairs"],
    needs: ["walkable"],
  },
  {
    id: "places",
    name: "Ways",
    title: "Mark where people come and go",
    about:
      "The forecast walks people from the entrances to the attractions and exits. It needs at least one of those two.",
    kinds: ["exits", "entrances", "attractions"],
    needs: ["exits", "attractions"],
  },
  {
    id: "controls",
    name: "Zones and gates",
    title: "Name the risky places, and what can relieve them",
    about:
      "Draw a zone wherever a crush could form: before doors, at stairs, at a stage. " +
      "Gates and signs are what the server can command.",
    kinds: ["zones", "gates", "signs"],
    needs: ["zones"],
  },
];

/** @param {import("../editor.js").Editor} editor @returns {Step[]} */
export function layoutSteps(editor) {
  return STEPS.map(({ about, needs, ...step }) => {
    const isBegun = () => needs.some((kind) => itemsOf(editor.draft.document, kind).length);
    return {
      ...step,
      done: () => isBegun() && !editor.problems.some(({ thing }) => step.kinds.includes(thing?.kind ?? "")),
      guide: () => [note(about), ...drawingGuide(editor)],
      enter() {
        if (!isBegun() && !editor.drawn) editor.draw(needs[0]);
      },
    };
  });
}
