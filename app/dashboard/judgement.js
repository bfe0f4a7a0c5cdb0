// What the data means for the operator: which zone comes first, what is in force, and the headline. No DOM here.

import { capital, clock, count, countdown, density, duration, reading, setting } from "./words.js";

const OLD_FORECAST = 30; // s; an older one is no ground for calling anything clear
const RELIEF_SHOWN = 20; // s
const UNREAD = "The server is not measuring. Its first start takes a minute or two";

/** @param {View} view */
export function currentForecast({ forecast, now, venue }) {
  return forecast && now - forecast.time < Math.min(OLD_FORECAST, venue.horizon) ? forecast : null;
}

/** @param {Alert} alert */
export const aboutCrowding = (alert) => alert.kind === "density" || alert.kind === "forecast";

/** A forecast alert outlasts the forecasts that raised it. Whether they have ended, with its zone in full view. @param {View} view @param {Alert} alert */
export function easing(view, alert) {
  const zones = currentForecast(view)?.zones;
  if (alert.kind !== "forecast" || !zones || view.state.zones[alert.subject]?.status === "unknown") return false;
  // It may speak for a neighbour that shares its patch of crowding.
  const speaksFor = (/** @type {string} */ id) =>
    id === alert.zone || !view.alerts.some((other) => other.zone === id && aboutCrowding(other));
  return Object.entries(zones).every(([id, zone]) => zone[`time_to_${alert.level}`] == null || !speaksFor(id));
}

/** "critical in 24 s". @param {View} view @param {Alert} alert about crowding */
export function howSoon(view, alert) {
  if (alert.kind === "density") return `${alert.level} now`;
  return easing(view, alert) ? "easing" : countdown(alert.level, (alert.due ?? 0) - view.now);
}

/** Whether it still calls for an operator. @param {Alert} alert */
export const unanswered = (alert) => !alert.acknowledged && !alert.shelved;

/**
 * @typedef {object} Standing
 * @property {Zone} zone
 * @property {ZoneState} measured
 * @property {Level} level
 * @property {string} verdict
 * @property {number[]} urgency compared item by item; the lowest comes first
 */

/** The zones, the most urgent first. @param {View} view @returns {Standing[]} */
export function rankZones(view) {
  const first = (/** @type {Standing} */ a, /** @type {Standing} */ b) =>
    a.urgency[0] - b.urgency[0] || a.urgency[1] - b.urgency[1];
  return view.venue.zones.map((zone) => standing(zone, view)).sort(first);
}

/** @param {Zone} zone @param {View} view @returns {Standing} */
function standing(zone, view) {
  const measured = view.state.zones[zone.id] ?? { status: "unknown", density: null, peak: null, seen: 0 };
  const forecast = currentForecast(view);
  const ahead = forecast?.zones[zone.id];
  const age = view.now - (forecast?.time ?? 0);
  // An alert outlasts the forecast that raised it, and its zone is not clear until it has.
  const alert = view.alerts.find((alert) => alert.kind === "forecast" && alert.zone === zone.id);
  const wait = (alert?.due ?? 0) - view.now;
  const load = (measured.peak ?? 0) / zone.critical;
  /** @param {Level} level @param {string} verdict @param {number[]} urgency */
  const is = (level, verdict, ...urgency) => ({ zone, measured, level, verdict, urgency });

  if (view.stale) return is("unknown", view.replay ? "no record" : "no live data", 0, 0);
  if (measured.status === "critical") return is("critical", "critical now", 0, -load);
  if (ahead?.time_to_critical != null) {
    return is("critical", countdown("critical", ahead.time_to_critical - age), 1, ahead.time_to_critical);
  }
  if (alert?.level === "critical") return is("critical", howSoon(view, alert), 1, wait);
  if (measured.status === "warning") return is("warning", "warning now", 2, -load);
  if (ahead?.time_to_warning != null) {
    return is("warning", countdown("warning", ahead.time_to_warning - age), 3, ahead.time_to_warning);
  }
  if (alert) return is("warning", howSoon(view, alert), 3, wait);
  if (measured.status === "unknown") {
    if (measured.lower_bound) return is("unknown", "too dense to count", 4, -1);
    return is("unknown", measured.seen ? `${Math.round(measured.seen * 100)}% seen` : "unseen", 4, measured.seen);
  }
  return is("ok", ahead ? "clear" : "clear now", 5, -Math.floor(load * 2)); // in coarse steps, or calm zones would swap places all the time
}

