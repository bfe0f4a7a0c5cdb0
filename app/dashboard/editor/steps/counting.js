// Teaching the `count` detector: pictures from all over a recording, and how many people each holds.

import { field } from "../../dialog.js";
import { byId, h } from "../../dom.js";
import { button, note, row, section, uploadButton } from "../forms.js";
import { dot } from "../painting.js";
import { nearest } from "../shapes.js";
import { loadPicture } from "../surface.js";
import { set } from "../things.js";
import { commission, upload, VIDEOS } from "../uploading.js";

/** @typedef {import("../things.js").Thing} Thing */
/** @typedef {{time: number, picture: HTMLImageElement, heads: XY[]}} Frame */

const FEWEST = 8; // counted pictures

export class Counting {
  /** @type {{camera: string, video: string, frames: Frame[], at: number} | null} */ #open = null;
  /** How well each model that was taught here counts. @type {Map<string, string>} */ #verdicts = new Map();
  #wantsFocus = false;

  /** @param {import("../editor.js").Editor} editor @param {import("../surface.js").Surface} screen */
  constructor(editor, screen) {
    this.editor = editor;
    this.screen = screen;
  }

  get picture() {
    return this.#open?.frames[this.#open.at].picture;
  }

  /** @param {Thing} camera */
  isAt(camera) {
    return this.#open?.camera === camera.name;
  }

  stop() {
    this.#open = null;
  }

