// The things in a venue's document, and the changes that can be made to them. A change touches only the keys it means.

import { size } from "../floor/heat.js";
import { KINDS, ROUTES, TARGETS } from "./kinds.js";
import {
  contains,
  distance,
  edges,
  halfway,
  hull,
  moved,
  nearestOn,
  readShape,
  rounded,
  writeShape,
} from "./shapes.js";

/** @typedef {{kind: string, index: number}} Ref */
/** @typedef {Ref & {item: Mapping, name: string, area: Area, mark: XY | null}} Thing */
/** @typedef {{part: number, ring: number, corner: number}} Corner */

const FOLDED = ["plan", "timetable", ...Object.keys(KINDS), "calibration", "detector", "device", "sender"];
const WORDS = ["kind", "passes", "normal", "fallback", "runs", "in_emergency", "protocol", "relay_on", "format"];
const BEHIND = 1; // m from a gate to its first mark of the inner side

/**
 * A file may spell keys and choices in any letter case; the editor reads them in lower case.
 * @param {any} value @returns {any}
 */
export function folded(value) {
  if (Array.isArray(value)) return value.map(folded);
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(
    Object.entries(value).map(([spelt, inner]) => {
      const key = spelt.toLowerCase();
      if (WORDS.includes(key) && typeof inner === "string") return [key, inner.toLowerCase()];
      return [key, FOLDED.includes(key) ? folded(inner) : inner];
    }),
  );
}

/** @param {Mapping} document @param {string} kind @returns {any[]} */
export const itemsOf = (document, kind) =>
  kind === "walkable" ? (document.walkable ? [document.walkable] : []) : (document[kind] ?? []);

/** @param {Mapping} document @param {string[]} kinds */
export const idsOf = (document, ...kinds) =>
  kinds.flatMap((kind) => itemsOf(document, kind).map(({ id }) => String(id)));

/** @param {Mapping} camera @returns {{pixel: XY, floor: XY}[]} */
export const pairsOf = (camera) => camera.calibration ?? [];

/** @param {Mapping} document @returns {Thing[]} */
export function thingsOf(document) {
  return Object.entries(KINDS).flatMap(([kind, { word, shape, mark }]) =>
    itemsOf(document, kind).map((item, index) => ({
      kind,
      index,
      item,
      name: shape ? String(item.id) : kind === "walkable" ? word : `${word} ${index + 1}`,
      area: kind === "cameras" && !item.covers ? calibrated(item) : readShape(shape ? item[shape] : item),
      mark: (mark && item[mark]) ?? null,
    })),
  );
}

/** What a camera sees if nothing else is said. @param {Mapping} camera @returns {Area} */
function calibrated(camera) {
  const ring = hull(pairsOf(camera).map(({ floor }) => floor));
  return ring.length > 2 ? [[ring]] : [];
}

/** @param {Ref | null | undefined} a @param {Ref | null | undefined} b */
export const same = (a, b) => a != null && a.kind === b?.kind && a.index === b.index;

/** @param {Thing} thing */
export const edgesOf = ({ kind, area }) => area.flat().flatMap((ring) => edges(ring, !KINDS[kind].line));

/** The things at a point, the smallest first. @param {Thing[]} things @param {XY} point @param {number} reach */
export function thingsAt(things, point, reach) {
  const extent = (/** @type {Thing} */ { kind, area }) => (KINDS[kind].line ? 0 : size(area));
  return things
    .filter(
      (thing) =>
        (!KINDS[thing.kind].line && contains(thing.area, point)) ||
        edgesOf(thing).some((edge) => distance(nearestOn(point, edge), point) < reach),
    )
    .sort((a, b) => extent(a) - extent(b));
}

/** @param {Mapping} document @param {Ref} ref @param {Area} area */
export function reshape(document, { kind, index }, area) {
  const { shape } = KINDS[kind];
  if (kind === "walkable") document.walkable = writeShape(area);
  else if (shape) document[kind][index][shape] = writeShape(area);
  else document[kind][index] = writeShape(area);
}

