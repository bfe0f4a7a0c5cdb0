// The settings that stand under a key of their own: a gate's or sign's `device`, and a camera's `sender`.

/** @typedef {import("./kinds.js").Property} Property */
/** @typedef {{key: string, title: string, about: (part: Mapping) => string, properties: Property[]}} Part without the first of which there is none */

/** @param {Mapping | undefined} device */
export const isRelay = (device) => ["shelly", "tasmota"].includes(device?.protocol);
const isTemplate = (/** @type {Mapping} */ device) => device.protocol === "template";

/** @param {string} own the words for having no `device` @param {string[]} states @param {Property} extra @returns {Part} */
const device = (own, states, extra) => ({
  key: "device",
  title: "Hardware",
  about: (device) =>
    isTemplate(device)
      ? "A message is text or JSON, and may hold $text, $target, $rate or $ttl. The device must report every 5 s."
      : isRelay(device)
        ? "Its topic is in the relay's own MQTT settings. It logs in with the name above, and a device token."
        : "It connects with a device token from the Access page.",
  properties: [
    {
      key: "protocol",
      label: "Worked by",
      takes: { "": own, shelly: "A Shelly relay", tasmota: "A Tasmota relay", template: "Another MQTT device" },
      wide: true,
    },
    { key: "topic", label: "Its topic", takes: "text", wide: true },
    { key: "channel", label: "Relay number", takes: "number", usual: () => "the first", when: isRelay },
    { key: "payloads", label: "Message for", takes: "payloads", states, when: isTemplate },
    { key: "state_topic", label: "Topic of its reports", takes: "text", wide: true, when: isTemplate },
    extra,
    {
      key: "states",
      label: "Its words for",
      takes: "words",
      states: [...states, "moving", "fault", "manual"],
      when: isTemplate,
    },
  ],
});

export const GATE_DEVICE = device("A steward, or crowdward's protocol", ["open", "closed", "metered"], {
  key: "relay_on",
  label: "While the relay is on",
  takes: { "": "Choose", open: "It is open", closed: "It is closed" },
  when: isRelay,
});

export const SIGN_DEVICE = device("A screen, or crowdward's protocol", ["normal", "route", "evacuate"], {
  key: "alive_topic",
  label: "Topic of its heartbeat, if it makes no reports",
  takes: "text",
  wide: true,
  when: isTemplate,
});

/** @param {string[]} formats */
const of =
  (...formats) =>
  (/** @type {Mapping} */ sender) =>
    formats.includes(sender.format);
const inMetres = of("xovis", "scenescape");

/** @type {Part} */
export const SENDER = {
  key: "sender",
  title: "Another maker's system",
  about: ({ format }) =>
    format
      ? "It logs in with the name above, and a camera token. Boxes need a snapshot and pairs; counts and metres, a drawing of what it sees."
      : "For a camera or counter that finds people by itself.",
  properties: [
    {
      key: "format",
      label: "It sends as",
      takes: {
        "": "None",
        frigate: "Frigate",
        deepstream: "DeepStream",
        axis: "Axis",
        onvif: "ONVIF",
        scenescape: "SceneScape",
        meraki: "Meraki",
        xovis: "Xovis",
        count: "A count of people",
        turnstile: "A turnstile's totals",
      },
      wide: true,
    },
    { key: "topic", label: "Its topic, if it has its own", takes: "text", wide: true },
    { key: "name", label: "What it calls this camera", takes: "text" },
    { key: "interval", label: "Longest silence, s", takes: "number" },
    {
      key: "resolution",
      label: "Its picture's",
      takes: "pair",
      halves: ["width", "height"],
      when: of("frigate", "deepstream", "scenescape"),
    },
    { key: "origin", label: "Its origin's", takes: "pair", halves: ["x, metres", "y, metres"], when: inMetres },
    { key: "turn", label: "Degrees anticlockwise", takes: "number", usual: () => 0, when: inMetres },
  ],
};
