// The first step: a picture of the building and its scale, or a CAD drawing.

import { ask, choice, field } from "../../dialog.js";
import { h } from "../../dom.js";
import { button, fields, note, numberField, row, section, uploadButton } from "../forms.js";
import { numbered, trace } from "../painting.js";
import { boundsOf, distance, rounded } from "../shapes.js";
import { resize } from "../things.js";
import { upload } from "../uploading.js";
import { importDrawing } from "./importing.js";

/** @implements {Step} */
export class PlanStep {
  id = "plan";
  name = "Plan";
  title = "Start from a plan";
  /** @type {string[]} */ kinds = [];
  /** @type {"scale" | "move" | null} */ #doing = null;
  /** @type {XY | null} */ #from = null;
  /** @type {{file: File, page: number, pages: number} | null} */ #book = null;

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  done() {
    const { document, unscaled } = this.editor.draft.work;
    return !unscaled && Boolean(document.plan ?? document.walkable);
  }

  stop() {
    this.#doing = this.#from = null;
  }

  guide() {
    const { editor } = this;
    const { document, unscaled } = editor.draft.work;
    const hasPlan = Boolean(unscaled ?? document.plan);
    const load = (/** @type {File} */ file) => this.#load(file, 1);
    return [
      note("Load a picture of the floor as seen from above. You draw over it in the next steps."),
      row(uploadButton(hasPlan ? "Load another plan" : "Load a plan", ".png,.jpg,.jpeg,.pdf", load, !hasPlan)),
      note("PNG, JPEG or PDF, up to 100 MB."),
      editor.backdrop.isMissing && h("p", { class: "caution" }, "The server no longer has this plan. Load it again."),
      hasPlan && this.#pages(),
      hasPlan && this.#scale(),
      !unscaled &&
        section(
          "Other ways to start",
          note("A CAD drawing gives the floor, exits, zones and gates from its layers."),
          row(uploadButton("Import a DXF drawing", ".dxf", (file) => importDrawing(editor, file))),
          !hasPlan && note("With no plan at all, go on to the next step and draw on the grid."),
        ),
    ];
  }

  /** @returns {Tool | null} */
  tool() {
    const { draft, backdrop, sheet } = this.editor;
    const { placing } = backdrop;
    if (!placing) return this.editor.things.length ? null : { hint: "Load a plan to begin." };
    if (this.#doing === "move" && !draft.work.unscaled)
      return {
        hint: "Drag the picture until it lies under what is drawn.",
        grab(from) {
          const change = draft.begin();
          const shifted = (/** @type {XY} */ to) => placing.origin.map((value, axis) => value + to[axis] - from[axis]);
          return { move: (to) => change(({ plan }) => (plan.origin = rounded(shifted(to)))) };
        },
      };
    if (!draft.work.unscaled && this.#doing !== "scale") return null;
    return {
      hint: `Click ${this.#from ? "the other" : "one"} end of a distance that you know. Scroll to zoom in on it.`,
      aims: true,
      click: (point, reach) => {
        if (!this.#from) this.#from = point;
        else if (distance(this.#from, point) > reach) this.#askDistance(distance(this.#from, point) / placing.scale);
        this.editor.refresh();
      },
      paint: (pen, pointer) => {
        if (!this.#from) return;
        if (pointer) trace(pen, sheet.viewport, [this.#from, pointer], "acting", 2);
        numbered(pen, sheet.viewport, [this.#from]);
      },
    };
  }

  #pages() {
    const book = this.#book;
    if (!book || book.pages < 2) return null;
    const turn = (page = 1) => this.#load(book.file, page);
    return fields("page", numberField(`Page, of ${book.pages}`, book.page, turn));
  }

  #scale() {
    const { draft, backdrop } = this.editor;
    const [left, bottom, right, top] = backdrop.placing?.bounds ?? [0, 0, 0, 0];
    const removal = button("Remove the plan", () =>
      draft.change((document, work) => (work.unscaled ? (work.unscaled = null) : delete document.plan)),
    );
    if (draft.work.unscaled)
      return section(
        "Now set its scale",
        h("p", {}, "Click both ends of something whose length you know, such as a wall. The longer, the better."),
        row(removal),
      );
    /** @param {string} text @param {"scale" | "move"} doing */
    const toggle = (text, doing) =>
      button(text, () => ((this.#doing = this.#doing === doing ? null : doing), this.editor.refresh()), {
        "aria-pressed": String(this.#doing === doing),
      });
    return section(
      "Scale",
      h("p", {}, `The whole picture spans ${(right - left).toFixed(1)} by ${(top - bottom).toFixed(1)} m.`),
      row(toggle("Set the scale again", "scale"), toggle("Move the picture", "move"), removal),
    );
  }

  /** @param {File} file @param {number} page */
  async #load(file, page) {
    const plan = await this.editor.during("Reading the plan", upload("plans", file, [["page", String(page)]]));
    if (!plan) return;
    this.stop();
    this.#book = { file, page, pages: plan.pages };
    this.editor.draft.change((_, work) => (work.unscaled = plan.file));
  }

  /** @param {number} pixels of the picture, between the two clicks */
  #askDistance(pixels) {
    const { editor } = this;
    const { document, unscaled } = editor.draft.work;
    const drawn = editor.things.flatMap(({ area }) => area.flat(2));
    const length = h("input", { name: "metres", type: "number", step: "any", min: 0.1, max: 5000, required: true });
    const offer = !unscaled && drawn.length > 0;
    this.stop();
    ask({
      title: "How far is that?",
      body: [
        field("Distance in metres", length),
        offer && choice("checkbox", "Resize what is drawn on the plan with it", { name: "resize", checked: true }),
      ],
      confirm: "Set the scale",
      async submit(answers) {
        const scale = Number((length.valueAsNumber / pixels).toPrecision(6));
        /** @type {XY} */
        const origin = document.plan?.origin ?? (unscaled && drawn.length ? rounded(boundsOf(drawn)) : [0, 0]);
        editor.draft.change((document, work) => {
          if (answers.has("resize")) resize(document, origin, scale / document.plan.scale);
          document.plan = { picture: unscaled ?? document.plan.picture, scale, origin };
          work.unscaled = null;
        });
        editor.fit();
      },
    });
  }
}
