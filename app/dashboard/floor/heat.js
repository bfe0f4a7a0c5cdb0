// Forecast density as a picture. Each point is coloured against its own zone's limits.

import { channels } from "./palette.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */

const STOPS = 6; // empty, a third and two thirds of the warning level, warning, critical, half as much again
const LIMIT_UNIT = 0.05; // persons/m2 for each step of a colour channel

export class Heat {
  #canvas = document.createElement("canvas");
  /** @type {ForecastMap | null} */ #map = null;
  /** @type {Uint8Array[]} */ #frames = [];
  #limits = new Uint8ClampedArray();
  #grid = "";

  /** @param {Venue} venue @param {Viewport} viewport */
  constructor(venue, viewport) {
    this.venue = venue;
    this.viewport = viewport;
  }

  /**
   * @param {CanvasRenderingContext2D} pen in local metres @param {ForecastMap} map
   * @param {number | null} lead s, or null for the worst of all leads
   */
  draw(pen, map, lead) {
    this.#load(map);
    const ramp = Array.from({ length: STOPS }, (_, stop) => channels(`heat-${stop}`));
    const image = new ImageData(map.columns, map.rows);
    const values = lead == null ? this.#worst() : this.#at(map.lead, lead);
    for (let i = 0; i < values.length; i++) {
      if (!values[i]) continue;
      const place = onRamp(
        values[i] * map.scale,
        this.#limits[4 * i] * LIMIT_UNIT,
        this.#limits[4 * i + 1] * LIMIT_UNIT,
      );
      const stop = Math.min(Math.floor(place), STOPS - 2);
      for (let c = 0; c < 4; c++)
        image.data[4 * i + c] = ramp[stop][c] + (ramp[stop + 1][c] - ramp[stop][c]) * (place - stop);
    }
    Object.assign(this.#canvas, { width: map.columns, height: map.rows }).getContext("2d")?.putImageData(image, 0, 0);
    pen.drawImage(this.#canvas, ...this.viewport.local(map.origin), map.columns * map.pixel, map.rows * map.pixel);
  }

  /** @param {ForecastMap} map */
  #load(map) {
    if (map === this.#map) return;
    this.#map = map;
    this.#frames = map.density;
    const grid = [map.origin, map.pixel, map.rows, map.columns].join();
    if (grid !== this.#grid) this.#limits = this.#paintLimits(map);
    this.#grid = grid;
  }

  /** Each pixel's warning level as red and critical level as green. The smallest zone is painted last, so it wins. @param {ForecastMap} map */
  #paintLimits(map) {
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (
      new OffscreenCanvas(map.columns, map.rows).getContext("2d")
    );
    const zones = this.venue.zones.toSorted((a, b) => size(b.area) - size(a.area));
    const paint = (/** @type {Zone} */ zone) => `rgb(${zone.warning / LIMIT_UNIT} ${zone.critical / LIMIT_UNIT} 0)`;
    const [left, bottom] = this.viewport.local(map.origin);
    pen.fillStyle = paint(zones[0]);
    pen.fillRect(0, 0, map.columns, map.rows);
    pen.scale(1 / map.pixel, 1 / map.pixel);
    pen.translate(-left, -bottom);
    for (const zone of zones) {
      pen.fillStyle = paint(zone);
      pen.fill(this.viewport.path(zone.area), "evenodd");
    }
    return pen.getImageData(0, 0, map.columns, map.rows).data;
  }

  #worst() {
    return this.#frames.reduce((worst, frame) => worst.map((value, i) => Math.max(value, frame[i])));
  }

  /** @param {number[]} leads @param {number} lead */
  #at(leads, lead) {
    const [before, after, share] = bracket(leads, lead);
    return this.#frames[before].map((value, i) => Math.round(value + (this.#frames[after][i] - value) * share));
  }
}

/** The two places in `leads` round `lead`, and how far it lies from one to the other. @param {number[]} leads @param {number} lead */
export function bracket(leads, lead) {
  const before = Math.max(
    0,
    leads.findLastIndex((other) => other <= lead),
  );
  const after = Math.min(before + 1, leads.length - 1);
  return [before, after, after === before ? 0 : (lead - leads[before]) / (leads[after] - leads[before])];
}

/** @param {number} density @param {number} warning @param {number} critical */
function onRamp(density, warning, critical) {
  if (density >= critical) return Math.min(5, 4 + (2 * (density - critical)) / critical);
  return density >= warning ? 3 + (density - warning) / (critical - warning) : (3 * density) / warning;
}

/** A map as it is sent, with its layers decoded. @param {Omit<ForecastMap, "density"> & {density: string[]}} map @returns {Promise<ForecastMap>} */
export async function unpack(map) {
  const layers = map.density.map(async (base64) => {
    const packed = new Blob([Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0))]);
    const unpacked = new Response(packed.stream().pipeThrough(new DecompressionStream("deflate")));
    return new Uint8Array(await unpacked.arrayBuffer());
  });
  return { ...map, density: await Promise.all(layers) };
}

/** m2. @param {Area} area */
export function size(area) {
  /** @param {XY[]} ring */
  const enclosed = (ring) => {
    const strips = ring.map(([x, y], i) => (x + ring[(i + 1) % ring.length][0]) * (ring[(i + 1) % ring.length][1] - y));
    return Math.abs(strips.reduce((sum, strip) => sum + strip)) / 2;
  };
  return area
    .flatMap((rings) => rings.map((ring, i) => (i ? -1 : 1) * enclosed(ring)))
    .reduce((sum, part) => sum + part, 0);
}
