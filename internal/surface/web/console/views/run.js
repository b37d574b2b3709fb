// One device that is running, or may be: its pattern, and the slider that eases it off.
import { api, pathOf } from "../api.js";
import { attempt, button, careful, facts, panel, textOf } from "../controls.js";
import { h, muted } from "../dom.js";
import { bridge, inTouch, model, pause, refresh } from "../model.js";
import { confirmOff, kindNames } from "../runs.js";
import { agentName, ago, nameOf, percentOf, untrusted } from "../words.js";

/**
 * @typedef {{top: number, steps: number, wanted?: number, sending?: boolean}} Slider top is the highest level that the
 *   run has had, which keeps the scale still while it is eased off. wanted is the level on its way to the server.
 */

/** @type {Map<string, Slider>} */
const sliders = new Map();

/** @param {Run[]} runs */
export function forgetEndedRuns(runs) {
  for (const key of sliders.keys()) if (!runs.some((run) => run.key === key)) sliders.delete(key);
}

/** @param {Run} run */
export function runCard(run) {
  const { key, kind, entry } = run;
  const sinceHeard = (Date.now() - model.heardAt) / 1000;
  const left = Math.max(Math.round((entry?.remaining_seconds ?? 0) - sinceHeard), 0);
  const countdown = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  const isLive = kind === "timed" && entry && inTouch();
  const eyebrow = kind === "timed" ? "Running now" : kindNames[kind];
  return panel(key, `run ${kind}`,
    h("div", "row spread",
      h("div", "grow", h("p", "eyebrow", eyebrow), h("h3", "", untrusted(nameOf(run)))),
      isLive && h("p", "countdown", h("span", { role: "timer" }, countdown), h("span", "muted", "left"))),
    h("p", "", untrusted(explain(run))),
    (kind === "timed" || kind === "unheard") && entry?.pattern && levels(run, entry.pattern, sinceHeard),
    entry && !model.lockedOut && kind !== "stopping" &&
      facts(["By", untrusted(agentName(entry.actor))], ["Reason", entry.reason && untrusted(entry.reason)]),
    kind === "untimed" && entry?.no_stop_known && button("It is off", () => confirmOff({ entry }), careful));
}

/** @param {Run} run */
function explain({ kind, entry, output }) {
  if (kind === "timed") return entry?.outputs ?? "";
  if (kind === "stopping") return "It may be running until the stop arrives.";
  if (kind === "unheard") return `It was running ${entry?.outputs} when last heard of, ${ago(model.heardAt)}.`;
  if (entry?.no_stop_known) return "It took a raw write, and Gattkeeper knows no stop for it. Use its own controls.";
  const advice = output && bridge.absent.includes(output) ? " Add the device again, so that Stop can reach it." : "";
  return `It took a raw write, which nothing times, so it may be running until it is stopped.${advice}`;
}

/** @type {(run: Run, pattern: Rest.Pattern, sinceHeard: number) => Child} */
function levels({ key, entry, name, device }, pattern, sinceHeard) {
  const known = sliders.get(key);
  // Easing can make another output the strongest, and the scale must not change under the owner's hand.
  const keepsScale = known && (known.steps === pattern.steps || known.sending || device?.eased);
  const slider = keepsScale ? known : { top: 0, steps: pattern.steps };
  sliders.set(key, slider);
  const strongest = Math.max(...pattern.levels);
  const peak = Math.ceil((strongest * slider.steps) / pattern.steps);
  slider.top = Math.max(slider.top, peak);
  const level = Math.min(slider.wanted ?? peak, peak);
  const shown = percentOf(level < peak ? (level * 100) / slider.steps : (strongest * 100) / pattern.steps);
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target: { valueAsNumber: to } }) => attempt(() => to < level && ease(key, slider, to));
  const props = { type: "range", min: 0, max: slider.top, value: String(level), oninput };
  // A run in another data directory has grants of its own, which this server cannot change.
  const canEase = pattern.capped && !entry?.data_dir;
  return [
    pattern.levels.length > 1 && drawing(pattern, (slider.top * pattern.steps) / slider.steps, sinceHeard),
    canEase && h("label", "ease", h("span", "", "Ease off"),
      h("input", { ...props, "aria-label": `Ease off ${nameOf({ name })}`, "aria-valuetext": shown }),
      h("strong", "", shown)),
    canEase && muted("Once lowered, it stays down for this run."),
  ];
}

/**
 * Sends a level at once, and then the lowest that has followed, four times a second.
 * @type {(id: string, slider: Slider, level: number) => Promise<void>}
 */
async function ease(id, slider, level) {
  slider.wanted = level;
  if (slider.sending) return;
  slider.sending = true;
  try {
    for (let sent; sent !== slider.wanted;) {
      sent = slider.wanted;
      const percent = Math.ceil((Number(sent) * 1000) / slider.steps) / 10;
      await Promise.all([api("POST", `${pathOf({ id })}/ease`, { percent }), pause(250)]);
      if (sent === slider.wanted) await refresh();
    }
  } catch (error) {
    throw new Error(`It may not have been eased off, so press Stop if you need to. ${textOf(error)}`, { cause: error });
  } finally {
    Object.assign(slider, { sending: false, wanted: undefined });
  }
}

/** @type {(pattern: Rest.Pattern, top: number, sinceHeard: number) => Child} */
function drawing({ levels, steps, step_seconds: each, loop, elapsed_seconds: elapsed }, top, sinceHeard) {
  const count = levels.length;
  const played = (elapsed + sinceHeard) / each;
  const position = loop ? played % count : Math.min(played, count);
  const outline = levels.map((level, i) => `V${top - level}H${i + 1}`).join("");
  const range = [Math.min, Math.max].map((pick) => percentOf((pick(...levels) * 100) / steps)).join(" to ");
  return h("figure", "pattern",
    h("svg", { viewBox: `0 0 ${count} ${top}`, preserveAspectRatio: "none", "aria-hidden": true },
      h("path", { d: `M0 ${top}${outline}V${top}` }),
      inTouch() && h("line", { x1: position, x2: position, y2: top })),
    h("figcaption", "muted",
      `${range}, ${loop ? "repeating every" : "once over"} ${Number((count * each).toFixed(1))} s`));
}
