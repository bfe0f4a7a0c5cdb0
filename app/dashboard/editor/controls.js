// The form of a mapping in the draft, made from a list of its properties.

import { h } from "../dom.js";
import { localTime, withOffset } from "../words.js";
import { numberField, selectField, switchField, textField, timeField, wide } from "./forms.js";
import { idsOf } from "./things.js";

/** @typedef {import("./kinds.js").Property} Property */
/** @typedef {(value: unknown) => unknown} Take undefined to unset it */

const LONGEST = 1000; // characters of a topic or a message

/**
 * @param {Mapping} document @param {Mapping} item @param {Property[]} properties
 * @param {(key: string, value: unknown) => unknown} take
 */
export function controls(document, item, properties, take) {
  return properties
    .filter(({ when }) => when?.(item) ?? true)
    .flatMap((property) => {
      const made = [control(document, item, property, (value) => take(property.key, value))].flat();
      return property.wide ? made.map(wide) : made;
    });
}

/** A value that is the usual one is not written. @param {Mapping} document @param {Mapping} item @param {Property} property @param {Take} take */
function control(document, item, property, take) {
  const { key, label, takes, usual, halves = [] } = property;
  const [value, otherwise] = [item[key], usual?.(item)];
  switch (takes) {
    case "number":
      return numberField(label, value, take, String(otherwise ?? "usual"));
    case "minutes":
      return numberField(
        label,
        value && Number((value / 60).toFixed(2)),
        (minutes) => take(minutes && Number((minutes * 60).toFixed(1))),
        String(otherwise),
      );
    case "pair":
      return halves.map((half, axis) =>
        numberField(`${label} ${half}`, value?.[axis], (next) => {
          const pair = [0, 1].map((each) => (each === axis ? next : value?.[each]) ?? 0);
          take(pair.some(Boolean) ? pair : undefined);
        }),
      );
    case "text":
      return textField(label, value, (text) => take(text || undefined), "", LONGEST);
    case "time":
      return timeField(label, localTime(Number(value) || Date.parse(value) / 1000), (time) => take(withOffset(time)));
    case "switch":
      return switchField(label, Boolean(value ?? otherwise), (on) => take(on === Boolean(otherwise) ? undefined : on));
    case "places":
      return places(document, property, [value ?? []].flat().map(String), take);
    case "payloads":
      return payloads(property, lowered(value), take);
    case "words":
      return words(property, value ?? {}, take);
  }
  const [first] = Object.keys(takes);
  return selectField(label, Object.entries(takes), value ?? first, (next) => take(next === first ? undefined : next));
}

/** @param {Mapping} document @param {Property} property @param {string[]} chosen @param {Take} take */
function places(document, { label, kinds = [] }, chosen, take) {
  const boxes = [...new Set([...idsOf(document, ...kinds), ...chosen])].map((id) =>
    switchField(id, chosen.includes(id), (on) => take(on ? [...chosen, id] : chosen.filter((other) => other !== id))),
  );
  return h("fieldset", {}, h("legend", {}, label), boxes);
}

/** A sign's `normal` may be an empty message, which clears it. @param {Property} property @param {Mapping} messages @param {Take} take */
function payloads({ label, states = [] }, messages, take) {
  const given = states.includes("normal") ? { normal: "", ...messages } : messages;
  return states.map((state) => {
    const message = given[state] ?? "";
    const change = (/** @type {string} */ text) =>
      take({ ...given, [state]: text || state === "normal" ? payloadOf(text) : undefined });
    const shown = typeof message === "string" ? message : JSON.stringify(message);
    return wide(textField(`${label} ${state}`, shown, change, "", LONGEST));
  });
}

/** JSON is kept as keys and values, so that the server escapes what it fills in. @param {string} text */
function payloadOf(text) {
  try {
    return /^[{[]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/** The file gives each word its state; the form gives each state its words. @param {Property} property @param {Mapping} meanings @param {Take} take */
function words({ label, states = [] }, meanings, take) {
  return states.map((state) => {
    const means = (/** @type {[string, unknown]} */ [, meant]) => String(meant).toLowerCase() === state;
    const entries = Object.entries(meanings);
    const change = (/** @type {string} */ text) => {
      const typed = text.split(/\s*,\s*/).filter(Boolean);
      const next = [...entries.filter((entry) => !means(entry)), ...typed.map((word) => [word, state])];
      take(next.length ? Object.fromEntries(next) : undefined);
    };
    const shown = entries.filter(means).map(([word]) => word);
    return textField(`${label} ${state}`, shown.join(", "), change, state);
  });
}

/** @param {Mapping | undefined} mapping @returns {Mapping} */
const lowered = (mapping) =>
  Object.fromEntries(Object.entries(mapping ?? {}).map(([key, value]) => [key.toLowerCase(), value]));
