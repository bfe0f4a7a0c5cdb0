// What the server says of the draft, asked anew shortly after each change.

import { pause, request, route } from "../api.js";
import { refusalOf } from "../dialog.js";
import { capital } from "../words.js";
import { KINDS } from "./kinds.js";

const SETTLE = 200; // ms without a change
const RETRY = 3000; // ms
const PATIENCE = 60_000; // ms

export class Reviewer {
  /** @type {Review | null} */ review = null;
  /** Why there is no review of the newest draft, if the server was asked. */
  refusal = "";
  #reviewed = "";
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

  async follow() {
    if (this.#isAsking) return;
    this.#isAsking = true;
    while (!this.isCurrent) {
      await pause(this.refusal ? RETRY : SETTLE);
      const { document } = this.draft;
      const asking = request("POST", route("editor", "review"), { document }, { patience: PATIENCE });
      this.refusal = await refusalOf(
        asking.then((review) => ([this.review, this.#reviewed] = [review, JSON.stringify(document)])),
      );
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
      const keys = (thing ? path.slice(2) : path).filter((key) => !String(key).startsWith("?"));
      const { word, shape, properties } = KINDS[thing?.kind ?? "walkable"];
      const named = keys.flatMap((key) => {
        const label = properties.find((property) => property.key === key)?.label;
        return key === shape ? [] : label ? `“${label}”` : typeof key === "number" ? key + 1 : key;
      });
      const subject = thing ? (shape ? `${word} ${thing.name}` : thing.name) : keys.length ? "" : "The venue";
      return { thing, at, words: capital([subject, ...named, message].join(" ").trim()) };
    });
  }
}
