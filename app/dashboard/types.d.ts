// The payloads of the public API (docs/http.md), and what the page keeps of them.

type XY = [number, number];
type Area = XY[][][];
type Level = "ok" | "unknown" | "warning" | "critical";
type DeviceKind = "gate" | "sign";

interface Place {
  id: string;
  area: Area;
}
interface Zone extends Place {
  warning: number;
  critical: number;
}
interface Sign extends Place {
  routes: string[];
  automatic: boolean;
}
interface Flight extends Place {
  kind: "stairs" | "ramp" | "escalator";
  runs: "up" | "down" | null;
  /** The two at the foot, then the two at the top, anticlockwise. */
  corners: [XY, XY, XY, XY];
}
interface Gate {
  id: string;
  line: XY[];
  normal: string;
  max_rate: number;
  can_meter: boolean;
  escape_route: boolean;
  automatic: boolean;
}
interface Venue {
  id: string;
  name: string;
  version: string;
  bounds: [number, number, number, number];
  horizon: number;
  floor: Area;
  obstacles: Area[];
  stairs: Flight[];
  exits: (Place & { emergency_only: boolean })[];
  attractions: Place[];
  entrances: Place[];
  zones: Zone[];
  gates: Gate[];
  signs: Sign[];
  cameras: Place[];
}

interface ZoneState {
  status: Level;
  density: number | null;
  peak: number | null;
  seen: number;
  lower_bound?: boolean;
}
interface Setting {
  state: string;
  rate?: number | null;
  target?: string | null;
}
interface DeviceState {
  desired: string;
  rate?: number | null;
  target?: string | null;
  reported: string | null;
  status: string;
  reason: string | null;
  order: { by: string; time: number; reason: string } | null;
}
interface Change extends Setting {
  kind: DeviceKind;
  device: string;
}
interface Outcome {
  harm: number;
  strain: number;
  delay: number;
  peaks: Record<string, number>;
}
interface WhatIf {
  without: Outcome & { forecast: Forecast };
  with: Outcome & { forecast: Forecast };
  objection: { detail: string } | null;
}
interface Proposal {
  id: number;
  time: number;
  reason: string;
  needs_approval: string;
  changes: Change[];
  why: { zone: string | null; without: Outcome; with: Outcome };
}
interface State {
  time: number;
  venue: string;
  people: number;
  outside: number;
  emergency: boolean;
  paused: boolean;
  panel: boolean;
  rehearsal: boolean;
  ready: boolean;
  forecast: { time: number; took: number; members: number; horizon: number; shed: boolean } | null;
  zones: Record<string, ZoneState>;
  cameras: Record<string, { status: string; fault?: string; clock?: number; delay?: number; refusal?: string; refused_at?: number }>;
  gates: Record<string, DeviceState>;
  signs: Record<string, DeviceState>;
  proposal: Proposal | null;
  advice: string | null;
}

interface ZoneForecast {
  peak: number[];
  low: number[];
  high: number[];
  highest?: number; // in a summary
  time_to_warning: number | null;
  time_to_critical: number | null;
}
interface Forecast {
  time: number;
  lead: number[];
  zones: Record<string, ZoneForecast>;
}
interface ForecastMap {
  time: number;
  origin: XY;
  pixel: number;
  rows: number;
  columns: number;
  scale: number;
  lead: number[];
  density: Uint8Array[]; // once unpacked
  path_lead: number[];
  paths: (XY | null)[][];
}
interface People {
  time: number;
  count: number;
  tracks: number[];
  xy: XY[];
}

interface Alert {
  id: number;
  kind: string;
  zone: string | null;
  level: "warning" | "critical";
  time: number;
  subject: string;
  message: string;
  due: number | null;
  spot: XY | null;
  advice: string | null;
  open: boolean;
  called: number;
  escalation: number;
  acknowledged: { by: string; time: number } | null;
  shelved: { by: string; until: number } | null;
}
interface Command extends Change {
  id: number;
  time: number;
  reason: string;
  source: string;
  by: string | null;
  confirmed: number | null;
}
interface TimetableEvent {
  id: string;
  shift: number;
  at: number;
  over: number;
  entrance: string | null;
  leave: string | null;
  people: number | null;
}
interface User {
  name: string;
  role: string;
}

/** Everything that the panels draw from, at one moment. */
interface View {
  venue: Venue;
  state: State;
  forecast: Forecast | null;
  alerts: Alert[];
  cleared: (Alert & { closed: number })[]; // newest first
  commands: Command[];
  past: Map<string, [time: number, peak: number | null][]>;
  map: ForecastMap | null;
  people: People | null;
  timetable: TimetableEvent[] | null;
  accuracy: Accuracy | null;
  replay: boolean;
  now: number; // the server's clock
  silence: number; // s since the state last moved on
  stale: boolean;
  canAct: boolean;
}

interface Entry {
  time: number;
  kind: string;
  by: string | null;
  text: string;
  data: any;
}
interface Extent {
  recorded: [number, number] | null;
  keep_positions: number;
  holds: { id: number; start: number; end: number; by: string; reason: string }[];
}
interface Readiness {
  checks: Record<string, boolean>;
  broker: { address: string; embedded: boolean };
  disk: { free: number; total: number; trouble: string | null };
  keep_positions: number;
}
interface Holder extends User {
  tokens: number;
  links: number;
  sessions: number;
  issued: number;
}
interface Instruction extends Setting {
  id: number | null; // null for a fallback
  text?: string | null;
  reason?: string;
}

interface Accuracy {
  leads: { lead: number; peak: { error: number | null; unchanged: number | null }; band: number | null }[];
  warnings: Record<string, { caught: number; missed: number; false: number; mean_warning_time: number | null }>;
}
