// Putting the draft in force, or giving it up.

import { Refusal, request, route } from "../api.js";
import { ask } from "../dialog.js";
import { h } from "../dom.js";

/** @typedef {import("./editor.js").Editor} Editor */

const PATIENCE = 300_000; // ms: the server works out a large floor before it answers

/** @returns {Promise<Source>} */
export const currentSource = () => request("GET", route("venue", "source"));

/** @param {Editor} editor */
export async function save(editor) {
  const { draft, reviewer } = editor;
  const current = await editor.during("Looking at the venue in force", currentSource());
  if (!current) return;
  const isOvertaken = current.version !== draft.version;
  const effect = current.version
    ? "It takes effect at once. Alerts, holds and tracks carry on, and the version in force is kept."
    : "The server starts to watch the venue. You can change it again at any time.";
  ask({
    title: current.version ? "Save this venue?" : "Start this venue?",
    body: [
      h("p", {}, effect),
      isOvertaken &&
        h(
          "p",
          { class: "caution" },
          "Another version was saved since you began. Yours replaces it, without its changes.",
        ),
      draft.work.sketch && h("p", { class: "caution" }, "The shape that is half drawn is left out."),
    ],
    confirm: isOvertaken ? "Replace it" : current.version ? "Save and apply" : "Save and start",
    grave: isOvertaken,
    async submit() {
      const [first] = reviewer.isCurrent ? editor.problems : [];
      if (first) throw new Refusal(422, `Mend its problems first. ${first.words}.`);
      const body = { version: current.version, document: draft.document };
      draft.restart(await request("PUT", route("venue", "source"), body, { patience: PATIENCE }));
      editor.step.enter?.();
    },
  });
}

/** @param {Editor} editor */
export function discard(editor) {
  ask({
    title: "Discard your changes?",
    body: [h("p", {}, "The editor goes back to what the server has. Undo brings them back until you leave this page.")],
    confirm: "Discard them",
    grave: true,
    async submit() {
      editor.draft.restart(await currentSource());
      editor.fit();
    },
  });
}
