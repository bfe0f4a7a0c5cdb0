// The editor's page: for admins, once they are signed in.

import { pause, Refusal } from "../api.js";
import { byId } from "../dom.js";
import { Editor } from "./editor.js";
import { currentSource } from "./saving.js";
import { removeCorner } from "./selecting.js";

const RETRY = 3000; // ms

/** @returns {Promise<Source>} */
async function admitted() {
  for (;;) {
    try {
      return await currentSource();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.status === 401) location.replace("/");
      byId("obstacle").textContent = `The venue editor cannot open: ${error.message}`;
      await (error.status === 0 || error.status >= 500 ? pause(RETRY) : new Promise(() => {}));
    }
  }
}

/** @param {Editor} editor @param {KeyboardEvent} event */
function press(editor, event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (document.querySelector("dialog[open]") || target.matches("select, input:not([type=checkbox], [type=file])")) return;
  const { draft, selected } = editor;
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey) {
    if (key === "z" && !event.shiftKey) draft.undo();
    else if (key === "z" || key === "y") draft.redo();
    else return;
  } else if (key === "escape") {
    editor.step.stop?.();
    if (editor.drawn) editor.draw(null);
    else editor.refresh();
  } else if (key === "enter" && target === editor.sheet.canvas) editor.tool.finish?.();
  else if ((key === "delete" || key === "backspace") && draft.work.sketch) {
    const { kind, points } = draft.work.sketch;
    if (points.length === 1) editor.draw(kind);
    else draft.change((_, work) => work.sketch?.points.pop());
  } else if ((key === "delete" || key === "backspace") && selected) {
    if (!removeCorner(editor) && selected.kind !== "cameras") editor.remove(selected);
  } else return;
  event.preventDefault();
}

const editor = new Editor(await admitted());
byId("waiting").hidden = true;
byId("editor").hidden = false;
onhashchange = () => editor.turnTo(location.hash.slice(1));
onkeydown = (event) => press(editor, event);
onbeforeunload = (event) => {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur(); // what is being typed counts
  if (!editor.draft.isKept && !editor.draft.isSaved) event.preventDefault();
};
editor.turnTo(location.hash.slice(1));
