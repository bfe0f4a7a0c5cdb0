// The floor plan: its three layers, the slider that looks ahead, and panning and zooming.

import { byId, show } from "../dom.js";
import { currentForecast } from "../judgement.js";
import { count, duration } from "../words.js";
import { Dots } from "./dots.js";
import { Ground } from "./ground.js";
import { drawMarks } from "./marks.js";
import { steer, ZOOM_STEP } from "./steering.js";
import { Viewport } from "./viewport.js";

const FRAME = 45; // ms between two pictures of gliding people

const canvas = (/** @type {string} */ id) => /** @type {HTMLCanvasElement} */ (byId(id));

export class Plan {
  #slider = /** @type {HTMLInputElement} */ (byId("lead"));
  #worst = true; // show the worst density still to come, rather than that of one moment
  #coverage = false;
  #groundShows = "";
  #nextFrame = 0;
  /** @type {{view: View, map: ForecastMap | null} | null} */ #shown = null;

  /** @param {Venue} venue */
  constructor(venue) {
    this.venue = venue;
    this.viewport = new Viewport(venue.bounds);
    this.ground = new Ground(canvas("ground"), venue, this.viewport);
    this.dots = new Dots(canvas("dots"), this.viewport);
    this.#slider.value = "0";
    this.#wire();
  }

  /** @param {View} view */
  show(view) {
    this.#shown = { view, map: currentForecast(view) && view.map };
    this.dots.take(view.people);
    this.#draw();
  }

  #draw() {
    if (!this.#shown) return;
    const { view, map } = this.#shown;
    const { people } = view;
    const horizon = view.state.forecast?.horizon ?? this.venue.horizon; // less while the server is overloaded
    this.#slider.max = String(horizon);
    show(byId("horizon"), `+${duration(horizon)}`);
    const lead = this.#slider.valueAsNumber;
    const { clientWidth: width, clientHeight: height } = byId("plan");
    if (!width || !height) return;
    Object.assign(this.viewport, { width, height });

    const seeing = view.stale
      ? []
      : Object.keys(view.state.cameras).filter((id) => view.state.cameras[id].status === "live");
    const wanted = JSON.stringify([this.viewport.key, map?.time, lead, this.#worst, seeing]);
    if (wanted !== this.#groundShows) this.ground.draw(map, this.#worst ? null : lead, seeing);
    this.#groundShows = wanted;
    drawMarks(canvas("marks"), this.viewport, view, this.#coverage);
    this.#glide();

    const moment = lead ? `Forecast for ${duration(lead)} from now` : "Now";
    const sample =
      people && people.xy.length < people.count
        ? ` · ${count(people.xy.length)} of ${count(people.count)} people drawn`
        : "";
    show(
      byId("showing"),
      view.replay && !people
        ? "No positions are kept of this moment"
        : !map
          ? "Now · no forecast"
          : this.#worst
            ? `People now · worst density in the next ${duration(horizon)}`
            : moment,
      sample,
    );
    this.#slider.setAttribute("aria-valuetext", moment);
    byId("worst").setAttribute("aria-pressed", String(this.#worst));
    byId("coverage").setAttribute("aria-pressed", String(this.#coverage));
  }

  #glide() {
    clearTimeout(this.#nextFrame);
    if (this.dots.gliding) this.#nextFrame = setTimeout(() => this.#glide(), FRAME);
    this.dots.draw(this.#shown?.map ?? null, this.#slider.valueAsNumber);
  }

  #wire() {
    const { viewport } = this;
    /** @param {() => void} change */
    const redrawing = (change) => () => {
      change();
      this.#draw();
    };
    this.#slider.oninput = redrawing(() => (this.#worst = false));
    byId("worst").onclick = redrawing(() => {
      this.#worst = !this.#worst;
      this.#slider.value = "0";
    });
    byId("zoom-in").onclick = redrawing(() => viewport.zoomBy(ZOOM_STEP));
    byId("zoom-out").onclick = redrawing(() => viewport.zoomBy(1 / ZOOM_STEP));
    byId("zoom-fit").onclick = redrawing(() => viewport.fit());
    byId("coverage").onclick = redrawing(() => (this.#coverage = !this.#coverage));
    steer(canvas("marks"), viewport, () => this.#draw());
  }
}
