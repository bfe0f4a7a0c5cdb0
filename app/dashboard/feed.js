// The live feed: keeps the newest of each message, knows how old they are, and reconnects by itself.

import { pause, query, Refusal, request, route } from "./api.js";
import { refusalOf } from "./dialog.js";
import { unpack } from "./floor/heat.js";
import { CHARTED_PAST } from "./panels/chart.js";

const STALE_AFTER = 3; // s without a newer state, which comes five times a second
const DEAD_AFTER = 10; // s of silence on a socket that still looks open
const RETRY = 1500; // ms
const CLEARED_KEPT = 120; // s for which a closed alert is still shown

const seconds = () => performance.now() / 1000;

export class Feed {
  /** @type {Venue | null} */ venue = null;
  /** @type {User | null} */ user = null;
  /** @type {State | null} */ state = null;
  /** @type {Forecast | null} */ forecast = null;
  /** @type {ForecastMap | null} */ map = null;
  /** @type {People | null} */ people = null;
  /** @type {Alert[]} */ alerts = [];
  /** @type {Command[]} */ commands = [];
  /** @type {View["cleared"]} */ cleared = [];
  /** @type {View["past"]} */ past = new Map();
  /** @type {TimetableEvent[] | null} */ timetable = null;
  /** @type {Accuracy | null} */ accuracy = null;
  #stateCame = 0;
  #catchingUp = false;

  /**
   * Follow the server, through any outage. Returns only when it no longer knows this user.
   * @param {() => void} changed @param {(why: string) => void} vacant called for as long as the server has no venue
   */
  async follow(changed, vacant) {
    for (;;) {
      try {
        this.user = await request("GET", route("me"));
        this.#takeVenue(await request("GET", route("venue")));
        await this.#listen(changed);
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        if (error.status === 401 || error.status === 403) return;
        if (error.status === 503 && error.message.includes("no venue")) vacant(error.message);
      }
      await pause(RETRY);
    }
  }

  /** @returns {View | null} */
  view() {
    const { venue, state, forecast, alerts, commands, past, map, people, timetable, accuracy } = this;
    if (!venue || !state) return null;
    const silence = seconds() - this.#stateCame;
    const now = state.time + silence; // this computer's own clock may be wrong
    const cleared = this.cleared.filter((alert) => now - alert.closed < CLEARED_KEPT);
    const canAct = this.user?.role === "operator" || this.user?.role === "admin";
    return {
      venue,
      state,
      forecast,
      alerts,
      cleared,
      commands,
      past,
      map,
      people,
      timetable,
      accuracy,
      replay: false,
      now,
      silence,
      stale: silence > STALE_AFTER,
      canAct,
    };
  }

  /** Fetch what the socket does not carry. A failure needs no word of its own: the stale banner says enough. */
  async poll() {
    if (this.view()?.stale ?? true) return;
    await refusalOf(request("GET", route("timetable")).then((events) => (this.timetable = events)));
    await refusalOf(request("GET", route("accuracy")).then((accuracy) => (this.accuracy = accuracy)));
  }

  /** A restarted server may run another venue, and then nothing known so far applies. @param {Venue} venue */
  #takeVenue(venue) {
    if (JSON.stringify(venue) === JSON.stringify(this.venue)) return;
    Object.assign(this, new Feed(), { venue, user: this.user });
  }

  /** @param {() => void} changed @returns {Promise<void>} when the connection is lost */
  #listen(changed) {
    const socket = new WebSocket(
      `${location.origin.replace("http", "ws")}${route("live")}?extra=commands,people,map,summary&without=forecast`,
    );
    return new Promise((resolve) => {
      const hangUp = () => {
        clearTimeout(watchdog);
        socket.onmessage = socket.onclose = null;
        socket.close();
        resolve();
      };
      let watchdog = setTimeout(hangUp, DEAD_AFTER * 1000);
      socket.onclose = hangUp;
      socket.onmessage = (message) => {
        clearTimeout(watchdog);
        watchdog = setTimeout(hangUp, DEAD_AFTER * 1000);
        this.#take(JSON.parse(message.data));
        changed();
      };
    });
  }

  /** @param {{type: string, data: any}} message */
  #take({ type, data }) {
    if (type === "state" && data.venue !== this.venue?.version) this.#catchUp(data);
    else if (type === "state") this.#takeState(data);
    else if (type === "alerts") this.#takeAlerts(data);
    else if (type === "summary") this.forecast = data;
    else if (type === "map") unpack(data).then((map) => (this.map = map));
    else if (type === "people") this.people = data;
    else if (type === "commands") this.commands = data;
  }

  /** The venue has been saved. Its first state waits for it, so that the two always match. @param {State} state */
  async #catchUp(state) {
    if (this.#catchingUp) return;
    this.#catchingUp = true;
    await refusalOf(
      request("GET", route("venue")).then((venue) => {
        if (venue.version !== state.venue) return;
        this.venue = venue;
        this.#takeState(state);
      }),
    );
    this.#catchingUp = false;
    this.poll();
  }

  /** @param {State} state */
  #takeState(state) {
    const span = (this.venue?.horizon ?? 0) * CHARTED_PAST;
    if (!this.state) refusalOf(this.#recall(state.time - span, state.time));
    if (state.time !== this.state?.time) this.#stateCame = seconds();
    this.state = state;
    for (const [id, { peak }] of Object.entries(state.zones)) {
      const past = this.past.get(id) ?? [];
      if (Math.abs(state.time - (past.at(-1)?.[0] ?? 0)) < Math.max(1, span / 60)) continue;
      this.past.set(id, [
        ...past.filter(([time]) => time < state.time && state.time - time < span),
        [state.time, peak],
      ]);
    }
  }

  /** The charts' past from before the page opened. @param {number} from @param {number} to */
  async #recall(from, to) {
    for (const [id, peaks] of Object.entries(await request("GET", query(route("history", "zones"), { from, to }))))
      this.past.set(id, [...peaks, ...(this.past.get(id) ?? [])]);
  }

  /** @param {Alert[]} alerts */
  #takeAlerts(alerts) {
    const view = this.view();
    const open = new Set(alerts.map((alert) => alert.id));
    // A forecast that has come true is no all-clear.
    const crowded = new Set(alerts.filter((alert) => alert.kind === "density").map((alert) => alert.zone));
    const gone = this.alerts.filter(({ id, kind, zone }) => !open.has(id) && !(kind === "forecast" && crowded.has(zone)));
    if (view) this.cleared = [...gone.map((alert) => ({ ...alert, closed: view.now })), ...view.cleared];
    this.alerts = alerts;
  }
}
