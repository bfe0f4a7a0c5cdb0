// The picture of the building, under all that is drawn.

import { route } from "../api.js";
import { byId } from "../dom.js";
import { rule } from "./painting.js";
import { loadPicture } from "./surface.js";

const UNSCALED_WIDTH = 50; // m that a picture is taken to span until its scale is set

export class Backdrop {
  /** @type {HTMLImageElement | null} */ #picture = null;
  /** @type {string | undefined} */ #file;
  #canvas = /** @type {HTMLCanvasElement} */ (byId("backdrop"));
  #painted = "";
  isMissing = false;

  /** @param {import("./draft.js").Draft} draft @param {() => void} loaded */
  constructor(draft, loaded) {
    this.draft = draft;
    this.loaded = loaded;
  }

  /** Load the picture that the draft names, if it is another. */
  async follow() {
    const file = this.draft.work.unscaled ?? this.draft.document.plan?.picture;
    if (file === this.#file) return;
    [this.#file, this.#picture, this.isMissing] = [file, null, false];
    const picture = file ? await loadPicture(route("editor", ...file.split("/"))).catch(() => null) : null;
    if (file !== this.#file) return;
    [this.#picture, this.isMissing] = [picture, Boolean(file) && !picture];
    this.loaded();
  }

  /** @returns {{scale: number, origin: XY, bounds: Bounds} | null} */
  get placing() {
    if (!this.#picture) return null;
    const { naturalWidth: width, naturalHeight: height } = this.#picture;
    const plan = this.draft.work.unscaled ? null : this.draft.document.plan;
    const { scale = UNSCALED_WIDTH / width, origin: [x, y] = [0, 0] } = plan ?? {};
    return { scale, origin: [x, y], bounds: [x, y, x + width * scale, y + height * scale] };
  }

  /**
   * On a layer of its own, as a large picture is slow to draw. Without one, a grid.
   * @param {import("./surface.js").Surface} surface @param {boolean} isVeiled so that what is drawn stands out
   */
  paint(surface, isVeiled) {
    const [{ viewport }, { placing }] = [surface, this];
    const key = JSON.stringify([viewport.key, viewport.middle, viewport.size, placing, this.#file]);
    this.#canvas.className = !placing ? "" : isVeiled ? "paper veiled" : "paper";
    if (key === this.#painted) return;
    this.#painted = key;
    const pen = viewport.begin(this.#canvas);
    if (this.#picture && placing) surface.lay(pen, this.#picture, placing.bounds);
    else rule(pen, viewport);
  }
}
