// The editor's state: the draft, the step that is open, what is selected, and the plan that shows them.

import { attempt } from "../dialog.js";
import { byId } from "../dom.js";
import { Backdrop } from "./backdrop.js";
import { Draft } from "./draft.js";
import { drawing } from "./drawing.js";
import { showPage } from "./page.js";
import { paintThings, scaleBar } from "./painting.js";
import { Reviewer } from "./reviewer.js";
import { selecting } from "./selecting.js";
import { boundsOf, rounded } from "./shapes.js";
import { snapped } from "./snapping.js";
import { CamerasStep } from "./steps/cameras.js";
import { coverageStep } from "./steps/coverage.js";
import { layoutSteps } from "./steps/layout.js";
import { PlanStep } from "./steps/plan.js";
import { SaveStep } from "./steps/save.js";
import { TimetableStep } from "./steps/timetable.js";
import { TrialStep } from "./steps/trial.js";
import { Surface } from "./surface.js";
import { remove, same, thingsOf } from "./things.js";

/** @typedef {import("./things.js").Thing} Thing */
/** @typedef {import("./things.js").Ref} Ref */
/** @typedef {import("./things.js").Corner} Corner */

/** @type {Bounds} */
const BLANK = [0, 0, 90, 60]; // m, shown when there is nothing to show
const ROOM = 0.08; // of its size, left round a drawing that has no plan

export class Editor {
  /** @type {Thing[]} */ things = [];
  /** What the server is being waited for. @type {string[]} */ tasks = [];
  snaps = true;
  /** @type {Ref | null} */ #selected = null;
  /** @type {Corner | null} */ #corner = null;
  /** @type {string | null} */ #drawn = null;
  #isDue = false;

