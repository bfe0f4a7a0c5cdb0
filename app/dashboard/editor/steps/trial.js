// The step that walks a trial crowd through the draft, and plays it on the plan.

import { byId, h } from "../../dom.js";
import { Dots } from "../../floor/dots.js";
import { count, density, duration } from "../../words.js";
import { button, fields, note, numberField, row, section, selectField, switchField, table, toned } from "../forms.js";
import { idsOf } from "../things.js";
import { commission } from "../uploading.js";

const FRAME = 200; // ms for which each frame is played
const LONGEST = 1800; // s

/** All of a venue that a trial depends on. @param {Mapping} document */
const layout = (document) =>
  JSON.stringify({ ...document, id: undefined, name: undefined, cameras: undefined, timetable: undefined });

/** @implements {Step} */
export class TrialStep {
  id = "trial";
  name = "Trial";
  title = "Try a crowd";
  /** @type {string[]} */ kinds = [];
  #asked = { people: 200, from: "", to: "", over: 120, emergency: false };
  /** @type {(Trial & {document: string}) | null} */ #trial = null;
  #isRunning = false;
  #frame = 0;
  #playing = 0;

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.dots = new Dots(/** @type {HTMLCanvasElement} */ (byId("dots")), editor.sheet.viewport);
  }

  done() {
    return this.#trial?.document === layout(this.editor.draft.document);
  }

  stop() {
    clearInterval(this.#playing);
    this.#playing = 0;
  }

  guide() {
    const { draft, reviewer } = this.editor;
    const { people, from, to, over, emergency } = this.#question();
    /** @param {string} key */
    const take = (key) => (/** @type {unknown} */ value) => {
      Object.assign(this.#asked, { [key]: value ?? 1 });
      this.editor.refresh();
    };
    const targets = idsOf(draft.document, "exits", "attractions").map((id) => [id, id]);
    return [
      note("See whether people walk where you expect, and where they jam. Nothing that is live is touched."),
      fields(
        "crowd",
        numberField("People", people, take("people")),
        selectField("Who start", this.#starts(), from, take("from")),
        selectField("And walk to", [["", "The nearest exit"], ...targets], to, take("to")),
        from.startsWith("entrance") && numberField("Arriving over, seconds", over, take("over")),
        switchField("As in an emergency", emergency, take("emergency")),
      ),
      row(
        button("Run the trial", () => this.#run(), {
          class: "primary",
          disabled: this.#isRunning || !reviewer.isSound,
        }),
      ),
      reviewer.isCurrent && !reviewer.isSound && note("It needs a venue that has no problems."),
      this.#trial && this.#result(this.#trial),
    ];
  }

  overlay() {
    this.dots.take(this.#trial?.frames[this.#frame] ?? null);
    this.dots.draw(null, 0);
    if (this.#trial && this.dots.gliding) this.editor.sheet.redraw();
  }

  shown() {
    byId("dots").hidden = this.editor.step !== this;
  }

  foot() {
    if (!this.#trial) return null;
    const { frames } = this.#trial;
    const { time, count: people } = frames[this.#frame];
    const slider = h("input", { type: "range", "aria-label": "Moment", max: frames.length - 1, value: this.#frame });
    slider.oninput = (event) => {
      this.stop();
      this.#frame = /** @type {HTMLInputElement} */ (event.target).valueAsNumber;
      this.editor.refresh();
    };
    return [
      button(this.#playing ? "Pause" : "Play", () => this.#play(!this.#playing), { "data-key": "play" }),
      h(
        "label",
        { class: "slider", "data-key": frames.length },
        slider,
        h("span", {}, `${duration(time)} · ${count(people)} people`),
      ),
    ];
  }

  #starts() {
    const { document } = this.editor.draft;
    return [
      ["", "All over the floor"],
      ...idsOf(document, "zones").map((id) => [`zone ${id}`, `In zone ${id}`]),
      ...idsOf(document, "entrances").map((id) => [`entrance ${id}`, `At entrance ${id}`]),
    ];
  }

  /** What was asked, less any place that has since gone. */
  #question() {
    const { from, to } = this.#asked;
    const targets = idsOf(this.editor.draft.document, "exits", "attractions");
    const isThere = this.#starts().some(([value]) => value === from);
    return { ...this.#asked, from: isThere ? from : "", to: targets.includes(to) ? to : "" };
  }

  async #run() {
    const { document } = this.editor.draft;
    const { people, from, to, over, emergency } = this.#question();
    const [, kind, id] = from.match(/^(\w+) (.*)$/s) ?? [];
    const goal = { to: to ? [to] : [] };
    const crowd =
      kind === "entrance"
        ? { arrivals: [{ entrance: id, people, over, ...goal }] }
        : { people: [{ count: people, ...(kind ? { zone: id } : { area: document.walkable }), ...goal }] };
    const scenario = { duration: LONGEST, emergency, ...crowd };
    this.#isRunning = true;
    const task = "Walking the crowd. The first trial on a new server takes a minute or two";
    const trial = await this.editor.during(task, commission("trial", { document, scenario }));
    this.#isRunning = false;
    if (trial) [this.#trial, this.#frame] = [{ ...trial, document: layout(document) }, 0];
    this.#play(Boolean(trial) && this.editor.step === this);
  }

  /** @param {boolean} wanted */
  #play(wanted) {
    const last = (this.#trial?.frames.length ?? 1) - 1;
    this.stop();
    if (wanted && this.#frame === last) this.#frame = 0;
    if (wanted)
      this.#playing = setInterval(() => {
        if (this.#frame < last) this.#frame++;
        else this.stop();
        this.editor.refresh();
      }, FRAME);
    this.editor.refresh();
  }

  /** @param {Trial} trial */
  #result({ people, remaining, time, zones, exits }) {
    const peaks = Object.entries(zones).map(([id, { peak, time, warning, critical }]) => {
      const level = peak >= critical ? "critical" : peak >= warning ? "warning" : "ok";
      return [id, duration(time), toned(level, `${density(peak)} · ${level}`)];
    });
    const flows = Object.entries(exits).map(([id, exit]) => [id, count(exit.people), exit.flow.toFixed(1)]);
    return section(
      "Result",
      !this.done() && h("p", { class: "caution" }, "The venue has changed since this trial."),
      h(
        "p",
        {},
        remaining
          ? `${count(remaining)} of ${count(people)} people are still there after ${duration(time)}.`
          : `All ${count(people)} people have left after ${duration(time)}.`,
      ),
      table(["Zone", "Worst at", "People/m²"], peaks),
      table(["Exit", "People", "A second"], flows),
    );
  }
}
