// Numbers, times and device states as the operator reads them.

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });
const COUNT = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });

/** @param {number} time Unix seconds */
export const clock = (time) => CLOCK.format(time * 1000);

/** The time of day, with the date unless it is today's. @param {number} time @param {number} now */
export function moment(time, now) {
  const day = DAY.format(time * 1000);
  return day === DAY.format(now * 1000) ? clock(time) : dated(time);
}

/** @param {number} time Unix seconds */
export const dated = (time) => `${DAY.format(time * 1000)} ${clock(time)}`;

/** As a datetime-local field takes it. @param {number} time */
export function localTime(time) {
  const offset = new Date(time * 1000).getTimezoneOffset() * 60;
  return time ? new Date((time - offset) * 1000).toISOString().slice(0, 19) : "";
}

/** In ISO 8601, with this computer's offset from UTC at that time. @param {number} time */
export function withOffset(time) {
  const ahead = -new Date(time * 1000).getTimezoneOffset() * 60_000;
  return localTime(time) + (ahead < 0 ? "-" : "+") + new Date(Math.abs(ahead)).toISOString().slice(11, 16);
}

/** @param {number} value */
export const count = (value) => COUNT.format(value);

/** @param {number | null | undefined} value persons/m2 */
export const density = (value) => (value == null ? "–" : value.toFixed(1));

/** A zone's measured peak. @param {ZoneState | undefined} zone */
export const reading = (zone) => (zone?.lower_bound ? "≥" : "") + density(zone?.peak);

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} seconds */
export function duration(seconds) {
  const whole = Math.max(0, Math.round(seconds));
  if (whole < 100) return `${whole} s`;
  if (whole < 600 && whole % 60) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  const minutes = Math.round(whole / 60);
  return minutes < 100 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** "critical in 24 s". @param {string} level @param {number} wait s; 0 or less once a forecast is due */
export const countdown = (level, wait) => (wait < 1 ? `${level} any moment` : `${level} in ${duration(wait)}`);

/** @param {Setting} setting */
export function setting({ state, rate, target }) {
  if (state === "metered") return rate == null ? "metered" : `metered at ${Number(rate.toFixed(2))}/s`;
  if (state === "route") return target == null ? "routing" : `route to ${target}`;
  return state;
}
