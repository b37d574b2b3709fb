// How the page writes names, times and values.
import { h } from "./dom.js";

/** @param {string} text It returns untrusted text without its invisible characters. */
export const cleaned = (text) => text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, "");

/** @param {string} text It shows untrusted text, and keeps it from changing the direction of nearby text. */
export const untrusted = (text) => h("bdi", "", cleaned(text));

/** @param {{name?: string | null, nickname?: string}} device */
export const nameOf = ({ name, nickname }) => cleaned(nickname || name || "") || "Unnamed device";

/** @param {string} id It returns the end of an id, which tells two devices of one name apart. */
export const shortID = (id) => `…${cleaned(id.split("@")[0].replace(/=+$/, "")).slice(-5)}`;

/** @param {string} actor It returns an actor of the audit log without its credential's id. */
export const agentName = (actor) => cleaned(actor.replace(/ \[\w{12}\]/, "")) || "An agent";

/** @param {string} name A name such as heart_rate. */
export const spaced = (name) => cleaned(name).replaceAll("_", " ");

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} percent */
export const percentOf = (percent) => `${Number(percent.toFixed(1))}%`;

/** @param {number} seconds */
export const lengthOf = (seconds) => (seconds % 60 ? `${seconds} s` : `${seconds / 60} min`);

/** @param {number} at A time in milliseconds. */
export function ago(at) {
  const seconds = Math.max(Math.floor((Date.now() - at) / 1000), 0);
  if (seconds < 2) return "just now";
  if (seconds < 120) return `${seconds} s ago`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min ago` : `${Math.floor(seconds / 3600)} h ago`;
}

export const timeFormat = new Intl.DateTimeFormat([], { timeStyle: "short" });
const dateAndTimeFormat = new Intl.DateTimeFormat([], { timeStyle: "short", dateStyle: "medium" });

/** @param {string} timestamp */
export function when(timestamp) {
  const time = new Date(timestamp);
  return (time.toDateString() === new Date().toDateString() ? timeFormat : dateAndTimeFormat).format(time);
}

/** @param {Rest.Field} field */
export function valueOf({ value, unit = "", missing }) {
  /** @param {unknown} part */
  const plain = (part) => {
    if (typeof part === "boolean") return part ? "yes" : "no";
    return typeof part === "number" ? String(Number(part.toPrecision(10))) : String(part);
  };
  return cleaned(missing ?? `${[value].flat().map(plain).join(", ")} ${unit}`.trim());
}

/** @param {Rest.Decoded} decoded */
export const describe = ({ fields = {}, error }) =>
  [...Object.entries(fields).map(([name, field]) => `${spaced(name)} ${valueOf(field)}`), error]
    .filter(Boolean).join(", ");