  shown() {
    if (this.#wantsFocus) /** @type {HTMLInputElement | null} */ (byId("count"))?.select();
    this.#wantsFocus = false;
  }

  /** The part of a camera's form that leads here. @param {Thing} camera */
  offer(camera) {
    const { editor } = this;
    const { source, detector } = camera.item;
    const kind = String(detector?.kind ?? detector ?? "motion").toLowerCase();
    const begun = editor.draft.work.lessons.findLast((lesson) => lesson.camera === camera.name);
    const video = begun?.video ?? (String(source).startsWith("media/") ? source : null);
    /** @param {File} file */
    const useRecording = async (file) => {
      const recording = await editor.during("Uploading the recording", upload("videos", file));
      if (recording) this.#begin(camera, recording.file);
    };
    const unset = () => editor.draft.change((document) => set(document, camera, "detector", undefined));
    const words = {
      motion:
        "It finds people by their motion, which cannot count a dense crowd from the side. " +
        "For that, count a few pictures of a recording that runs from nearly empty to full. " +
        "The recording stays on the server until you delete it under Go live.",
      count: "It counts as it was taught. Teach it again if the camera or its pairs move.",
    }[kind];
    return section(
      "Detector",
      note(words ?? `It uses the ${kind} detector.`),
      this.#verdicts.has(detector?.model) && h("p", {}, this.#verdicts.get(detector.model)),
      editor.reviewer.fitOf(camera.index)
        ? row(
            video && button("Count pictures", () => this.#begin(camera, video)),
            uploadButton("Upload a recording", VIDEOS, useRecording),
            kind !== "motion" && button("Go by motion", unset),
          )
        : note("Calibrate it first."),
    );
  }

  /** @param {Thing} camera */
  guide(camera) {
    if (!this.#open) return [];
    const { frames, at } = this.#open;
    const counts = this.#counts();
    const done = Object.keys(counts).length;
    const number = h("input", { id: "count", type: "number", min: 0, max: 100_000, value: counts[frames[at].time] });
    number.onchange = (event) => {
      const typed = /** @type {HTMLInputElement} */ (event.target);
      if (typed.validity.valid) this.#note(frames[at], typed.value ? typed.valueAsNumber : undefined);
    };
    const form = h(
      "form",
      { "data-key": at },
      field(`People in picture ${at + 1} of ${frames.length}`, number),
      row(
        button("Previous picture", () => this.#turn(-1)),
        h("button", {}, "Next picture"),
      ),
    );
    form.onsubmit = (event) => (event.preventDefault(), this.#turn(1));
    return [
      section(
        `Count for ${camera.name}`,
        note(
          "Count everyone in the part that is not darkened, half hidden or not. ",
          "Type the number and press Enter, or click each head. A picture that is left empty is passed over.",
        ),
        form,
        h("p", {}, `${done} counted. It takes ${FEWEST}, and counts best with all.`),
        row(
          button("Teach it", () => this.#teach(camera), {
            class: "primary",
            disabled: done < FEWEST || this.editor.tasks.length > 0,
          }),
          button("Back to the camera", () => (this.stop(), this.editor.refresh())),
        ),
        this.editor.tasks.length > 0 &&
          h("p", { class: "toned acting", role: "status" }, `${this.editor.tasks.at(-1)}…`),
      ),
    ];
  }

  /** @returns {Tool} */
  tool() {
    const frame = this.#open?.frames[this.#open.at];
    return {
      hint: "Click each head to count it, and again to take it back. Scroll to zoom.",
      aims: true,
      click: (point, reach) => {
        if (!frame) return;
        const head = nearest(frame.heads, (at) => at, point, reach / 2);
        frame.heads = head ? frame.heads.filter((other) => other !== head) : [...frame.heads, point];
        this.#note(frame, frame.heads.length);
      },
      paint: (pen) =>
        frame?.heads.forEach((head) => dot(pen, this.screen.viewport.toScreen(head), 4.5, "over-picture")),
    };
  }

  /** @param {Work} work */
  #lesson(work = this.editor.draft.work) {
    return work.lessons.find(({ camera, video }) => camera === this.#open?.camera && video === this.#open.video);
  }

  #counts() {
    return this.#lesson()?.counts ?? {};
  }

  /** @param {Frame} frame @param {number | undefined} count */
  #note({ time }, count) {
    if (!this.#open) return;
    const { camera, video } = this.#open;
    this.editor.draft.change((_, work) => {
      const lesson = this.#lesson(work) ?? work.lessons[work.lessons.push({ camera, video, counts: {} }) - 1];
      if (count == null) delete lesson.counts[time];
      else lesson.counts[time] = count;
    });
  }

  /** @param {number} by */
  #turn(by) {
    if (!this.#open) return;
    const { length } = this.#open.frames;
    this.#open.at = (this.#open.at + by + length) % length;
    this.#wantsFocus = true;
    this.editor.refresh();
  }

  /** @param {Thing} camera @param {string} video */
  async #begin({ index, name }, video) {
    const asking = commission("pictures", { document: this.editor.draft.document, camera: index, video });
    /** @type {{time: number, picture: string}[] | null} */
    const pictures = await this.editor.during("Taking pictures from the recording", asking);
    if (!pictures) return;
    const loading = pictures.map(async ({ time, picture }) => ({
      time,
      picture: await loadPicture(picture),
      heads: [],
    }));
    this.#open = { camera: name, video, frames: await Promise.all(loading), at: 0 };
    this.#turn(
      Math.max(
        0,
        pictures.findIndex(({ time }) => !(time in this.#counts())),
      ),
    );
  }

  /** @param {Thing} camera */
  async #teach({ index, name }) {
    const { editor } = this;
    const counts = Object.entries(this.#counts()).map(([time, count]) => [Number(time), count]);
    const body = { document: editor.draft.document, camera: index, video: this.#open?.video, counts };
    const taught = await editor.during("Teaching", commission("lesson", body));
    const camera = editor.things.find((thing) => thing.kind === "cameras" && thing.name === name);
    if (!taught || !camera) return;
    const { file, pictures, most, error } = taught;
    this.#verdicts.set(
      file,
      `Taught on ${pictures} pictures of up to ${most} people. A count is off by about ${error.toFixed(1)}.`,
    );
    this.stop();
    editor.draft.change((document) => set(document, camera, "detector", { kind: "count", model: file }));
  }
}