  /** @param {Source} source */
  constructor(source) {
    /** @type {Draft} */ this.draft = new Draft(source, () => this.#follow());
    this.reviewer = new Reviewer(this.draft, () => this.refresh());
    this.backdrop = new Backdrop(this.draft, () => this.fit());
    /** @type {Surface} */
    this.sheet = new Surface(
      byId("drawing"),
      () => this.tool,
      (pen) => this.#paint(pen),
    );
    /** @type {TimetableStep} */ this.timetable = new TimetableStep(this);
    /** @type {Step[]} */
    this.steps = [
      new PlanStep(this),
      ...layoutSteps(this),
      new CamerasStep(this),
      coverageStep(this),
      new TrialStep(this),
      this.timetable,
      new SaveStep(this),
    ];
    /** @type {Step} */ this.step = this.steps[0];
    this.#follow();
    this.fit();
  }

  get selected() {
    return this.things.find((thing) => same(thing, this.#selected)) ?? null;
  }

  /** The marked corner of what is selected. */
  get corner() {
    const marked = this.#corner;
    const at = marked && this.selected?.area[marked.part]?.[marked.ring]?.[marked.corner];
    return marked && at ? { ...marked, at } : null;
  }

  /** The kind that is being drawn. */
  get drawn() {
    return this.draft.work.sketch?.kind ?? this.#drawn;
  }

  /** Cameras' views would hide the rest, so they show only where they matter. */
  get shownThings() {
    if (this.draft.work.unscaled) return [];
    return this.things.filter(({ kind }) => kind !== "cameras" || ["cameras", "coverage"].includes(this.step.id));
  }

  get isSnapping() {
    return this.snaps && !this.sheet.isFree;
  }

  get problems() {
    return this.reviewer.problems(this.things);
  }

  /** @returns {Tool} */
  get tool() {
    return this.drawn ? drawing(this, this.drawn) : (this.step.tool?.() ?? selecting(this));
  }

  /** Nothing is drawn on a plan that has no scale. A shape that is left half drawn is closed. @param {string} id */
  turnTo(id) {
    const step = (!this.draft.work.unscaled && this.steps.find((each) => each.id === id)) || this.steps[0];
    if (location.hash !== `#${step.id}`) history.replaceState(null, "", `#${step.id}`);
    if (step !== this.step) {
      const { sketch } = this.draft.work;
      const left = sketch && !step.kinds.includes(sketch.kind) ? this.tool : null;
      this.step.stop?.();
      this.step = step;
      if (left) this.draw(null);
      left?.finish?.();
      this.#drawn = null;
      if (!step.kinds.includes(this.#selected?.kind ?? "")) this.#selected = null;
      step.enter?.();
    }
    this.refresh();
  }

  /** Its step opens. @param {Ref | null} ref @param {Corner | null} corner */
  select(ref, corner = null) {
    if (ref) this.turnTo(this.#stepOf(ref.kind).id);
    if (this.draft.work.sketch) this.draw(null);
    [this.#selected, this.#corner, this.#drawn] = [ref, corner, null];
    this.refresh();
  }

  /** Select it, and bring it to the middle of a plan that is zoomed in. @param {Thing} thing @param {XY | null} at */
  reveal(thing, at = null) {
    const { viewport } = this.sheet;
    const place = at ?? thing.area[0]?.[0][0];
    if (place) {
      const [x, y] = viewport.toScreen(place);
      if (x < 0 || y < 0 || x > viewport.width || y > viewport.height)
        viewport.drag(viewport.width / 2 - x, viewport.height / 2 - y);
    }
    this.select(thing);
  }

  /** Take up the tool for a kind, or put it down. Undo brings back a shape that was half drawn. @param {string | null} kind */
  draw(kind) {
    this.draft.change((_, work) => (work.sketch = null));
    if (kind && kind !== "cameras") this.#selected = null;
    [this.#drawn, this.#corner] = [kind, null];
  }

  /** @param {Thing} thing */
  remove(thing) {
    this.draft.change((document) => remove(document, thing));
    this.select(null);
  }

  /** @param {XY} point @param {XY[]} neighbours @param {Ref | null} moving which it does not snap to */
  snap(point, neighbours, moving = null) {
    if (!this.isSnapping) return rounded(point);
    const others = this.shownThings.filter((thing) => thing.kind !== "cameras" && !same(thing, moving));
    return snapped(point, this.sheet.reach, others, neighbours);
  }

  /** Show all of the plan, and all that is drawn. */
  fit() {
    const plan = this.backdrop.placing?.bounds;
    const points = this.shownThings.flatMap(({ area }) => area.flat(2));
    if (plan) points.push([plan[0], plan[1]], [plan[2], plan[3]]);
    const [left, bottom, right, top] = points.length ? boundsOf(points) : BLANK;
    const room = plan ? 0 : ROOM * Math.max(right - left, top - bottom, 1);
    this.sheet.viewport.frame([left - room, bottom - room, right + room, top + room]);
    this.refresh();
  }

  /**
   * Say what is being waited for, and why if it fails.
   * @template T @param {string} task @param {Promise<T>} action @returns {Promise<T | null>}
   */
  async during(task, action) {
    /** @type {T | null} */ let result = null;
    this.tasks.push(task);
    this.refresh();
    await attempt(action.then((value) => (result = value)));
    this.tasks.splice(this.tasks.indexOf(task), 1);
    this.refresh();
    return result;
  }

  refresh() {
    if (this.#isDue) return;
    this.#isDue = true;
    queueMicrotask(() => {
      this.#isDue = false;
      this.reviewer.follow(this.selected?.kind === "cameras" ? this.selected.index : null);
      showPage(this);
      for (const step of this.steps) step.shown?.();
      this.sheet.redraw();
    });
  }

  /** @param {string} kind */
  #stepOf(kind) {
    return this.steps.find(({ kinds }) => kinds.includes(kind)) ?? this.step;
  }

  #follow() {
    this.things = thingsOf(this.draft.document);
    const { unscaled, sketch } = this.draft.work;
    if (unscaled) this.turnTo("plan");
    else if (sketch) this.turnTo(this.#stepOf(sketch.kind).id);
    this.backdrop.follow();
    this.refresh();
  }

  /** @param {CanvasRenderingContext2D} pen */
  #paint(pen) {
    const { viewport } = this.sheet;
    this.backdrop.paint(this.sheet, this.step.id !== "plan");
    this.step.underlay?.(pen);
    const things = this.shownThings;
    const problems = this.problems.filter(({ thing }) => things.some((shown) => same(shown, thing)));
    paintThings(pen, viewport, things, this.selected, problems, this.step.kinds.length ? this.step.kinds : ["zones"]);
    this.step.overlay?.(pen);
    if (!this.draft.work.unscaled) scaleBar(pen, viewport);
  }
}