/**
 * @typedef {object} Device
 * @property {DeviceKind} kind
 * @property {string} id
 * @property {Gate | Sign} given as the venue describes it
 * @property {DeviceState} live
 * @property {string} wanted
 * @property {boolean} acting told to be in another state than its normal one
 * @property {boolean} failing
 */

/** @param {View} view @returns {Device[]} */
export function devices({ venue, state }) {
  /** @param {DeviceKind} kind @param {Gate | Sign} given @param {DeviceState} live @param {string} normal */
  const device = (kind, given, live, normal) => ({
    kind,
    id: given.id,
    given,
    live,
    wanted: setting({ ...live, state: live.desired }),
    acting: live.desired !== normal,
    failing: !["confirmed", "assumed", "pending"].includes(live.status),
  });
  return [
    ...venue.gates.map((gate) => device("gate", gate, state.gates[gate.id], gate.normal)),
    ...venue.signs.map((sign) => device("sign", sign, state.signs[sign.id], "normal")),
  ];
}

/** @typedef {[title: string, detail: string]} Answer */
/** @typedef {{level: Level | "relieved", where: Answer, when: Answer, action: Answer}} Headline */

/** Where the trouble will be, how soon, and what is being done. @param {View} view @returns {Headline} */
export function headline(view) {
  if (view.stale && view.replay) {
    return {
      level: "unknown",
      where: ["Nothing recorded", "The server was not running, or not recording"],
      when: [`${duration(view.silence)} old`, `The last record is from ${clock(view.state.time)}`],
      action: ["Not known", "A device that hears nothing goes to its fallback"],
    };
  }
  if (view.stale) {
    return {
      level: "unknown",
      where: ["No live data", "Nothing on this page is current"],
      when: [`${duration(view.silence)} old`, "Reconnecting"],
      action: ["Use your radios", "A device that hears nothing goes to its fallback"],
    };
  }
  const crowding = view.alerts.filter(aboutCrowding);
  const alert = crowding.find(({ level }) => level === "critical") ?? crowding[0];
  const action = beingDone(view, alert);
  const fault = view.alerts.find(({ level }) => level === "critical");
  if (alert && (alert.level === "critical" || !fault))
    return { level: alert.level, ...trouble(view, alert, crowding.length - 1), action };
  if (view.state.emergency) {
    return {
      level: "critical",
      where: ["Whole venue", `${count(view.state.people)} people in view`],
      when: ["Emergency now", "Until an operator resets it"],
      action,
    };
  }
  if (fault)
    return {
      level: "critical",
      where: [capital(fault.subject), fault.message],
      when: ["Now", `Since ${clock(fault.time)}`],
      action,
    };
  return { ...quiet(view), action };
}

/** @param {View} view @param {Alert} alert @param {number} others @returns {Pick<Headline, "where" | "when">} */
function trouble(view, alert, others) {
  const id = alert.zone ?? alert.subject;
  const ahead = currentForecast(view)?.zones[id];
  const limit = view.venue.zones.find((zone) => zone.id === id)?.[alert.level];
  const highest = ahead ? `Forecast peak ${density(ahead.highest)}, ` : "";
  return {
    where: [id, `${reading(view.state.zones[id])} persons/m² now${others ? ` · and ${others} more` : ""}`],
    when: [capital(howSoon(view, alert)), capital(`${highest}limit ${density(limit)} persons/m²`)],
  };
}

