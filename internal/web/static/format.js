// Numbers, times and names as people read them.

export const none = "–";

/** A count may come as a string, from a snapshot's summary, where a writer can put anything. */
export function count(value) {
  return /^-?\d+$/.test(value) ? BigInt(value).toLocaleString("en") : none;
}

export const compact = (value) => value.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });

export function bytes(value) {
  let size = Number(value ?? NaN);
  if (!Number.isFinite(size)) return none;
  const units = ["B", "kB", "MB", "GB", "TB", "PB"];
  for (; size >= 1000 && units.length > 1; units.shift()) size /= 1000;
  return `${Number(size.toPrecision(3))} ${units[0]}`;
}

export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const shortID = (commit) => commit.slice(0, 8);

export const shortRevision = (revision) => revision.replace(/\b[0-9a-f]{32,}\b/, shortID);

/** A level that holds a dot is quoted, so that two paths never read the same. */
export const dotted = (path) => path.map((level) => (/[.`]/.test(level) ? `\`${level.replaceAll("`", "``")}\`` : level)).join(".");

export const duration = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);

export const moment = (time) => new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

const relative = new Intl.RelativeTimeFormat("en");

export function ago(time) {
  const seconds = (new Date(time) - Date.now()) / 1000;
  if (!(Math.abs(seconds) < 30 * 86400)) return new Date(time).toLocaleDateString("en", { dateStyle: "medium" });
  for (const [unit, length] of [["day", 86400], ["hour", 3600], ["minute", 60]]) {
    if (Math.abs(seconds) >= length) return relative.format(Math.trunc(seconds / length), unit);
  }
  return "just now";
}
