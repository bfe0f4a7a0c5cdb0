// The work in hand: its undo history, and the copy in the browser that outlasts a reload.

import { folded, itemsOf } from "./things.js";

/** @typedef {(document: Mapping, work: Work) => void} Edit */

const STORE = "venue-draft";
const MOST_STEPS = 200;
const MASK = "********"; // which the server refuses, unless it has the password that it stands for

export class Draft {
  /** @type {string[]} */ #past = [];
  /** @type {string[]} */ #future = [];
  #saved = "";
  /** Whether the browser holds a copy of every change. */
  isKept = true;

  /** @param {Source} source @param {() => void} changed */
  constructor(source, changed) {
    this.changed = changed;
    const document = folded(source.document ?? {});
    const stored = JSON.parse(sessionStorage.getItem(STORE) ?? localStorage.getItem(STORE) ?? "{}");
    this.#saved = JSON.stringify(document);
    /** @type {Work} */
    this.work = { document, sketch: null, unscaled: null, lessons: [], ...stored.work };
    /** The version that the work began from. @type {string | null} */
    this.version = this.isSaved ? source.version : stored.version;
    /** Whether this is work from before the page was opened. */
    this.isRestored = !this.isSaved;
    /** Whether the file was changed by hand, and the server does not run on it yet. */
    this.isAhead = source.document != null && !source.in_force;
  }

  get document() {
    return this.work.document;
  }

  get isSaved() {
    return JSON.stringify(this.document) === this.#saved;
  }

  get isInForce() {
    return this.isSaved && this.version != null && !this.isAhead;
  }

  get canUndo() {
    return this.#past.length > 0;
  }

  get canRedo() {
    return this.#future.length > 0;
  }

  /** Make one step that can be undone. @param {Edit} edit */
  change(edit) {
    this.begin()(edit);
  }

  /** For a drag: each edit that is passed to the result replaces the one before, and all are one step. */
  begin() {
    const before = JSON.stringify(this.work);
    let counted = false;
    return (/** @type {Edit} */ edit) => {
      this.work = JSON.parse(before);
      edit(this.document, this.work);
      if (!counted && JSON.stringify(this.work) !== before) {
        counted = true;
        this.#past = [...this.#past.slice(1 - MOST_STEPS), before];
        this.#future = [];
      }
      if (counted) this.#keep();
      else this.changed(); // an idle tab must not overwrite the copy of a busy one
    };
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }

  redo() {
    this.#travel(this.#future, this.#past);
  }

  /** Take up a stored venue in place of the work, as a step that can be undone. @param {Source} source */
  open({ document }) {
    this.change((_, work) => Object.assign(work, { document: folded(document ?? {}), sketch: null, unscaled: null }));
  }

  /** Go on from what the server now has. @param {Source} source */
  restart(source) {
    this.version = source.version;
    this.#saved = JSON.stringify(folded(source.document ?? {}));
    this.isAhead = source.document != null && !source.in_force;
    this.open(source);
    this.#keep();
  }

  /** @param {string[]} from @param {string[]} to */
  #travel(from, to) {
    const work = from.pop();
    if (!work) return;
    to.push(JSON.stringify(this.work));
    this.work = JSON.parse(work);
    this.#keep();
  }

  /** A typed password lasts as long as the tab. The copy that outlasts the tab has none. */
  #keep() {
    this.isRestored = false;
    const { version } = this;
    const work = structuredClone({ ...this.work, document: this.isSaved ? undefined : this.document });
    try {
      sessionStorage.setItem(STORE, JSON.stringify({ version, work }));
      for (const camera of itemsOf(work.document ?? {}, "cameras")) camera.source &&= masked(camera.source);
      localStorage.setItem(STORE, JSON.stringify({ version, work }));
      this.isKept = true;
    } catch {
      for (const store of [sessionStorage, localStorage]) store.removeItem(STORE);
      this.isKept = false; // too large for the browser's store
    }
    this.changed();
  }
}

/** A camera's source as the server would show it. @param {string | number} source */
export function masked(source) {
  if (typeof source !== "string" || !source.includes("://")) return source;
  return source
    .replace(/(:\/\/[^/:]*:).+(?=@)/s, `$1${MASK}`)
    .replace(/((?:pass|pwd|token|key|secret|auth)[a-z-]*=)[^&;]+/gi, `$1${MASK}`);
}
