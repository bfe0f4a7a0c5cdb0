// The kinds of things on a plan: where each stands in the venue file, how it looks, and what can be set of it.

import { GATE_DEVICE, isRelay, SENDER, SIGN_DEVICE } from "./parts.js";

/**
 * @typedef {object} Property
 * @property {string} key
 * @property {string} label
 * @property {"number" | "minutes" | "pair" | "text" | "time" | "switch" | "places" | "payloads" | "words"
 *   | Record<string, string>} takes or a choice, whose first is the usual one
 * @property {string[]} [halves] the words for a pair's two numbers
 * @property {string[]} [kinds] of which its places are
 * @property {string[]} [states] that have payloads or words
 * @property {boolean} [wide]
 * @property {(item: Mapping) => string | number | boolean} [usual] what it is when it is not set
 * @property {(item: Mapping) => boolean} [when] it is dropped from an item to which it does not apply
 */
/**
 * @typedef {object} Kind
 * @property {string} word
 * @property {string} about
 * @property {string} tone its colour
 * @property {number} opacity of its fill
 * @property {string} [shape] the key of its shape; without one, the item is itself a shape
 * @property {boolean} [line]
 * @property {number[]} [dashes]
 * @property {string} [mark] the key of a point that belongs to it
 * @property {Property[]} properties
 * @property {import("./parts.js").Part} [part]
 */

/** The kinds that people walk to, and those that a sign can point to. */
export const TARGETS = ["exits", "attractions"];
export const ROUTES = [...TARGETS, "gates"];

/** Of an event on the timetable, beside its name and its place. @type {Property[]} */
export const EVENT = [
  { key: "at", label: "Starts", takes: "time", wide: true },
  { key: "over", label: "Lasts, minutes", takes: "minutes", usual: () => 1 },
  { key: "people", label: "People", takes: "number", usual: (event) => (event.leave == null ? "" : "all there") },
  { key: "to", label: "They go to; with none ticked, the best exit", takes: "places", kinds: TARGETS },
];

const escalator = (/** @type {Mapping} */ item) => item.kind === "escalator";
const standing = (/** @type {Mapping} */ item) => item.kind === "standing";

/** By their keys in the venue file, in the order in which they are painted. @type {Record<string, Kind>} */
export const KINDS = {
  walkable: {
    word: "Floor",
    about: "All that people can walk on. A further outline is joined to it.",
    tone: "text",
    opacity: 0.07,
    properties: [],
  },
  obstacles: {
    word: "Obstacle",
    about: "A wall, pillar, bar or barrier.",
    tone: "muted",
    opacity: 0.6,
    properties: [],
  },
  stairs: {
    word: "Stairs",
    about: "One straight flight, ramp or escalator, with four corners. Drag the mark “top” to its upper end.",
    tone: "muted",
    opacity: 0.2,
    shape: "area",
    mark: "top",
    properties: [
      { key: "kind", label: "Kind", takes: { stairs: "Stairs", ramp: "Ramp", escalator: "Escalator" } },
      { key: "slope", label: "Slope, degrees", takes: "number", usual: (item) => (item.kind === "ramp" ? 5 : 30) },
      { key: "runs", label: "Runs", takes: { "": "Choose", up: "Up", down: "Down" }, when: escalator },
      { key: "in_emergency", label: "In an emergency", takes: { stops: "It stops", runs: "It runs" }, when: escalator },
      { key: "belt_speed", label: "Belt speed, m/s", takes: "number", when: escalator },
      { key: "max_rate", label: "Most people a second", takes: "number", when: escalator },
      { key: "speed_up", label: "Walking up, m/s", takes: "number" },
      { key: "speed_down", label: "Walking down, m/s", takes: "number" },
      { key: "capacity_up", label: "People/m/s going up", takes: "number" },
      { key: "capacity_down", label: "People/m/s going down", takes: "number" },
    ],
  },
  zones: {
    word: "Zone",
    about: "A place that is watched, and named in alerts.",
    tone: "acting",
    opacity: 0.08,
    shape: "area",
    dashes: [8, 4],
    properties: [
      { key: "kind", label: "People here", takes: { moving: "Move", standing: "Stand, as at a stage" } },
      { key: "warning", label: "Warning, people/m²", takes: "number", usual: (item) => (standing(item) ? 4.7 : 3) },
      { key: "critical", label: "Critical, people/m²", takes: "number", usual: (item) => (standing(item) ? 5.5 : 4) },
    ],
  },
  exits: {
    word: "Exit",
    about: "Where people leave. Draw it on the floor, as wide as its door and about a metre deep.",
    tone: "ok",
    opacity: 0.35,
    shape: "area",
    properties: [{ key: "emergency_only", label: "Only in an emergency", takes: "switch" }],
  },
  entrances: {
    word: "Entrance",
    about: "Where people arrive. It may lie on an exit.",
    tone: "text",
    opacity: 0.2,
    shape: "area",
    dashes: [3, 3],
    properties: [],
  },
  attractions: {
    word: "Attraction",
    about: "Where people go and stay: before a stage or a bar, or the door to the seats.",
    tone: "rehearsal",
    opacity: 0.25,
    shape: "area",
    properties: [
      { key: "dwell", label: "Seconds that people stay", takes: "number", usual: () => "until it ends" },
      { key: "holds", label: "Seats behind it", takes: "number", usual: () => "none" },
    ],
  },
  signs: {
    word: "Sign",
    about: "Draw the floor from which the sign is read, and tick where it can send people.",
    tone: "warning",
    opacity: 0.08,
    shape: "area",
    dashes: [5, 5],
    properties: [
      { key: "routes", label: "It can point to", takes: "places", kinds: ROUTES },
      { key: "automatic", label: "Changes without approval", takes: "switch", usual: () => true },
    ],
    part: SIGN_DEVICE,
  },
  gates: {
    word: "Gate",
    about: "A line from wall to wall, across a door or turnstiles that can hold people back.",
    tone: "warning",
    opacity: 0,
    shape: "line",
    line: true,
    mark: "inside",
    properties: [
      { key: "passes", label: "Lets people", takes: { both: "Both ways", in: "In only", out: "Out only" } },
      { key: "normal", label: "Normally", takes: { open: "Open", closed: "Closed" } },
      { key: "max_rate", label: "Most people a second", takes: "number", usual: () => "by its width" },
      {
        key: "escape_route",
        label: "An escape route: never held by the controller",
        takes: "switch",
        usual: () => true,
      },
      { key: "automatic", label: "Moves without approval", takes: "switch" },
      {
        key: "can_meter",
        label: "Can let people through at a set rate",
        takes: "switch",
        usual: ({ device }) => !device || device.payloads?.metered != null,
        when: ({ device }) => !isRelay(device),
      },
      {
        key: "fallback",
        label: "A hold, if the server is lost",
        takes: { "": "As usual", metered: "Meters", open: "Opens", closed: "Closes" },
      },
      { key: "fallback_rate", label: "People a second then", takes: "number", usual: () => "a quarter" },
    ],
    part: GATE_DEVICE,
  },
  cameras: {
    word: "Camera",
    about: "Draw the floor that it sees. Leave out what walls hide from it.",
    tone: "ok",
    opacity: 0.05,
    shape: "covers",
    dashes: [10, 4, 2, 4],
    properties: [],
    part: SENDER,
  },
};
