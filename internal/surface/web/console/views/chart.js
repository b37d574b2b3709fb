// A value's last minute. Time runs on whether or not values come, and a silence is left as a gap.
import { h } from "../dom.js";

export const spanMs = 60_000;
const [left, right, top, bottom] = [40, 296, 8, 72];

/** @param {Point[]} points It returns the longest that the value may go without an update, and still be live. */
export function longestPause(points) {
  const pauses = points.slice(1).map(({ at }, i) => at - points[i].at).sort((a, b) => a - b);
  const usual = pauses[Math.floor((pauses.length - 1) / 2)] ?? 5000;
  return Math.min(Math.max(3 * usual, 4000), spanMs / 2);
}

/** @param {Point[]} all */
export function chart(all) {
  const now = Date.now();
  const points = all.filter(({ at }) => now - at <= spanMs);
  const values = points.map(({ value }) => value);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  /** @param {number} value */
  const yOf = (value) => (high > low ? top + ((bottom - top) * (high - value)) / (high - low) : (top + bottom) / 2);
  const pause = longestPause(all);
  const line = points.map(({ at, value }, i) => {
    const continues = i > 0 && at - points[i - 1].at <= pause;
    // h0 leaves a dot where a point stands alone.
    return `${continues ? "L" : "M"}${(right - ((right - left) * (now - at)) / spanMs).toFixed(1)} ${yOf(value)}h0`;
  });
  /** @type {(text: string, x: number, y: number, anchor: string) => Child} */
  const label = (text, x, y, anchor) => h("text", { x, y, "text-anchor": anchor }, text);
  const scale = points.length > 0 ? [...new Set([low, high])] : [];
  const summary = scale.length > 0 ? `${scale.join(" to ")} in the last minute` : "No value in the last minute";
  return h("svg", { class: "chart", viewBox: "0 0 300 92", role: "img", "aria-label": summary },
    h("path", { class: "axes", d: `M${left} ${top - 4}V${bottom + 4}H${right}` }),
    scale.map((value) => label(String(Number(value.toPrecision(4))), left - 5, yOf(value) + 4, "end")),
    label("60 s ago", left, 90, "start"), label("30 s", (left + right) / 2, 90, "middle"),
    label("now", right, 90, "end"),
    h("path", { class: "line", d: line.join("") }));
}