/** Move a thing's shape and its mark. @param {Mapping} document @param {Thing} thing @param {(point: XY) => number[]} move */
export function transform(document, thing, move) {
  const to = (/** @type {XY} */ point) => rounded(move(point));
  const { mark } = KINDS[thing.kind];
  reshape(document, thing, moved(thing.area, to));
  if (mark && thing.mark) document[thing.kind][thing.index][mark] = to(thing.mark);
}

/** Resize all that is drawn, about a point. @param {Mapping} document @param {XY} about @param {number} factor */
export function resize(document, about, factor) {
  const move = (/** @type {XY} */ point) => point.map((value, axis) => about[axis] + (value - about[axis]) * factor);
  for (const thing of thingsOf(document))
    if (thing.area.length && (thing.kind !== "cameras" || thing.item.covers)) transform(document, thing, move);
  for (const pair of itemsOf(document, "cameras").flatMap(pairsOf)) pair.floor = rounded(move(pair.floor));
}

/** @param {string} word @param {string[]} taken */
export function unusedId(word, taken) {
  let number = 1;
  while (taken.includes(`${word}-${number}`)) number++;
  return `${word}-${number}`;
}

/** @param {Mapping} document @param {string} kind @param {XY[] | null} points @returns {Ref} */
export function add(document, kind, points) {
  const { word, shape } = KINDS[kind];
  const taken = thingsOf(document).map(({ name }) => name);
  /** @type {Mapping | null} */
  const item = shape ? { id: unusedId(word.toLowerCase(), taken), ...(points && { [shape]: points }) } : points;
  if (kind === "stairs" && item && points) {
    const [shortest] = edges(points, true).sort((a, b) => distance(...a) - distance(...b));
    item.top = rounded(halfway(...shortest));
  }
  return { kind, index: (document[kind] ??= []).push(item) - 1 };
}

/** No sign points to it afterwards. @param {Mapping} document @param {Thing} thing */
export function remove(document, { kind, index, name }) {
  itemsOf(document, kind).splice(index, 1);
  if (kind === "walkable" || !document[kind].length) delete document[kind];
  if (!ROUTES.includes(kind) || idsOf(document, ...ROUTES).includes(name)) return;
  for (const sign of itemsOf(document, "signs"))
    if (sign.routes) sign.routes = sign.routes.filter((/** @type {unknown} */ id) => String(id) !== name);
}

/** Signs and the timetable follow the new name. @param {Mapping} document @param {Thing} thing @param {string} id */
export function rename(document, { kind, index, name }, id) {
  document[kind][index].id = id;
  if (idsOf(document, kind).includes(name)) return; // they still mean its twin
  /** @type {[string, string, string[]][]} */
  const references = [
    ["signs", "routes", ROUTES],
    ["timetable", "to", TARGETS],
    ["timetable", "leave", ["attractions"]],
    ["timetable", "entrance", ["entrances"]],
  ];
  const follow = (/** @type {unknown} */ named) => (String(named) === name ? id : named);
  for (const [list, key, kinds] of references)
    for (const item of kinds.includes(kind) ? itemsOf(document, list) : [])
      if (item[key] != null) item[key] = Array.isArray(item[key]) ? item[key].map(follow) : follow(item[key]);
}

/** @param {Mapping} item @param {import("./kinds.js").Property[]} properties @param {string} key @param {unknown} value undefined to unset it */
export function put(item, properties, key, value) {
  if (value === undefined) delete item[key];
  else item[key] = value;
  for (const { key, when } of properties) if (when && !when(item)) delete item[key];
}

/** @param {Mapping} document @param {Thing} thing @param {string} key @param {unknown} value undefined to unset it */
export function set(document, { kind, index, area }, key, value) {
  const item = document[kind][index];
  put(item, KINDS[kind].properties, key, value);
  if (key === "passes" && value && !item.inside) {
    const [a, b] = area[0][0];
    const [[x, y], step] = [halfway(a, b), BEHIND / distance(a, b)];
    item.inside = rounded([x - (b[1] - a[1]) * step, y + (b[0] - a[0]) * step]);
  }
}
