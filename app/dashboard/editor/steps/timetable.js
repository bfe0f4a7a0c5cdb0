// The step that says when crowds arrive and leave.

import { h } from "../../dom.js";
import { controls } from "../controls.js";
import { button, fields, note, row, section, selectField, textField, wide } from "../forms.js";
import { EVENT } from "../kinds.js";
import { idsOf, itemsOf, put, unusedId } from "../things.js";

/** By the key that names the place: its kind, and what people do there. */
const HAPPENINGS = { entrance: ["entrances", "People arrive at"], leave: ["attractions", "People leave"] };

/** @implements {Step} */
export class TimetableStep {
  id = "timetable";
  name = "Timetable";
  title = "Say when crowds come and go";
  /** @type {string[]} */ kinds = [];
  #chosen = 0;

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  done() {
    const { draft, problems } = this.editor;
    return itemsOf(draft.document, "timetable").length > 0 && problems.every(({ event }) => event == null);
  }

  /** @param {number} number of an event */
  open(number) {
    this.#chosen = number;
    this.editor.turnTo(this.id);
  }

  /** @returns {(Child | Child[])[]} */
  guide() {
    const events = itemsOf(this.editor.draft.document, "timetable");
    const [first] = this.#happenings();
    const chosen = Math.min(this.#chosen, events.length - 1);
    const buttons = events.map(({ id }, number) =>
      button(id || "No name", () => this.open(number), {
        class: "tone-acting",
        "aria-pressed": String(number === chosen),
      }),
    );
    return [
      note(
        "An event tells the forecast of a surge before any camera sees it: doors, an interval, the end. ",
        "Operators can shift one that runs late.",
      ),
      row(button("Add an event", () => this.#add(first[0]), { disabled: !first })),
      !first && note("It needs an entrance or an attraction, from the step Ways."),
      events.length > 0 && [h("div", { class: "row items", "data-key": "things" }, buttons), this.#form(chosen)],
    ];
  }

  /** Each as its key and its place, apart by a space, and its words. @param {Mapping} event whose place may be gone */
  #happenings(event = {}) {
    return Object.entries(HAPPENINGS).flatMap(([key, [kind, words]]) => {
      const ids = new Set([...idsOf(this.editor.draft.document, kind), ...[event[key] ?? []].flat().map(String)]);
      return [...ids].map((id) => [`${key} ${id}`, `${words} ${id}`]);
    });
  }

  /** @param {string} happening */
  #add(happening) {
    this.editor.draft.change((document) => {
      const id = unusedId("event", idsOf(document, "timetable"));
      this.#chosen = (document.timetable ??= []).push(placed({ id }, happening)) - 1;
    });
  }

  /** @param {number} number */
  #form(number) {
    const { draft } = this.editor;
    const event = draft.document.timetable[number];
    /** @param {string} key @param {unknown} value */
    const take = (key, value) => draft.change(({ timetable }) => put(timetable[number], EVENT, key, value));
    const happening = selectField(
      "What happens",
      this.#happenings(event),
      event.entrance == null ? `leave ${event.leave}` : `entrance ${event.entrance}`,
      (next) => draft.change(({ timetable }) => placed(timetable[number], next)),
    );
    const removal = () =>
      draft.change((document) => {
        document.timetable.splice(number, 1);
        if (!document.timetable.length) delete document.timetable;
      });
    return section(
      "Event",
      fields(
        `event ${number}`,
        textField("Name", event.id, (id) => take("id", id)),
        wide(happening),
        controls(draft.document, event, EVENT, take),
      ),
      note(`Times are in this computer's zone, ${Intl.DateTimeFormat().resolvedOptions().timeZone}.`),
      row(button("Delete event", removal)),
    );
  }
}

/** @param {Mapping} event @param {string} happening */
function placed(event, happening) {
  const [key, ...id] = happening.split(" ");
  for (const each of Object.keys(HAPPENINGS)) if (each !== key) delete event[each];
  return Object.assign(event, { [key]: id.join(" ") });
}
