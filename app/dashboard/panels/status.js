// The top of the page: the bar, the banners and the headline.

import { h } from "../dom.js";
import { currentForecast, devices, headline, unanswered } from "../judgement.js";
import { declareEmergency, pauseAutomation, resetEmergency } from "../orders.js";
import { hearing, mute } from "../sound.js";
import { clock, count, duration } from "../words.js";

/** @param {View} view */
export function title({ venue, state }) {
  return [
    h("h1", {}, venue.name || venue.id),
    state.rehearsal && h("span", { class: "rehearsal", title: "No real device can be moved" }, "Rehearsal"),
  ];
}

/** @param {View} view */
export function vitals(view) {
  const { state, now } = view;
  const cameras = Object.values(state.cameras);
  const all = devices(view);
  const forecast = currentForecast(view);
  /** @param {string} label @param {string} value @param {boolean} [amiss] */
  const vital = (label, value, amiss) =>
    h("div", { class: amiss ? "amiss" : null }, h("dt", {}, label), h("dd", {}, value));
  /** @param {string} label @param {number} working @param {number} total */
  const share = (label, working, total) => total > 0 && vital(label, `${working} / ${total}`, working < total);
  return [
    vital("People", count(state.people)),
    state.outside > 0 && vital("Off the plan", count(state.outside), true),
    share("Cameras", cameras.filter(({ status }) => status === "live").length, cameras.length),
    share("Devices", all.filter((device) => !device.failing).length, all.length),
    vital("Forecast age", forecast ? duration(now - forecast.time) : "none", !forecast),
    vital(view.replay ? "Replay time" : "Time", clock(state.time)),
  ];
}

/** Any press lets the browser play, so one on a blocked button only does that. */
export function soundButton() {
  const now = hearing();
  const label = { on: "Sound on", muted: "Muted", blocked: "Enable sound" }[now];
  return h("button", { class: now === "on" ? null : "amiss", onclick: () => mute(now === "on") }, label);
}

/** @param {View} view */
export function emergencyButton({ state, canAct }) {
  if (!canAct) return null;
  return state.emergency
    ? h("button", { "data-key": "reset", onclick: () => resetEmergency(state) }, "Reset emergency")
    : h(
        "button",
        { "data-key": "declare", class: "danger", "aria-keyshortcuts": "Alt+M", onclick: declareEmergency },
        "Emergency",
      );
}

/** Always of the live venue, whichever page is open. @param {View} view @param {boolean} elsewhere than on the live page */
export function banners({ venue, state, stale, alerts, canAct }, elsewhere) {
  const urgent =
    alerts.find((alert) => alert.level === "critical" && alert.kind !== "emergency") ??
    alerts.find((alert) => alert.kind !== "emergency" && unanswered(alert));
  const news =
    elsewhere && [urgent?.message, state.proposal && "A proposal waits for approval"].filter(Boolean).join(" · ");
  return [
    (news &&
      h(
        "p",
        { class: `banner ${urgent?.level === "critical" ? "emergency" : "stale"}`, "data-key": "news" },
        `Live now: ${news}`,
        h("a", { href: "#live" }, "Go to the live view"),
      )) ||
      null,
    state.paused &&
      h(
        "p",
        { class: "banner paused", "data-key": "paused" },
        "Automation is paused: every plan waits for approval.",
        canAct && h("button", { onclick: () => pauseAutomation(false) }, "Resume"),
      ),
    (state.forecast?.shed &&
      h(
        "p",
        { class: "banner paused", "data-key": "shed" },
        state.forecast.horizon < venue.horizon
          ? `The server is overloaded: forecasts look only ${duration(state.forecast.horizon)} ahead, and holds do not end by themselves.`
          : `The server is overloaded: forecasts rest on only ${state.forecast.members} runs, and are less sure.`,
        " Measured density is watched as usual.",
      )) ||
      null,
    stale &&
      h(
        "p",
        { class: "banner stale" },
        `Data is stale: this is the venue as it was at ${clock(state.time)}. Reconnecting…`,
      ),
    state.emergency &&
      h(
        "p",
        { class: "banner emergency" },
        `Emergency${state.panel ? ", reported by the fire panel" : ""}. Automatic control is paused.`,
      ),
  ];
}

/** @param {View} view */
export function headlineCards(view) {
  const { level, where, when, action } = headline(view);
  /** @param {string} name @param {string} question @param {import("../judgement.js").Answer} answer */
  const card = (name, question, [answer, detail]) =>
    h(
      "div",
      { class: name },
      h("h2", {}, question),
      h("strong", { title: answer }, answer),
      h("p", { title: detail }, detail),
    );
  return h(
    "div",
    { class: `answers ${level}` },
    card("where", "Where", where),
    card("when", "How soon", when),
    card("action", "What is being done", action),
  );
}
