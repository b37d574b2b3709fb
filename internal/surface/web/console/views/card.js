// One device, and what agents may do with it.
import { api, pathOf } from "../api.js";
import { attempt, button, confirmButton, untrusted, h, nameOf, show, when } from "../dom.js";
import { explorer } from "./explorer.js";

/**
 * @import { Registered } from "../api.js"
 * @typedef {(change: (now: Registered) => object) => Promise<unknown>} Setter
 */

export const writeWarning =
  "Raw writes are neither capped nor timed: an agent can send this device any bytes, and pair with it.";

/** @param {string} lock */
export const lockWarning = (lock) =>
  ({
    raw: "Raw writes bypass your cap and the timer. What they start runs until you press Stop.",
    firmware: "A wrong write to a firmware-update endpoint can leave the device unusable.",
  })[lock] ?? "This is a hazard: it can heat or strike, or has no level for your cap to limit.";

/**
 * Says which model a device is assumed to be, when only a short or common name suggests it.
 * @param {Registered} device
 */
export const assumedModelNote = ({ assumed_model: model }) =>
  model && h("p", model.confirmed ? "muted" : "note warning",
    "Going by its name alone, this is assumed to be the model ", h("strong", "", untrusted(model.name)), ".",
    !model.confirmed && " Allow control only if it is: another device could take that model's bytes to mean anything.");

const levels = [
  ["none", "No access", "Agents see its name, and can ask."],
  ["read", "Read", "Agents can read and listen."],
  ["control", "Control", "Agents can also use its outputs and commands, within your limits."],
];

export class Card {
  #main = h("div", "stack");
  #advanced = h("div", "stack");
  /** @type {Promise<unknown>} */
  #lastChange = Promise.resolve();

