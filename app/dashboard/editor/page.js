// The page round the plan: the steps, the guide, the problems and the bars.

import { byId, h, show } from "../dom.js";
import { switchTheme } from "../theme.js";
import { button, note } from "./forms.js";
import { discard, save } from "./saving.js";

/** @typedef {import("./editor.js").Editor} Editor */

/** @param {Editor} editor */
export function showPage(editor) {
  const { step, steps, sheet } = editor;
  const next = steps[steps.indexOf(step) + 1];
  const isLocked = editor.draft.work.unscaled != null;
  show(
    byId("steps"),
    steps.map((each, number) => stepLink(each, number, each === step)),
  );
  show(byId("actions"), actions(editor));
  show(
    byId("guide"),
    h("div", { "data-key": step.id, tabindex: 0 }, h("h2", {}, step.title), ...step.guide()),
    next &&
      h(
        "footer",
        {},
        button(`Next: ${next.name}`, () => editor.turnTo(next.id), {
          class: step.done() && "primary",
          disabled: isLocked,
          "data-key": "next",
        }),
      ),
  );
  show(byId("problems"), problems(editor));
  show(
    byId("plan-bar"),
    h("p", {}, editor.tool.hint),
    button("Snap", () => ((editor.snaps = !editor.snaps), editor.refresh()), {
      "aria-pressed": String(editor.snaps),
      title: "Hold Alt to place one point freely",
    }),
    sheet.zoomButtons("the plan", () => editor.fit()),
  );
  show(byId("plan-foot"), h("div", { role: "status" }, status(editor)), step.foot?.() ?? []);
}

/** @param {Step} step @param {number} number @param {boolean} isOpen */
function stepLink(step, number, isOpen) {
  const isDone = step.done();
  const badge = h("b", { role: "img", "aria-label": isDone ? "Done:" : `${number + 1}.` }, isDone ? "✓" : number + 1);
  return h("a", { href: `#${step.id}`, class: isDone && "done", "aria-current": isOpen && "step" }, badge, step.name);
}

/** @param {Editor} editor */
function actions(editor) {
  const { draft } = editor;
  return [
    button("Undo", () => draft.undo(), { disabled: !draft.canUndo, title: "Ctrl+Z" }),
    button("Redo", () => draft.redo(), { disabled: !draft.canRedo, title: "Ctrl+Shift+Z" }),
    button("Dark or light", () => (switchTheme(), editor.refresh())),
    draft.version && h("a", { class: "button", href: "/" }, "Control room"),
    button(draft.isInForce ? "Saved" : "Save", () => save(editor), {
      class: !draft.isSaved && "primary",
      disabled: draft.isSaved && !draft.isAhead,
      "data-key": "save",
    }),
  ];
}

/** @param {Editor} editor */
function status(editor) {
  const { draft, tasks } = editor;
  if (tasks.length) return h("b", { class: "toned acting" }, `${tasks.at(-1)}…`);
  if (!draft.isKept) return h("b", { class: "toned warning" }, "This browser has no room for a copy: save soon.");
  if (draft.isSaved) return draft.isAhead && "The venue file was changed by hand. Save to put that in force.";
  return [
    draft.isRestored ? "Your unsaved work from before is back. " : "Not saved yet, but kept in this browser. ",
    button("Discard", () => discard(editor)),
  ];
}

/** @param {Editor} editor */
function problems(editor) {
  const { reviewer, draft, problems } = editor;
  const rows = problems.map(({ thing, at, words, event }) => {
    const open = thing ? () => editor.reveal(thing, at) : event != null && (() => editor.timetable.open(event));
    return h("li", {}, open ? button(words, open) : h("p", {}, words));
  });
  const verdict = !draft.document.walkable
    ? "They show here, and on the plan, once the floor is drawn."
    : reviewer.isSound
      ? "None."
      : "Checking…";
  return [
    h("h2", {}, "Problems", h("small", {}, rows.length || "")),
    reviewer.refusal && h("p", { class: "problem" }, `Not checked. ${reviewer.refusal}`),
    rows.length ? h("ul", { tabindex: 0 }, rows) : !reviewer.refusal && note(verdict),
  ];
}
