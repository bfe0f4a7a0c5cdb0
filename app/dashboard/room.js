// The control room: one live feed, and the page that is open. Alarms, banners and the emergency are live on every page.

import { Alarm } from "./alarm.js";
import { request, route } from "./api.js";
import { refusalOf } from "./dialog.js";
import { byId, show } from "./dom.js";
import { Plan } from "./floor/plan.js";
import { accessPage } from "./pages/access.js";
import { readinessPage } from "./pages/readiness.js";
import { accuracyTable } from "./panels/accuracy.js";
import { alertRows, alertTools } from "./panels/alerts.js";
import { cameraRows, commandRows, deviceRows, deviceTools } from "./panels/devices.js";
import { proposalCard } from "./panels/proposal.js";
import { banners, emergencyButton, headlineCards, soundButton, title, vitals } from "./panels/status.js";
import { timetableRows } from "./panels/timetable.js";
import { zoneCards } from "./panels/zones.js";
import { Controls } from "./replay/controls.js";
import { Player } from "./replay/player.js";

const TICK = 500; // ms: countdowns and the stale banner must move on when no message comes
const POLL = 5000; // ms, for what the feed does not carry
const GATHER = 30; // ms in which messages that come together are drawn together

export class Room {
  #page = "";
  /** @type {Plan | null} */ #plan = null;
  /** @type {Readiness | null} */ #readiness = null;
  /** @type {Holder[]} */ #holders = [];
  #alarm = new Alarm();
  #player = new Player(() => this.refresh());
  #controls = new Controls(this.#player);
  #timers = [setInterval(() => this.refresh(), TICK), setInterval(() => this.#poll(), POLL)];
  #due = 0;
  #closed = false;

  /** @param {import("./feed.js").Feed} feed @param {() => void} ready called before each drawing */
  constructor(feed, ready) {
    this.feed = feed;
    this.ready = ready;
    onhashchange = () => this.refresh();
  }

  refresh() {
    const live = this.feed.view();
    if (live && !this.#closed) this.#alarm.update(live); // not on a timer, which a hidden tab delays by up to a minute
    this.#due ||= setTimeout(() => {
      this.#due = 0;
      if (!this.#closed) this.#draw();
    }, GATHER);
  }

  close() {
    this.#closed = true;
    this.#player.play(0);
    this.#timers.forEach(clearInterval);
  }

  #draw() {
    const [live, user] = [this.feed.view(), this.feed.user];
    if (!live || !user) return;
    this.ready();
    this.#turnTo(location.hash.slice(1), user);
    const shown = this.#page === "replay" ? this.#player.view : live;
    fill({
      title: title(live),
      vitals: shown && vitals(shown),
      user: `${user.name} · ${user.role}`,
      sound: soundButton(),
      emergency: emergencyButton(live),
      banners: banners(live, this.#page !== "live"),
    });
    const marks = [
      live.state.rehearsal && "Rehearsal",
      this.#page === "replay" && "Replay",
      live.venue.name,
      "crowdward",
    ];
    document.title = (live.alerts.length ? `(${live.alerts.length}) ` : "") + marks.filter(Boolean).join(" · ");
    document.body.classList.toggle("is-stale", Boolean(shown?.stale));
    document.body.classList.toggle("is-rehearsal", live.state.rehearsal);

    const floor = this.#page === "live" || this.#page === "replay";
    byId("watch").hidden = !floor || !shown;
    byId("page").hidden = floor;
    if (floor && shown) this.#drawFloor(shown);
    if (this.#page === "replay") this.#controls.draw(user);
    if (this.#page === "readiness") fill({ page: readinessPage(live, this.#readiness) });
    if (this.#page === "access") fill({ page: accessPage(live, user, this.#holders, () => this.#poll()) });
  }

  /** @param {View} view */
  #drawFloor(view) {
    fill({
      headline: headlineCards(view),
      zones: zoneCards(view),
      proposal: proposalCard(view),
      "alert-tools": alertTools(view),
      alerts: alertRows(view),
      "device-tools": deviceTools(view),
      devices: deviceRows(view),
      commands: commandRows(view),
      cameras: cameraRows(view),
      timetable: timetableRows(view, () => this.#poll()),
      accuracy: accuracyTable(view.accuracy),
    });
    if (this.#plan?.venue.version !== view.venue.version) this.#plan = new Plan(view.venue);
    this.#plan.show(view);
  }

  /** @param {string} wanted @param {User} user */
  #turnTo(wanted, user) {
    const pages = ["live", "replay", "readiness", ...(user.role === "admin" ? ["access"] : [])];
    const page = pages.includes(wanted) ? wanted : "live";
    if (page === this.#page) return;
    document.body.dataset.page = this.#page = page;
    for (const link of /** @type {NodeListOf<HTMLAnchorElement>} */ (document.querySelectorAll("nav a"))) {
      link.hidden = link.hash ? !pages.includes(link.hash.slice(1)) : user.role !== "admin"; // the editor
      link.ariaCurrent = link.hash === `#${page}` ? "page" : null;
    }
    this.#player.play(0);
    if (page === "replay") this.#player.openLatest();
    this.#poll();
  }

  /** A failure needs no word of its own: the stale banner says that the server is away. */
  async #poll() {
    if (this.feed.view()?.stale ?? true) return;
    if (this.#page === "live") await this.feed.poll();
    else if (this.#page === "readiness")
      await refusalOf(request("GET", route("readiness")).then((got) => (this.#readiness = got)));
    else if (this.#page === "access")
      await refusalOf(request("GET", route("tokens")).then((got) => (this.#holders = got)));
    this.refresh();
  }
}

/** @param {Record<string, import("./dom.js").Child | import("./dom.js").Child[]>} contents by element id */
function fill(contents) {
  for (const [id, content] of Object.entries(contents)) show(byId(id), content);
}
