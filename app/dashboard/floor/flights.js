// Stairs, ramps and escalators on the plan.

import { colour } from "./palette.js";

const TREAD = 0.4; // m between the lines across a flight
const CLOSEST = 5; // px between them

/**
 * Its treads, or a ramp's two ends, and an arrow that points upwards, or the way that an escalator runs.
 * @param {CanvasRenderingContext2D} pen in the floor's own units
 * @param {import("./viewport.js").Viewport} viewport @param {Flight} flight
 */
export function drawFlight(pen, viewport, { kind, runs, corners: [footLeft, footRight, topRight, topLeft] }) {
  const px = 1 / viewport.scale;
  /** @param {number} up @param {number} across both from 0 to 1 */
  const at = (up, across) => viewport.local(mix(mix(footLeft, topLeft, up), mix(footRight, topRight, up), across));
  const length = Math.hypot(topLeft[0] - footLeft[0], topLeft[1] - footLeft[1]);
  const treads = kind === "ramp" ? 1 : Math.max(2, Math.round(length / Math.max(TREAD, CLOSEST * px)));
  pen.beginPath();
  for (let tread = 0; tread <= treads; tread++) {
    pen.moveTo(...at(tread / treads, 0));
    pen.lineTo(...at(tread / treads, 1));
  }
  pen.strokeStyle = colour("zone");
  pen.lineWidth = px;
  pen.stroke();

  const [tail, neck, head] = runs === "down" ? [0.85, 0.3, 0.15] : [0.15, 0.7, 0.85];
  pen.beginPath();
  pen.moveTo(...at(tail, 0.5));
  pen.lineTo(...at(head, 0.5));
  pen.moveTo(...at(neck, 0.25));
  pen.lineTo(...at(head, 0.5));
  pen.lineTo(...at(neck, 0.75));
  pen.strokeStyle = colour("muted");
  pen.lineWidth = (runs ? 2.5 : 1.2) * px;
  pen.stroke();
}

/** @param {XY} from @param {XY} to @param {number} share @returns {XY} */
function mix(from, to, share) {
  return [from[0] + share * (to[0] - from[0]), from[1] + share * (to[1] - from[1])];
}