/** With no alert about crowding. Calm is claimed only for what is seen and forecast. @param {View} view @returns {Omit<Headline, "action">} */
function quiet(view) {
  const forecast = currentForecast(view);
  const [worst] = rankZones(view);
  const unseen = view.venue.zones.filter(({ id }) => view.state.zones[id]?.status === "unknown");
  const statuses = Object.values(view.state.cameras).map(({ status }) => status);
  const lost = statuses.some((status) => status !== "live");
  const relieved = view.cleared.find((alert) => aboutCrowding(alert) && view.now - alert.closed < RELIEF_SHOWN);
  const watched = `${count(view.state.people)} people in view`;
  /** @type {Answer} */
  const when = forecast
    ? [
        `Clear for ${duration(forecast.lead.at(-1) ?? 0)}`,
        `No limit is forecast to be reached${unseen.length ? " where cameras see" : ""}`,
      ]
    : [
        "No forecast",
        view.forecast || view.state.ready ? "Only measured density is watched" : "The server is getting ready",
      ];

  if (worst.level === "critical" || worst.level === "warning") {
    return { level: worst.level, where: [worst.zone.id, watched], when: [capital(worst.verdict), "No alert so far"] };
  }
  if (unseen.length) {
    const title = unseen.length === 1 ? `${unseen[0].id} unseen` : `${unseen.length} zones unseen`;
    return {
      level: "unknown",
      where: [title, "Hatched floor may be crowded"],
      when: lost ? ["Not known", statuses.includes("unread") ? UNREAD : "A camera is lost"] : when,
    };
  }
  if (!forecast) return { level: "unknown", where: ["Nowhere now", watched], when };
  if (relieved) {
    const where = `${relieved.zone ?? relieved.subject} relieved`;
    return { level: "relieved", where: [where, `Its alert cleared ${duration(view.now - relieved.closed)} ago`], when };
  }
  return { level: "ok", where: ["All zones clear", watched], when };
}

/** @param {View} view @param {Alert | undefined} alert @returns {Answer} */
function beingDone(view, alert) {
  const { emergency, proposal, advice } = view.state;
  const all = devices(view);
  const acting = all.filter((device) => device.acting || device.live.order);
  /** @param {Device[]} some */
  const confirmations = (some) => {
    const done = some.filter(({ live }) => live.status === "confirmed").length;
    return some.length === 1
      ? done
        ? "Confirmed by the device"
        : "Not confirmed"
      : `${done} of ${some.length} devices confirmed`;
  };
  if (emergency) return ["Evacuating", all.length ? confirmations(all) : "No gates or signs to command"];
  if (proposal)
    return [
      view.canAct ? "Your approval is needed" : "Waiting for approval",
      proposal.changes.map((change) => `${change.device}: ${setting(change)}`).join(" · "),
    ];
  if (advice) return ["This needs an operator", advice];
  if (acting.length) {
    const since = (/** @type {Device} */ device) =>
      view.commands.find((c) => c.kind === device.kind && c.device === device.id)?.id ?? 0;
    const [newest, ...rest] = acting.toSorted((a, b) => since(b) - since(a));
    const others = rest.map((device) => ` · ${device.id}: ${device.wanted}`).join("");
    return [`${newest.id}: ${newest.wanted}`, confirmations(acting) + others];
  }
  if (view.state.paused) return ["Automation is paused", "Every plan waits for an operator's approval"];
  if (alert?.level === "critical") return ["Nothing yet", alert.advice ?? "No gate or sign has been changed"];
  const failing = all.filter((device) => device.failing).length;
  if (failing) return ["Watching", `${failing} of ${all.length} devices are not answering as they should`];
  return ["Watching", all.length ? "Gates and signs are in their normal states" : "This venue has no gates or signs"];
}