  /** @param {string} id */
  constructor(id) {
    this.id = id;
    this.element = h("article", "card", this.#main,
      h("div", "folds", explorer(id), h("details", "", h("summary", "", "Advanced"), this.#advanced)));
  }

  /**
   * Sends changes one at a time, each based on the server's current settings, so a quick second tap cannot undo the
   * first.
   * @type {Setter}
   */
  #set = (change) => {
    const apply = async () => {
      /** @type {{devices: Registered[]}} */
      const { devices } = await api("GET", "devices/ble");
      const now = devices.find(({ id }) => id === this.id);
      // Send the open locks too, since the server closes any that are left out.
      if (now) await api("PUT", `${pathOf(now)}/access`, { unlock: now.unlock, ...change(now) });
    };
    this.#lastChange = this.#lastChange.then(apply, apply);
    return this.#lastChange;
  };

  /**
   * @param {Registered} device
   * @param {boolean} isHere Whether this tab holds it.
   * @param {Registered} [earlier] A disconnected device of the same name that had access.
   */
  update(device, isHere, earlier) {
    show(this.#main, [device, isHere, earlier], () => [
      heading(device, isHere),
      assumedModelNote(device),
      confirmModel(device, this.#set),
      accessButtons(device, this.#set),
      earlier && sameAsBefore(earlier, this.#set),
      limits(device, this.#set),
      device.last_stop?.confirmed && lastStop(device.last_stop),
    ]);
    show(this.#advanced, [device.access, device.locks, device.unlock], () => advanced(device, this.#set));
  }
}

/**
 * A grant that was made before the device was seen named no model, so it has to be made again.
 * @param {Registered} device
 * @param {Setter} set
 */
function confirmModel(device, set) {
  const waiting = device.assumed_model?.confirmed === false && ["control", "write"].includes(device.access);
  return waiting && h("div", "", button("Yes, it is that model", () => set(({ access }) => ({ access }))));
}

/**
 * Raw writes and unlocks are not carried over.
 * @param {Registered} earlier
 * @param {Setter} set
 */
function sameAsBefore(earlier, set) {
  const { max_percent, max_duration_seconds } = earlier;
  const access = earlier.access === "write" ? "control" : earlier.access;
  const carryOver = () =>
    set(() => ({ access, max_percent, max_duration_seconds })).then(() => api("DELETE", pathOf(earlier)));
  return h("div", "stack tight",
    h("div", "", button("Use the same settings as last time", carryOver)),
    h("p", "muted", access === "control"
      ? `Control, at up to ${max_percent}%, for up to ${max_duration_seconds} s at a time.`
      : "Read."));
}

/**
 * @param {Registered} device
 * @param {boolean} isHere
 */
function heading(device, isHere) {
  const elsewhere = device.via ? h("span", "", "Through ", untrusted(device.via)) : "The server's own radio";
  return h("div", "row spread",
    h("div", "grow", h("h3", "", nameOf(device)), h("p", "muted", isHere ? "In this tab" : elsewhere)),
    h("span", `chip ${device.connected ? "on" : ""}`, device.connected ? "Connected" : "Not connected"));
}

/**
 * @param {Registered} device
 * @param {Setter} set
 */
function accessButtons(device, set) {
  const choices = levels.map(([access, label]) => button(label,
    () => set(({ unlock }) => ({ access, unlock: access === "control" ? unlock : [] })),
    { ariaPressed: String(device.access === access) }));
  const meaning = levels.find(([access]) => access === device.access)?.[2];
  return h("div", "stack tight",
    h("div", { className: "segments", role: "group", ariaLabel: "What agents may do" },
      choices, !meaning && h("button", { ariaPressed: "true" }, "Write")),
    meaning
      ? h("p", "muted", meaning)
      : h("p", "note warning", "Agents can control it and send it raw writes. Choose another level to end that."),
    device.unlock.length > 0 && h("p", "note warning", `Unlocked: ${device.unlock.join(", ")}.`));
}

/**
 * These are lists rather than sliders, which a thumb that is only scrolling can move.
 * @param {Registered} device
 * @param {Setter} set
 */
function limits(device, set) {
  const capped = (device.outputs ?? []).filter((output) => output.class !== "benign");
  /**
   * @type {(label: string, name: "max_percent" | "max_duration_seconds", usual: number[],
   *   format: (value: number) => string) => HTMLLabelElement}
   */
  const choice = (label, name, usual, format) => {
    const values = [...new Set([...usual, device[name]])].sort((a, b) => a - b);
    const select = h("select", "", values.map((value) =>
      h("option", { value: String(value), selected: value === device[name] }, format(value))));
    select.name = name;
    select.addEventListener("change", () => {
      const chosen = Number(select.value);
      select.value = String(device[name]); // it shows what the server holds, never what was only asked for
      void attempt(() => set(() => ({ [name]: chosen })));
    });
    return h("label", "grow", label, select);
  };
  const reach = capped.filter((output) => output.class === "body" && output.drivable && output.steps > 0)
    .map((output) => `${output.name} ${output.reachable_steps} of ${output.steps}`);
  return (capped.length > 0 || device.locks?.includes("raw")) && h("div", "stack tight",
    h("div", "row",
      choice("Strongest", "max_percent", [0, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100], (percent) => `${percent}%`),
      choice("Longest run", "max_duration_seconds", [10, 30, 60, 300, 900, 1800, 3600], lengthOf)),
    reach.length > 0 && h("p", "muted", `Steps within the cap: ${reach.join(", ")}.`));
}

/**
 * @param {Registered} device
 * @param {Setter} set
 */
function advanced(device, set) {
  /** @param {string} lock */
  const lockControl = (lock) =>
    device.unlock.includes(lock)
      ? h("div", "", button(`Lock “${lock}”`,
        () => set(({ unlock, max_percent }) => ({ unlock: unlock.filter((open) => open !== lock), max_percent }))))
      : confirmButton(`Unlock “${lock}”…`, lockWarning(lock), "Unlock it",
        () => set(({ unlock }) => ({ unlock: [...unlock, lock] })));
  return [
    h("dl", "facts",
      h("dt", "", "Id"), h("dd", "", h("code", "", untrusted(device.id))),
      h("dt", "", "Profile"), h("dd", "", device.profile ?? "None")),
    h("div", "row",
      device.access !== "write" &&
        confirmButton("Allow raw writes…", writeWarning, "Allow them", () => set(() => ({ access: "write" }))),
      [...new Set([...(device.locks ?? []), ...device.unlock])].map(lockControl)),
    h("div", "", button("Revoke and remove", () => api("DELETE", pathOf(device)))),
  ];
}

/** @param {number} seconds */
export function lengthOf(seconds) {
  return seconds % 60 ? `${seconds} s` : `${seconds / 60} min`;
}

/** @param {import("../api.js").StopReport} stop */
function lastStop({ time, reason, unacknowledged }) {
  const doubt = unacknowledged ? " This device cannot acknowledge it, so check that it is off." : "";
  return h("p", "muted", unacknowledged ? "Its stop was sent at " : "Stopped at ", when(time), `: ${reason}.${doubt}`);
}
