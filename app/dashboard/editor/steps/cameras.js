// The step that adds cameras: where each one's pictures come from, and the panel that shows them.

import { ask, field, refusalOf } from "../../dialog.js";
import { byId, h, show } from "../../dom.js";
import { masked } from "../draft.js";
import { button, fields, note, row, section, uploadButton } from "../forms.js";
import { KINDS } from "../kinds.js";
import { nameField, partForm, thingButtons } from "../properties.js";
import { loadPicture, Surface } from "../surface.js";
import { add, itemsOf, set } from "../things.js";
import { commission, upload, VIDEOS } from "../uploading.js";
import { Calibrating } from "./calibrating.js";
import { Counting } from "./counting.js";
import { Masking } from "./masking.js";

/** @typedef {import("../things.js").Thing} Thing */
/** @typedef {{picture: HTMLImageElement | null, refusal: string}} Still */

/** @implements {Step} */
export class CamerasStep {
  id = "cameras";
  name = "Cameras";
  title = "Add the cameras";
  kinds = ["cameras"];
  /** By source, or by the name of a camera that has none. Pictures stay in this page. @type {Map<unknown, Still>} */
  #stills = new Map();
  #framed = "";

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    /** @type {Surface} */
    this.screen = new Surface(
      byId("picture"),
      () => this.#pictureTool(),
      (pen) => this.#paint(pen),
    );
    this.calibrating = new Calibrating(editor, this.screen);
    this.counting = new Counting(editor, this.screen);
    this.masking = new Masking(editor, this.screen);
  }

  /** @returns {Thing | null} */
  get #camera() {
    return this.editor.step === this ? this.editor.selected : null;
  }

  done() {
    const { draft, problems } = this.editor;
    return itemsOf(draft.document, "cameras").length > 0 && !problems.some(({ thing }) => thing?.kind === "cameras");
  }

  stop() {
    this.calibrating.stop();
    this.counting.stop();
    this.masking.stop();
  }

  guide() {
    const { editor } = this;
    const camera = this.#camera;
    if (camera && this.counting.isAt(camera)) return this.counting.guide(camera);
    const hasPicture = camera != null && this.#still(camera)?.picture != null;
    const addition = () => editor.draft.change((document) => editor.select(add(document, "cameras", null)));
    return [
      !camera &&
        note(
          "The server finds people in each camera's pictures. To place them, it must know which floor a picture shows.",
        ),
      row(button("Add a camera", addition, { class: !camera && "primary" })),
      thingButtons(editor),
      camera && this.#source(camera),
      camera && (camera.item.source == null || camera.item.sender != null) && partForm(editor, camera),
      camera && this.calibrating.guide(camera, hasPicture),
      camera && this.#view(camera),
      camera && this.masking.guide(camera, hasPicture),
      camera?.item.source != null && this.counting.offer(camera),
      camera && row(button("Delete camera", () => editor.remove(camera))),
    ];
  }

  tool() {
    const camera = this.#camera;
    return camera && this.#still(camera)?.picture ? this.calibrating.onPlan(camera) : null;
  }

  /** @param {CanvasRenderingContext2D} pen */
  overlay(pen) {
    if (this.#camera) this.calibrating.paintPlan(pen, this.#camera);
  }

  shown() {
    const camera = this.#camera;
    if (camera?.item.source != null && !this.#still(camera)) this.#fetch(camera);
    const shown = this.#shown();
    byId("camera").hidden = !shown;
    byId("sheet").hidden = camera != null && this.counting.isAt(camera);
    if (!shown) return;
    if (this.#framed !== (this.#framed = `${camera?.index} ${shown.bounds}`)) this.screen.viewport.frame(shown.bounds);
    show(byId("picture-bar"), h("p", {}, this.#pictureTool().hint), this.screen.zoomButtons("the picture"));
    this.screen.redraw();
    this.counting.shown();
  }

  /** @param {Thing} camera */
  #still({ item, name }) {
    return this.#stills.get(item.source ?? name);
  }

  /** A picture's units are the calibration's pixels, with y upwards as on the plan. */
  #shown() {
    const camera = this.#camera;
    const picture = camera && (this.counting.isAt(camera) ? this.counting.picture : this.#still(camera)?.picture);
    if (!picture) return null;
    const isFixed = camera.item.calibration?.length && camera.item.resolution;
    /** @type {XY} */ const size = isFixed ? camera.item.resolution : [picture.naturalWidth, picture.naturalHeight];
    return { camera, picture, size, bounds: /** @type {Bounds} */ ([0, -size[1], size[0], 0]) };
  }

  /** @returns {Tool} */
  #pictureTool() {
    const shown = this.#shown();
    if (!shown) return { hint: "" };
    const { camera, size } = shown;
    if (this.counting.isAt(camera)) return this.counting.tool();
    return this.masking.isDrawing ? this.masking.tool(camera, size) : this.calibrating.onPicture(camera, size);
  }

  /** @param {CanvasRenderingContext2D} pen */
  #paint(pen) {
    const shown = this.#shown();
    if (!shown) return;
    this.screen.lay(pen, shown.picture, shown.bounds);
    this.masking.paint(pen, shown.camera);
  }

  /** @param {Thing} camera */
  #source(camera) {
    const { editor } = this;
    const { source, sender } = camera.item;
    const [still, isStream] = [this.#still(camera), String(source).includes("://")];
    /** @param {File} file */
    const useVideo = async (file) => {
      const video = await editor.during("Uploading the video", upload("videos", file));
      const target = editor.things.find(({ kind, name }) => kind === "cameras" && name === camera.name);
      if (video && target) editor.draft.change((document) => set(document, target, "source", video.file));
    };
    const words =
      source == null
        ? "Give its address, or a video to try things with. A camera that sends positions by itself needs neither."
        : String(source).startsWith("media/")
          ? "An uploaded video, played in a loop. It stays on the server until you delete it under Go live. " +
            "Before a real event, give the camera's address."
          : String(masked(source));
    return section(
      "Camera",
      fields(`camera ${camera.index}`, nameField(editor, camera)),
      note(sender ? "Another maker's system sends what it sees." : words),
      still?.refusal && h("p", { class: "problem" }, still.refusal),
      row(
        !sender && [
          button(isStream ? "Change its address" : "Give its address", () => this.#askAddress(camera)),
          uploadButton("Upload a video", VIDEOS, useVideo),
        ],
        (isStream || still?.refusal) && source != null && button("New picture", () => this.#fetch(camera)),
        !still?.picture && uploadButton("Use a snapshot", ".png,.jpg,.jpeg", (file) => this.#useSnapshot(camera, file)),
      ),
    );
  }

  /** @param {Thing} camera */
  #view(camera) {
    const { editor } = this;
    const isDrawing = editor.drawn === "cameras";
    const unset = () => editor.draft.change((document) => set(document, camera, "covers", undefined));
    return section(
      "What it sees",
      note(camera.item.covers || isDrawing ? KINDS.cameras.about : "The floor within its pairs, unless you draw it."),
      row(
        button("Draw what it sees", () => editor.draw(isDrawing ? null : "cameras"), {
          "aria-pressed": String(isDrawing),
        }),
        camera.item.covers && camera.item.calibration && button("Go by the pairs", unset),
      ),
    );
  }

  /** @param {Thing} camera */
  #askAddress(camera) {
    const { source } = camera.item;
    const address = h("input", {
      value: String(source).includes("://") && masked(source),
      placeholder: "rtsp://user:password@192.0.2.7/stream",
      autocomplete: "off",
      spellcheck: "false",
    });
    ask({
      title: `The address of ${camera.name}`,
      body: [
        field("Address", address),
        note("The password is hidden from here on. Leave it all empty for no address."),
      ],
      confirm: "Use it",
      submit: async () => {
        const typed = address.value.trim();
        if (typed !== masked(source))
          this.editor.draft.change((document) => set(document, camera, "source", typed || undefined));
      },
    });
  }

  /** @param {Thing} camera */
  async #fetch({ item: { id, source } }) {
    /** @type {Still} */ const still = { picture: this.#stills.get(source)?.picture ?? null, refusal: "" };
    this.#stills.set(source, still);
    const taking = commission("picture", { id, source }).then(async ({ picture }) => {
      still.picture = await loadPicture(picture);
    });
    await this.editor.during(
      "Getting the camera's picture",
      refusalOf(taking).then((refusal) => (still.refusal = refusal)),
    );
  }

  /** For a camera that the server cannot reach. @param {Thing} camera @param {File} file */
  async #useSnapshot({ item, name }, file) {
    const picture = await loadPicture(URL.createObjectURL(file)).catch(() => null);
    this.#stills.set(item.source ?? name, { picture, refusal: picture ? "" : `${file.name} is not a picture.` });
    this.editor.refresh();
  }
}
