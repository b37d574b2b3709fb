// Reads the limits that the owner types.

/** @param {string} text */
const normalised = (text) => text.normalize("NFKC").toLowerCase().replace(/\s/g, "").replace(/,(?=\d\d?(\D|$))/g, ".");

/** @param {string} text A cap, such as 5 or 5%. It throws an error that is fit to show if that is not one. */
export function parsePercent(text) {
  const percent = Number(/^(\d*\.?\d+)(%|percent)?$/.exec(normalised(text))?.[1]);
  if (!(percent <= 100) || /\d\s+\d/.test(text)) throw new Error("Strongest must be from 0% to 100%, such as 25%.");
  return percent;
}

/** @param {string} text A length of time, such as 30 s or 1 min 30 s. It returns seconds, or throws. */
export function parseLength(text) {
  const typed = normalised(text);
  if (/^\d+$/.test(typed)) throw new Error(`Say which you mean by ${typed}: write ${typed} s or ${typed} min.`);
  /** @param {string} unit */
  const part = (unit) => `(?:(\\d*\\.?\\d+)(?:${unit}))?`;
  const pattern = `^${part("h|hours?")}${part("m|mins?|minutes?")}${part("s|secs?|seconds?")}$`;
  const [, hours = 0, minutes = 0, rest = 0] = new RegExp(pattern).exec(typed) ?? [];
  const seconds = Math.round(3600 * Number(hours) + 60 * Number(minutes) + Number(rest));
  if (seconds < 10 || seconds > 3600 || /\d\s+\d/.test(text)) {
    throw new Error("Longest run must be from 10 s to 60 min, such as 90 s.");
  }
  return seconds;
}
