// The replay's bar: the period, the timeline with its alerts, the journal, and the ways to a report.

import { query, request, route } from "../api.js";
import { attempt } from "../dialog.js";
import { byId, h, show, svg } from "../dom.js";
import { nothing } from "../panels/parts.js";
import { capital, clock, count, dated, localTime } from "../words.js";
import { askHold } from "./holds.js";
import { MOST_ENTRIES } from "./player.js";

const ROWS = 200; // of the journal, round the moment shown
const AFTER = 1.2; // s after an entry, by when a recorded view shows it
const PATIENCE = 600_000; // ms, for an export
const TIMEZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const input = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));

export class Controls {
  #shownPeriod = "";

  /** @param {import("./player.js").Player} player */
  constructor(player) {
    this.player = player;
    const speed = () => Number(input("speed").value);
    byId("play").onclick = () => player.play(player.speed ? 0 : speed());
    byId("speed").onchange = () => player.speed && player.play(speed());
    byId("moment").oninput = () => player.seek(player.from + input("moment").valueAsNumber);
    byId("period").onsubmit = (event) => {
      event.preventDefault();
      const [from, to] = ["from", "to"].map((id) => new Date(input(id).value).getTime() / 1000);
      player.open(from, to, from);
    };
  }

  /** @param {User} user */
  draw(user) {
    const { from, to, time, speed, problem, entries, view } = this.player;
    if (this.#shownPeriod !== `${from} ${to}`) {
      this.#shownPeriod = `${from} ${to}`;
      [input("from").value, input("to").value] = [localTime(from), localTime(to)];
      input("moment").max = String(to - from);
    }
    input("moment").valueAsNumber = time - from;
    byId("moment").setAttribute("aria-valuetext", dated(time));
    show(byId("replay-time"), to ? dated(view?.now ?? time) : "");
    show(byId("play"), speed ? "Pause" : "Play");
    const cut =
      entries.length === MOST_ENTRIES && `Only the last ${count(MOST_ENTRIES)} entries of this period are listed.`;
    show(byId("replay-problem"), capital(problem) || cut);
    show(byId("timeline"), timeline(entries, from, to));
    show(byId("exports"), to > 0 && this.#exports(user));
    show(byId("journal"), this.#journal());
  }

  /** @param {User} user */
  #exports(user) {
    const { from, to } = this.player;
    const period = { from, to, timezone: TIMEZONE };
    /** @param {string} label @param {string} name */
    const download = (label, name) => h("button", { onclick: () => attempt(save(name, period)) }, label);
    return h(
      "div",
      { class: "buttons" },
      h("a", { class: "button primary", href: query(route("report"), period), target: "_blank" }, "Report"),
      download("Tables (CSV)", "tables.zip"),
      (user.role !== "viewer" && [
        download("Tracks (CSV)", "tracks.csv"),
        h("button", { onclick: () => attempt(askHold(from, to, user)) }, "Hold…"),
      ]) ||
        null,
    );
  }

  /** The newest first, with what is still to come greyed. */
  #journal() {
    const { player } = this;
    const { entries, time } = player;
    const next = entries.findLastIndex((entry) => entry.time <= time) + 1;
    const first = Math.max(0, next - ROWS / 2);
    const rows = entries
      .slice(first, next + ROWS / 2)
      .map((entry, place) =>
        h(
          "li",
          { "data-key": `${entry.time} ${first + place}`, class: entry.time > time ? "later" : null },
          h(
            "button",
            { onclick: () => player.seek(entry.time + AFTER) },
            h("time", {}, clock(entry.time)),
            h("span", {}, entry.by && h("b", {}, `${entry.by}: `), entry.text),
          ),
        ),
      );
    return rows.length ? rows.reverse() : nothing("Nothing happened in this period");
  }
}

/** A bar for each alert, for as long as it was open, and a tick for each command. @param {Entry[]} entries @param {number} from @param {number} to */
function timeline(entries, from, to) {
  const paths = { warning: "", critical: "", acting: "" };
  const x = (/** @type {number} */ time) => ((1000 * (time - from)) / (to - from || 1)).toFixed(1);
  /** @type {Map<number, number>} when each alert next changed */
  const ends = new Map();
  for (const { kind, time, data } of entries.toReversed()) {
    if (kind === "command") paths.acting += `M${x(time)},0h2v3h-2z`;
    if (kind !== "alert") continue;
    const level = /** @type {Alert} */ (data).level;
    if (data.open) paths[level] += `M${x(time)},10V${level === "critical" ? 4 : 7}H${x(ends.get(data.id) ?? to)}h1V10z`;
    ends.set(data.id, time);
  }
  return svg(
    "svg",
    { viewBox: "0 0 1000 10", preserveAspectRatio: "none", "aria-hidden": "true" },
    Object.entries(paths).map(([name, d]) => svg("path", { class: name, d })),
  );
}

/** Through a request, so that a refusal is shown and not saved. @param {string} name @param {Record<string, string | number>} period */
async function save(name, period) {
  document.body.classList.add("is-busy");
  try {
    const file = await request("GET", query(route("report", name), period), undefined, { patience: PATIENCE });
    const href = URL.createObjectURL(file);
    h("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  } finally {
    document.body.classList.remove("is-busy");
  }
}
