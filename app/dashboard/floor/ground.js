// The lowest layer: the plan, forecast density and paths, and the hatching over floor that no live camera sees.

import { drawFlight } from "./flights.js";
import { Heat } from "./heat.js";
import { colour } from "./palette.js";
import { hatch } from "./pen.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */

export class Ground {
  #hatching = document.createElement("canvas");
  #hatched = "";

  /** @param {HTMLCanvasElement} canvas @param {Venue} venue @param {Viewport} viewport */
  constructor(canvas, venue, viewport) {
    this.canvas = canvas;
    this.venue = venue;
    this.viewport = viewport;
    this.heat = new Heat(venue, viewport);
    this.floor = viewport.path(venue.floor);
  }

  /** @param {ForecastMap | null} map @param {number | null} lead @param {string[]} seeing the live cameras */
  draw(map, lead, seeing) {
    const { venue, viewport } = this;
    const pen = viewport.begin(this.canvas);
    const px = 1 / viewport.scale;
    /** @param {Place[]} places @param {string} name */
    const tint = (places, name) => {
      pen.fillStyle = colour(name);
      for (const { area } of places) pen.fill(viewport.path(area), "evenodd");
    };
    pen.save();
    viewport.enterFloor(pen);
    pen.lineJoin = "round";
    pen.save();
    pen.clip(this.floor, "evenodd");
    pen.fillStyle = colour("floor");
    pen.fill(this.floor, "evenodd");
    tint(venue.exits, "exit");
    tint([...venue.entrances, ...venue.attractions], "place");
    if (map) {
      this.heat.draw(pen, map, lead);
      this.#paths(pen, map, px);
    }
    pen.restore();
    for (const flight of venue.stairs) drawFlight(pen, viewport, flight);
    pen.strokeStyle = colour("wall");
    pen.lineWidth = 2 * px;
    pen.stroke(this.floor);
    pen.restore();
    pen.drawImage(this.#unseen(seeing), 0, 0, viewport.width, viewport.height);
  }

  /** @param {CanvasRenderingContext2D} pen @param {ForecastMap} map @param {number} px */
  #paths(pen, map, px) {
    pen.strokeStyle = colour("path");
    pen.lineWidth = px;
    pen.beginPath();
    for (const path of map.paths) {
      path.forEach(
        (point, i) =>
          point &&
          (path[i - 1] ? pen.lineTo(...this.viewport.local(point)) : pen.moveTo(...this.viewport.local(point))),
      );
    }
    pen.stroke();
  }

  /** The whole floor hatched, less what these cameras cover. @param {string[]} seeing */
  #unseen(seeing) {
    const { viewport } = this;
    const key = JSON.stringify([viewport.key, seeing]);
    if (key === this.#hatched) return this.#hatching;
    this.#hatched = key;
    const pen = viewport.begin(this.#hatching);
    hatch(pen, viewport);
    viewport.enterFloor(pen);
    pen.fillStyle = pen.strokeStyle = "black";
    pen.globalCompositeOperation = "destination-in";
    pen.fill(this.floor, "evenodd");
    pen.globalCompositeOperation = "destination-out";
    pen.lineWidth = 1 / viewport.scale; // hides the seam between two views that touch
    for (const camera of this.venue.cameras.filter(({ id }) => seeing.includes(id))) {
      const view = viewport.path(camera.area);
      pen.fill(view, "evenodd");
      pen.stroke(view);
    }
    return this.#hatching;
  }
}
