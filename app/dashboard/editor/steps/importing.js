// Importing a CAD drawing. The form stays open, so that other roles can be tried for its layers.

import { Refusal } from "../../api.js";
import { ask, field } from "../../dialog.js";
import { h } from "../../dom.js";
import { capital } from "../../words.js";
import { note } from "../forms.js";
import { upload } from "../uploading.js";

const UNITS = {
  "": "As the drawing says",
  mm: "Millimetres",
  cm: "Centimetres",
  m: "Metres",
  in: "Inches",
  ft: "Feet",
};
const ROLES = ["walls", "exits", "entrances", "attractions", "zones", "gates"];

/** @param {import("../editor.js").Editor} editor @param {File} file */
export function importDrawing(editor, file) {
  const change = editor.draft.begin();
  const unit = h(
    "select",
    {},
    Object.entries(UNITS).map(([value, words]) => h("option", { value }, words)),
  );
  const gap = h("input", { type: "number", min: 0, max: 1, step: "any", value: 0.05, required: true });
  const [layers, outcome] = [h("div", { class: "layers" }), h("p", { role: "status" })];
  ask({
    title: `Import ${file.name}`,
    body: [
      editor.things.length > 0 && note("It replaces the floor, and each list that the drawing has a layer for."),
      field("Unit", unit),
      field("Gap that lines may leave, in metres", gap),
      layers,
      outcome,
    ],
    confirm: "Import",
    stays: true,
    async submit() {
      outcome.textContent = "";
      const roles = [...layers.querySelectorAll("select")].map(({ value, name }) => [value, name]);
      const options = [["unit", unit.value], ["gap", gap.value], ...roles].filter((pair) => pair.every(Boolean));
      const drawing = await upload("drawings", file, options);
      layers.replaceChildren(...drawing.layers.map(roleField));
      if (drawing.problem) throw new Refusal(422, drawing.problem);
      change((document) => Object.assign(document, drawing.keys));
      editor.fit();
      outcome.textContent = "Imported. If a layer has the wrong role, change it and import again.";
    },
  });
}

/** @param {{name: string, lines: number, role: string | null}} layer */
function roleField({ name, lines, role }) {
  const options = ROLES.map((value) => h("option", { value, selected: value === role }, capital(value)));
  return field(`${name} (${lines})`, h("select", { name }, h("option", { value: "" }, "Left out"), options));
}
