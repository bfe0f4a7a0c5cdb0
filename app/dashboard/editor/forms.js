// The controls of the guide. Each shows a value of the draft, and hands back a new one.

import { choice, field } from "../dialog.js";
import { h } from "../dom.js";

/** @param {string} text @param {() => unknown} onclick @param {import("../dom.js").Attributes} attributes */
export const button = (text, onclick, attributes = {}) =>
  h("button", { type: "button", "data-key": text, onclick, ...attributes }, text);

/** @param {(Child | Child[])[]} children */
export const row = (...children) => h("div", { class: "row" }, ...children);

/** @param {(Child | Child[])[]} children */
export const note = (...children) => h("p", { class: "muted" }, ...children);

/** @param {string} tone @param {string} text */
export const toned = (tone, text) => h("span", { class: `toned ${tone}` }, text);

/** @param {string} key what they are about @param {(Child | Child[])[]} children */
export const fields = (key, ...children) => h("div", { class: "fields", "data-key": key }, ...children);

/** @param {string} title @param {(Child | Child[])[]} children */
export const section = (title, ...children) => h("section", { "data-key": title }, h("h3", {}, title), ...children);

/** @param {string[]} columns @param {Child[][]} rows the first cell of each names it */
export function table(columns, rows) {
  const heads = columns.map((name) => h("th", { scope: "col" }, name));
  const lines = rows.map(([name, ...cells]) =>
    h("tr", {}, h("th", { scope: "row" }, name), ...cells.map((cell) => h("td", {}, cell))),
  );
  return rows.length > 0 && h("table", {}, h("tr", {}, heads), lines);
}

/** Across both columns of its fields. @param {HTMLElement} control */
export function wide(control) {
  control.classList.add("wide");
  return control;
}

/** So that it is never reused for another. @param {HTMLElement} element @param {string} key */
function keyed(element, key) {
  element.dataset.key = key;
  return element;
}

/** @param {HTMLElement} control @param {(input: HTMLInputElement) => unknown} take */
function wired(control, take) {
  control.onchange = (event) => void take(/** @type {HTMLInputElement} */ (event.target));
  return control;
}

/** @param {string} label @param {unknown} value @param {(text: string) => unknown} take */
export function textField(label, value, take, placeholder = "", maxlength = 100) {
  const input = h("input", { value: String(value ?? ""), placeholder, maxlength, autocomplete: "off" });
  wired(input, ({ value }) => take(value.trim()));
  return keyed(field(label, input), label);
}

/** @param {string} label @param {unknown} value @param {(value: number | undefined) => unknown} take undefined if it is left empty */
export function numberField(label, value, take, placeholder = "") {
  const input = h("input", { type: "number", step: "any", value: String(value ?? ""), placeholder });
  wired(input, (typed) => typed.reportValidity() && take(typed.value ? typed.valueAsNumber : undefined));
  return keyed(field(label, input), label);
}

/** @param {string} label @param {string} value on this computer's clock @param {(time: number) => unknown} take Unix seconds */
export function timeField(label, value, take) {
  const input = h("input", {
    type: "datetime-local",
    value: value.slice(0, 16),
    min: "2000-01-01T00:00",
    max: "2999-12-31T23:59",
  });
  // It changes at each digit of the year, which is out of range until the last.
  wired(input, (typed) => typed.value && typed.validity.valid && take(Date.parse(typed.value) / 1000));
  return keyed(field(label, input), label);
}

/**
 * @param {string} label @param {string[][]} options each a value and its words
 * @param {unknown} chosen @param {(value: string) => unknown} take
 */
export function selectField(label, options, chosen, take) {
  const list = options.map(([value, words]) => h("option", { value, selected: value === chosen }, words));
  const select = wired(h("select", {}, list), ({ value }) => take(value));
  return keyed(field(label, select), label);
}

/** @param {string} label @param {boolean} checked @param {(checked: boolean) => unknown} take */
export const switchField = (label, checked, take) =>
  wired(keyed(choice("checkbox", label, { checked }), label), (box) => take(box.checked));

/** @param {string} text @param {string} accept @param {(file: File) => unknown} take */
export function uploadButton(text, accept, take, primary = false) {
  const input = wired(h("input", { type: "file", accept }), (picker) => {
    const file = picker.files?.[0];
    picker.value = ""; // so that the same file can be chosen again
    if (file) take(file);
  });
  return h("label", { class: `button upload${primary ? " primary" : ""}`, "data-key": text }, text, input);
}
