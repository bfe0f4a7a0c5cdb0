// The part of the guide that every drawing step has: its tools, its things, and the form of the selected one.

import { h } from "../dom.js";
import { size } from "../floor/heat.js";
import { controls } from "./controls.js";
import { button, fields, note, numberField, row, section, textField } from "./forms.js";
import { KINDS } from "./kinds.js";
import { handlesOf } from "./selecting.js";
import { distance } from "./shapes.js";
import { edgesOf, put, rename, reshape, same, set } from "./things.js";

/** @typedef {import("./editor.js").Editor} Editor */
/** @typedef {import("./things.js").Thing} Thing */

const MOST_LISTED = 40;

/** @param {Editor} editor */
export function drawingGuide(editor) {
  const { selected, drawn } = editor;
  const tools = editor.step.kinds.map((kind) =>
    button(`Draw ${KINDS[kind].word.toLowerCase()}`, () => editor.draw(drawn === kind ? null : kind), {
      "aria-pressed": String(drawn === kind),
    }),
  );
  return [
    row(tools),
    drawn && note(KINDS[drawn].about),
    thingButtons(editor),
    selected && propertyForm(editor, selected),
  ];
}

/** @param {Editor} editor */
export function thingButtons(editor) {
  const things = editor.things.filter(({ kind }) => editor.step.kinds.includes(kind));
  const buttons = things.slice(0, MOST_LISTED).map((thing) =>
    button(thing.name || "No name", () => editor.reveal(thing), {
      class: `tone-${KINDS[thing.kind].tone}`,
      "aria-pressed": String(same(thing, editor.selected)),
    }),
  );
  const rest = things.length > MOST_LISTED && note(`and ${things.length - MOST_LISTED} more on the plan`);
  return things.length > 0 && h("div", { class: "row items", "data-key": "things" }, buttons, rest);
}

/** @param {Editor} editor @param {Thing} thing */
export function nameField({ draft }, thing) {
  return textField("Name", thing.name, (id) =>
    draft.change((document, { lessons }) => {
      rename(document, thing, id);
      for (const lesson of lessons) if (thing.kind === "cameras" && lesson.camera === thing.name) lesson.camera = id;
    }),
  );
}

/** @param {Editor} editor @param {Thing} thing */
function propertyForm(editor, thing) {
  const { word, about, shape, line, properties } = KINDS[thing.kind];
  const length = edgesOf(thing).reduce((sum, edge) => sum + distance(...edge), 0);
  /** @param {string} key @param {unknown} value */
  const take = (key, value) => editor.draft.change((document) => set(document, thing, key, value));
  const form = controls(editor.draft.document, thing.item, properties, take);
  return section(
    word,
    note(line ? `${length.toFixed(2)} m. ` : `${size(thing.area).toFixed(1)} m². `, about),
    shape && fields(`${thing.kind} ${thing.index}`, nameField(editor, thing), form),
    partForm(editor, thing),
    cornerFields(editor, thing),
    row(
      nextCorner(editor, thing),
      button(`Delete ${word.toLowerCase()}`, () => editor.remove(thing)),
    ),
  );
}

/** Its `device` or `sender`, which a file may give as its first property alone. @param {Editor} editor @param {Thing} thing */
export function partForm({ draft }, thing) {
  const { part } = KINDS[thing.kind];
  if (!part) return null;
  const [given, [first]] = [thing.item[part.key], part.properties];
  const settings = typeof given === "string" ? { [first.key]: given.toLowerCase() } : (given ?? {});
  /** @param {string} key @param {unknown} value */
  const take = (key, value) => {
    const next = structuredClone(settings);
    put(next, part.properties, key, value);
    draft.change((document) => set(document, thing, part.key, first.key in next ? next : undefined));
  };
  const form = controls(draft.document, settings, given ? part.properties : [first], take);
  return section(part.title, note(part.about(settings)), fields(`${thing.kind} ${thing.index}`, form));
}

/** @param {Editor} editor @param {Thing} thing */
function nextCorner(editor, thing) {
  const [corners, marked] = [handlesOf(thing, 0), editor.corner];
  const number = corners.findIndex(({ at }) => at === marked?.at);
  const next = () => editor.select(thing, corners[(number + 1) % corners.length]);
  return button(marked ? "Next corner" : "Type its corners", next, { "data-key": "corner" });
}

/** Exact figures for the marked corner. @param {Editor} editor @param {Thing} thing */
function cornerFields({ draft, corner: marked }, thing) {
  if (!marked) return null;
  const figures = ["x", "y"].map((name, axis) =>
    numberField(`Corner ${marked.corner + 1}: ${name}, metres`, marked.at[axis], (value = marked.at[axis]) => {
      const area = structuredClone(thing.area);
      area[marked.part][marked.ring][marked.corner][axis] = value;
      draft.change((document) => reshape(document, thing, area));
    }),
  );
  return fields("corner", figures);
}
