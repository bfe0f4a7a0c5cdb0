// The venue file as the editor holds it, and the answers of the editor's routes (docs/http.md).

/** A mapping of the venue file. Keys that the editor does not know pass through it untouched. */
type Mapping = Record<string, any>;
type Bounds = Venue["bounds"];
type Child = import("../dom.js").Child;

interface Source {
  version: string | null;
  document: Mapping | null;
  in_force: boolean;
}
interface Version {
  version: string;
  time: number;
  by: string | null;
}
interface Upload {
  file: string;
  bytes: number;
  time: number;
}
/** All that undo takes back, and that a reload keeps. */
interface Work {
  document: Mapping;
  /** The corners so far of a shape that is being drawn. */
  sketch: { kind: string; index: number; points: XY[] } | null;
  /** An uploaded plan that has no scale yet. */
  unscaled: string | null;
  /** For each recording, how many people its pictures hold, by camera and time. */
  lessons: { camera: string; video: string; counts: Record<string, number> }[];
}
interface Problem {
  /** The keys and numbers that lead to the value in the document. */
  path: (string | number)[];
  message: string;
  at: XY | null;
}
interface Fit {
  error: number;
  errors: number[];
  step: number;
  grid: XY[][];
  walls: XY[][];
  view: XY[][];
}
interface Review {
  problems: Problem[];
  fit: Fit | null;
  coverage: {
    area: number;
    blind: { area: number; shape: string };
    overlap: { area: number; shape: string };
    zones: { id: string; seen: number }[];
  } | null;
}
interface Trial {
  people: number;
  remaining: number;
  time: number;
  zones: Record<string, { peak: number; time: number; warning: number; critical: number }>;
  exits: Record<string, { people: number; flow: number }>;
  frames: People[];
}

/** What a pointer does on a canvas. Points are in the canvas's own units, and `reach` is a finger's width in them. */
interface Tool {
  hint: string;
  aims?: boolean;
  click?(point: XY, reach: number): void;
  /** Returns what follows the pointer, if this tool takes a drag from here; otherwise the drag pans. */
  grab?(point: XY, reach: number): Drag | null;
  /** Enter, or a double click. */
  finish?(): void;
  paint?(pen: CanvasRenderingContext2D, pointer: XY | null): void;
}
interface Drag {
  move(point: XY): void;
  drop?(point: XY): void;
}

interface Step {
  id: string;
  name: string;
  title: string;
  /** The kinds of things that are drawn and selected in it. */
  kinds: string[];
  done(): boolean;
  guide(): (Child | Child[])[];
  enter?(): void;
  /** On leaving the step, and on Escape. */
  stop?(): void;
  /** In place of selecting. */
  tool?(): Tool | null;
  /** Under what is drawn on the plan, and over it. */
  underlay?(pen: CanvasRenderingContext2D): void;
  overlay?(pen: CanvasRenderingContext2D): void;
  /** Below the plan. */
  foot?(): Child[] | null;
  /** After each drawing of the page, whichever step is open, for what it shows elsewhere. */
  shown?(): void;
}
