// The top layer: zones, gates, signs, the places of alerts, and their labels.

import { aboutCrowding, devices, howSoon, rankZones } from "../judgement.js";
import { capital } from "../words.js";
import { colour } from "./palette.js";
import { arrow, drawLabels, middle, outline, stroke } from "./pen.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */
/** @typedef {import("./pen.js").Label} Label */

const FEW_ZONES = 12; // among more, the names of calm ones recede
const ALERT_RING = 2.5; // m

/** @param {HTMLCanvasElement} canvas @param {Viewport} viewport @param {View} view @param {boolean} coverage of every camera, not only of lost ones */
export function drawMarks(canvas, viewport, view, coverage) {
  const pen = viewport.begin(canvas);
  const zones = drawZones(pen, viewport, view);
  const cameras = view.venue.cameras.flatMap(({ id, area }) => {
    const { status } = view.state.cameras[id];
    if (status === "live" && !coverage) return [];
    const tone = status === "live" ? "ok" : "unknown";
    outline(pen, viewport, area, tone, 2, [10, 4, 2, 4]);
    return [
      { text: `Camera ${id}: ${status}`, at: viewport.toScreen(middle(area)), ink: "page", paper: tone, size: 13 },
    ];
  });
  const gatesAndSigns = devices(view).map((device) => drawDevice(pen, viewport, view.venue, device));
  const alerts = view.stale
    ? []
    : view.alerts.filter(aboutCrowding).flatMap((alert) => drawAlert(pen, viewport, alert, view));
  const places = [...view.venue.exits, ...view.venue.attractions, ...view.venue.entrances].map(({ id, area }) => ({
    text: id,
    at: viewport.toScreen(middle(area)),
    ink: "muted",
  }));
  const [active, idle] = [true, false].map((wanted) =>
    gatesAndSigns.filter((label) => Boolean(label.paper) === wanted),
  );
  drawLabels(pen, viewport, [...alerts, ...active, ...cameras, ...zones, ...idle, ...places]);
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} viewport @param {View} view @returns {Label[]} */
function drawZones(pen, viewport, view) {
  const named = rankZones(view).filter(({ zone }) => zone.id !== "elsewhere");
  for (const { zone, level } of named.toReversed()) {
    const urgent = level === "critical" || level === "warning";
    outline(pen, viewport, zone.area, urgent ? level : "zone", urgent ? 2.5 : 1, []);
  }
  return named.map(({ zone, level }) => ({
    text: zone.id,
    at: viewport.toScreen(middle(zone.area)),
    ...(level === "ok" && named.length > FEW_ZONES ? { ink: "muted" } : { ink: "text", size: 13 }),
  }));
}

/**
 * A device is drawn as it reports itself, not as it was told to be.
 * @param {CanvasRenderingContext2D} pen @param {Viewport} viewport @param {Venue} venue @param {import("../judgement.js").Device} device
 * @returns {Label}
 */
function drawDevice(pen, viewport, venue, { id, given, live, wanted, acting, failing }) {
  const tone = failing ? "warning" : acting ? "acting" : "muted";
  const at = viewport.toScreen(middle("line" in given ? [[given.line]] : given.area));
  if ("line" in given) {
    const dashes = live.reported === "closed" ? [] : live.reported === "metered" ? [12, 5] : [2, 7];
    stroke(
      pen,
      given.line.map((point) => viewport.toScreen(point)),
      tone,
      live.reported === "open" ? 3 : 5,
      dashes,
    );
  } else {
    outline(pen, viewport, given.area, acting || failing ? tone : "zone", acting ? 2 : 1, [5, 5]);
    const goal = [...venue.exits, ...venue.attractions, ...venue.gates].find((place) => place.id === live.target);
    if (goal && live.reported === "route")
      arrow(pen, at, viewport.toScreen(middle("line" in goal ? [[goal.line]] : goal.area)));
  }
  if (!acting && !failing) return { text: id, at, ink: "muted" };
  const text = [id + ":", acting && wanted, live.status !== "confirmed" && (acting ? `(${live.status})` : live.status)];
  return { text: text.filter(Boolean).join(" "), at, ink: "page", paper: tone, size: 13 };
}

/** @param {CanvasRenderingContext2D} pen @param {Viewport} viewport @param {Alert} alert @param {View} view @returns {Label[]} */
function drawAlert(pen, viewport, alert, view) {
  if (!alert.spot) return [];
  const [x, y] = viewport.toScreen(alert.spot);
  const radius = Math.max(20, Math.min(70, ALERT_RING * viewport.scale));
  pen.strokeStyle = colour(alert.level);
  pen.setLineDash([]);
  for (const [gap, width] of [
    [0, 3],
    [8, 1],
  ]) {
    pen.lineWidth = width;
    pen.beginPath();
    pen.arc(x, y, radius + gap, 0, 2 * Math.PI);
    pen.stroke();
  }
  return [{ text: capital(howSoon(view, alert)), at: [x, y - radius - 26], ink: "page", paper: alert.level, size: 16 }];
}
