// What agents may do with one device, and within which limits.
import { api, pathOf } from "../api.js";
import { andRefresh, attempt, button, careful, commit, confirmButton, discard, drafts, field, form, isSending,
  submitButton } from "../controls.js";
import { h } from "../dom.js";
import { parseLength, parsePercent } from "../limits.js";
import { model } from "../model.js";
import { lengthOf, nameOf, percentOf, shortID, spaced, untrusted } from "../words.js";

export const writeWarning =
  "Raw writes are neither capped nor timed: an agent can send this device any bytes, and pair with it.";

/** @param {string} lock */
export function lockWarning(lock) {
  if (lock === "raw") return "Raw writes bypass your cap and the timer. What they start runs until you press Stop.";
  if (lock === "firmware") return "A wrong write to a firmware-update endpoint can leave the device unusable.";
  return "This is a hazard: it can heat or strike, or has no level for your cap to limit.";
}

/** @type {Record<string, string>} */
export const levelNames = { none: "No access", read: "May read", control: "May control", write: "May write" };

/** @type {Record<string, string>} */
const levelMeanings = {
  none: "Agents see its name, and can ask.",
  read: "Agents can read and listen.",
  control: "Agents can also use its outputs and commands, within your limits.",
  write: "Agents can control it and send it raw writes. Choose another level to end that.",
};

/** @param {Rest.Device} device */
export const hasLimits = ({ outputs, locks }) =>
  outputs?.some((output) => output.class !== "benign") || locks?.includes("raw");

/** @param {Rest.Limits} limits */
export const describeLimits = ({ max_percent, max_duration_seconds }) =>
  `at up to ${max_percent}%, for up to ${lengthOf(max_duration_seconds)} at a time`;

/** @param {Rest.Device} device It shows the name, and the end of the id if another device has that name too. */
export function titleOf(device) {
  const hasTwin = !device.nickname &&
    model.devices.some((other) => other !== device && !other.nickname && other.name === device.name);
  return [untrusted(nameOf(device)), hasTwin && h("span", "muted", " ", untrusted(shortID(device.id)))];
}

/** @type {Map<string, Promise<unknown>>} */
const lastChanges = new Map();

/**
 * Changes only the settings that are named. A device's changes are sent in turn, so the last that was made counts.
 * @type {(device: Rest.Device, settings: object) => Promise<unknown>}
 */
export function change(device, settings) {
  const send = () => api("PATCH", pathOf(device), settings);
  const sent = lastChanges.get(device.id)?.then(send, send) ?? send();
  lastChanges.set(device.id, sent);
  return andRefresh(sent);
}

/** @param {Rest.Device} device It names the model that is assumed, when only a short or common name suggests one. */
export const assumedModelNote = ({ assumed_model: assumed }) =>
  assumed && h("p", assumed.confirmed ? "muted" : "note warning",
    "Going by its name alone, this is assumed to be the model ", h("strong", "", untrusted(assumed.name)), ".",
    !assumed.confirmed &&
      " Allow control only if it is: another device could take that model's bytes to mean anything.");

/** @param {Rest.Device} device */
export function accessControls(device) {
  const { access, assumed_model: assumed, unlock, eased } = device;
  /** @param {string} level It does not wait for the answer, since a busy button would ignore the owner's last word. */
  const choose = (level) => button(levelNames[level], () => void attempt(() => change(device, { access: level })),
    { "aria-pressed": access === level, ...(level !== "none" && careful) });
  return [
    assumedModelNote(device),
    assumed?.confirmed === false &&
      button("Yes, it is that model", () => change(device, { confirm_model: true }), careful),
    h("fieldset", "stack tight",
      h("legend", "", "What agents may do"),
      h("div", "segments", ["none", "read", "control"].map(choose), access === "write" && choose(access)),
      h("p", access === "write" ? "note warning" : "muted", levelMeanings[access]),
      unlock.length > 0 && h("p", "note warning", `Unlocked: ${unlock.join(", ")}.`)),
    hasLimits(device) && limitsForm(device),
    device.gateway_limits && h("p", "note", `Its gateway runs it only ${describeLimits(device.gateway_limits)}.`),
    eased && h("div", "note row spread",
      h("p", "grow", `Eased off to ${percentOf(eased.max_percent)}, until the latest run is due to end.`),
      button("Lift", () => change(device, { lift_ease: true }), careful)),
  ];
}

/**
 * These are typed rather than slid, since a thumb that is only scrolling can move a slider.
 * @param {Rest.Device} device
 */
function limitsForm(device) {
  const key = `limits ${device.id} `;
  const keys = [`${key}cap`, `${key}length`];
  const isDraft = keys.some((each) => drafts.has(each));
  const save = () => commit(keys, (cap, length) => change(device, {
    max_percent: cap === undefined ? undefined : parsePercent(cap),
    max_duration_seconds: length === undefined ? undefined : parseLength(length),
  }));
  const reach = (device.outputs ?? [])
    .filter((output) => output.class === "body" && output.drivable && output.steps > 0)
    .map(({ name, reachable_steps, steps }) => `${spaced(name)} ${reachable_steps} of ${steps}`);
  const saved = reach.length > 0 ? `Steps that can be reached: ${reach.join(", ")}.` : "";
  const unsaved = isSending(key) ? "Saving…" : [
    `Not saved yet. It is still ${describeLimits(device)}. `, button("Undo", () => discard(key), { class: "link" })];
  return form(key, () => isDraft && save(),
    h("div", "row end",
      field(keys[0], "Strongest", `${device.max_percent}%`, { name: "max_percent", inputmode: "decimal" }),
      field(keys[1], "Longest run", lengthOf(device.max_duration_seconds), { name: "max_duration_seconds" }),
      submitButton("Save", { class: isDraft && "primary" })),
    h("p", isDraft ? "unsaved" : "muted", isDraft ? unsaved : saved));
}

/** @param {Rest.Device} device */
export function rawControls(device) {
  /** @param {string} lock */
  const lockControl = (lock) =>
    device.unlock.includes(lock)
      ? button(`Lock “${lock}”`, () => change(device, { close: lock }), { key: lock })
      : confirmButton(`unlock ${device.id} ${lock}`,
        { label: `Unlock “${lock}”…`, warning: lockWarning(lock), yes: "Unlock it" },
        () => change(device, { open: lock }));
  return h("div", "row",
    device.access !== "write" && confirmButton(`write ${device.id}`,
      { label: "Allow raw writes…", warning: writeWarning, yes: "Allow them" },
      () => change(device, { access: "write" })),
    [...new Set([...(device.locks ?? []), ...device.unlock])].map(lockControl));
}

/** @param {Rest.Device} device */
export const removeButton = (device) =>
  confirmButton(`remove ${device.id}`, {
    label: "Remove…",
    about: nameOf(device),
    warning: "It is told to stop, agents lose access, and its limits are forgotten. Its history stays in Activity.",
    yes: "Remove it",
  }, () => andRefresh(api("DELETE", pathOf(device))).then(() => discard(device.id)));
