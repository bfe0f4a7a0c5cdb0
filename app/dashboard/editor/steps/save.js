// The last step: naming and saving the venue, its earlier versions, and the files that were uploaded.

import { request, route } from "../../api.js";
import { ask } from "../../dialog.js";
import { h } from "../../dom.js";
import { dated } from "../../words.js";
import { button, fields, note, row, section, table, textField } from "../forms.js";
import { save } from "../saving.js";
import { itemsOf } from "../things.js";

const MOST_VERSIONS = 50;
/** @type {Record<string, string>} */
const UPLOADS = { plan: "Plan", video: "Video", count: "Count model" };

const KEPT = "These stay on the server until you delete them. A video shows people, so delete it once you are done.";

/** @implements {Step} */
export class SaveStep {
  id = "save";
  name = "Go live";
  title = "Put it in force";
  /** @type {string[]} */ kinds = [];
  /** @type {Version[]} */ #versions = [];
  /** @type {Upload[]} */ #uploads = [];

  /** @param {import("../editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
  }

  done() {
    return this.editor.draft.isInForce;
  }

  async enter() {
    const lists = Promise.all([request("GET", route("venue", "versions")), request("GET", route("editor", "media"))]);
    [this.#versions, this.#uploads] = (await this.editor.during("Listing the versions", lists)) ?? [[], []];
    this.editor.refresh();
  }

  guide() {
    const { editor } = this;
    const { document, version } = editor.draft;
    /** @param {string} key */
    const take = (key) => (/** @type {string} */ text) =>
      editor.draft.change((document) => (text ? (document[key] = text) : delete document[key]));
    const cameras = itemsOf(document, "cameras");
    const pushes = cameras.some((camera) => camera.source == null || camera.edge);
    const hasDevices = itemsOf(document, "gates").length + itemsOf(document, "signs").length > 0;
    return [
      fields(
        "names",
        textField("The venue's name", document.name, take("name")),
        !version && textField("Its id in MQTT topics", document.id, take("id"), "venue"),
      ),
      !cameras.length && h("p", { class: "caution" }, "With no camera, the server sees nobody."),
      cameras
        .filter(({ source }) => String(source).startsWith("media/"))
        .map(({ id }) => h("p", { class: "caution" }, `${id} plays an uploaded video, not what is happening now.`)),
      this.done()
        ? [
            h("p", { class: "toned ok" }, "This venue is in force."),
            row(h("a", { class: "button primary", href: "/" }, "Open the control room")),
            (hasDevices || pushes) &&
              note("Each gate, sign and camera that connects by itself needs a token from the Access page there."),
          ]
        : row(button("Save the venue", () => save(editor), { class: "primary" })),
      this.#versions.length > 0 && section("Versions", this.#versionTable()),
      this.#uploads.length > 0 && section("Uploads", note(KEPT), this.#uploadTable()),
    ];
  }

  #versionTable() {
    const rows = this.#versions
      .toSorted((a, b) => b.time - a.time)
      .slice(0, MOST_VERSIONS)
      .map(({ version, time, by }) => [
        dated(time),
        by ?? "–",
        version === this.editor.draft.version
          ? "Current"
          : button("Go back", () => this.#goBack(version), { "aria-label": `Go back to ${dated(time)}` }),
      ]);
    return [
      table(["Saved", "By", "Action"], rows),
      note("Going back opens that version here. Save to put it in force."),
    ];
  }

  /** @param {string} version */
  async #goBack(version) {
    const source = await this.editor.during("Opening it", request("GET", route("venue", "versions", version)));
    if (!source) return;
    this.editor.draft.open(source);
    this.editor.fit();
  }

  #uploadTable() {
    const named = JSON.stringify(this.editor.draft.document);
    const rows = this.#uploads.map(({ file, bytes, time }) => {
      const name = `${UPLOADS[file.split(/[/-]/)[1]]}, ${dated(time)}`;
      const removal = button("Delete", () => this.#delete(file, name), { "aria-label": `Delete ${name}` });
      return [name, (bytes / 1e6).toFixed(1), named.includes(file) ? "In use" : removal];
    });
    return table(["File", "MB", "Action"], rows);
  }

  /** @param {string} file @param {string} name */
  #delete(file, name) {
    ask({
      title: `Delete ${name}?`,
      body: [h("p", {}, "An earlier version that uses it will lack it.")],
      confirm: "Delete it",
      grave: true,
      submit: () => request("DELETE", route("editor", ...file.split("/"))).then(() => this.enter()),
    });
  }
}
