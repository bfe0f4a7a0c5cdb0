// What the server says of the draft, asked anew shortly after each change.

import { pause, request, route } from "../api.js";
import { refusalOf } from "../dialog.js";
import { capital } from "../words.js";
import { EVENT, KINDS } from "./kinds.js";

const SETTLE = 200; // ms without a change
const RETRY = 3000; // ms
const PATIENCE = 60_000; // ms
const CAMERA_KEYS = new Map([
  ["covers", "a drawing of what it sees"],
  ["source", "picture"],
  ["calibration", "calibration"],
]);

export class Reviewer {
  /** @type {Review | null} */ review = null;
  /** Why there is no review of the newest draft, if the server was asked. */
  refusal = "";
  #reviewed = "";
  /** @type {number | null} */ #wanted = null;
  /** @type {number | null} */ #fitted = null;
  #isAsking = false;

  /** @param {import("./draft.js").Draft} draft @param {() => void} answered */
  constructor(draft, answered) {
    this.draft = draft;
    this.answered = answered;
  }

  get isCurrent() {
    return JSON.stringify(this.draft.document) === this.#reviewed;
  }

  /** Whether the server would take the draft as it is. */
  get isSound() {
    return this.isCurrent && this.review?.problems.length === 0;
  }

  /** How well a camera is calibrated, if it was the one last asked about. @param {number} camera */
  fitOf(camera) {
    return (camera === this.#fitted && this.review?.fit) || null;
  }

  /** @param {number | null} camera the one whose calibration is wanted */
  async follow(camera) {
    this.#wanted = camera;
    if (this.#isAsking) return;
    this.#isAsking = true;
    while (!this.isCurrent || (this.#wanted ?? this.#fitted) !== this.#fitted) {
      await pause(this.refusal ? RETRY : SETTLE);
      const body = { document: this.draft.document, camera: this.#wanted };
      const asking = request("POST", route("editor", "review"), body, { patience: PATIENCE }).then((review) => {
        [this.review, this.#reviewed, this.#fitted] = [review, JSON.stringify(body.document), body.camera];
      });
      this.refusal = await refusalOf(asking);
      this.answered();
    }
    this.#isAsking = false;
  }

  /** Each problem with the thing that it is about. @param {import("./things.js").Thing[]} things @returns {import("./painting.js").Placed[]} */
  problems(things) {
    const hasFloor = Boolean(this.draft.document.walkable);
    const found = (this.review?.problems ?? []).filter(({ path }) => hasFloor || path.length);
    return found.map(({ path, message, at }) => {
      const [list, index = 0] = path;
      const thing = things.find((each) => each.kind === list && each.index === index);
      const event = list === "timetable" && typeof index === "number" ? this.draft.document.timetable?.[index] : null;
      const keys = (thing || event ? path.slice(2) : path).filter((key) => !String(key).startsWith("?"));
      const { word, shape, properties, part } = KINDS[thing?.kind ?? "walkable"];
      const known = event ? EVENT : [...properties, ...(part?.properties ?? [])];
      /** A key of the file, as the forms call it. @param {unknown} key */
      const labelOf = (key) => {
        const label = known.find((property) => property.key === key)?.label;
        return label ? `“${label}”` : CAMERA_KEYS.get(String(key));
      };
      const named = keys
        .filter((key) => key !== shape && key !== part?.key)
        .map((key) => (typeof key === "number" ? key + 1 : (labelOf(key) ?? key)));
      const said = message.replace(
        /(?<=needs |or |has an? |has |either |one of )"(\w+)"/g,
        (quoted, key) => labelOf(key) ?? quoted,
      );
      const whole = event ? `In the timetable, event ${event.id}` : keys.length ? "" : "The venue";
      const subject = thing ? (shape ? `${word} ${thing.name}` : thing.name) : whole;
      const words = capital([subject, ...named, said].join(" ").trim());
      return { thing, at, words, event: event ? Number(index) : null };
    });
  }
}
