// The section above every tab: Stop, what is running, and what agents have asked for.
import { api, pathOf } from "../api.js";
import { clock } from "../bridge/clock.js";
import { button, byID, confirmButton, untrusted, h, nameOf, show, toast } from "../dom.js";
import { assumedModelNote, lengthOf, lockWarning, writeWarning } from "./card.js";

/**
 * @import { Registered, Running } from "../api.js"
 * @import { Bridge } from "../bridge/bridge.js"
 * @import { Output } from "../bridge/output.js"
 * @import { State } from "../main.js"
 *
 * @typedef {object} Activity A device that is running, or may be.
 * @property {"timed" | "untimed" | "stopping" | "unconfirmed"} kind
 * @property {string} name
 * @property {Running} [entry] What the server says of it.
 * @property {Output} [output] What this browser knows of it.
 * @property {boolean} [isAbsent] This browser has a record of it, and no tab holds it.
 */

/**
 * A button that is disabled at first, so that a tap meant for what was there before does not press it.
 * @param {string} label
 * @param {() => unknown} act
 */
function delayedButton(label, act, className = "") {
  const element = button(label, act, { className, disabled: true });
  clock.after(700, () => (element.disabled = false));
  return element;
}

/**
 * Says what to show of a device that this browser knows, if anything.
 * @param {Output} output
 * @param {Running | undefined} entry
 * @returns {Activity["kind"] | undefined}
 */
function kindHere({ unconfirmed, state: { phase } }, entry) {
  if (unconfirmed) return "unconfirmed";
  if (phase === "stopping" || phase === "untimed") return phase;
  // Trust this tab over the server's last report about whether the tab's own program is playing.
  const kind = entry && kindThere(entry);
  return kind === "timed" && phase !== "running" ? undefined : kind;
}

/**
 * @param {Running} entry
 * @returns {Activity["kind"]}
 */
function kindThere({ stop_unconfirmed, untimed }) {
  if (stop_unconfirmed) return "unconfirmed";
  return untimed ? "untimed" : "timed";
}

/**
 * Joins the server's list to this browser's, so that each device is shown once.
 * @param {Running[]} running
 * @param {Bridge} bridge
 * @returns {Activity[]}
 */
function activitiesOf(running, { devices, absent }) {
  const outputs = [...[...devices.values()].map(({ output }) => output), ...absent];
  const here = outputs.map((output) => {
    const { id, name, registeredAs } = output.device;
    // The server knows a device by the browser's id, or as ID@TAG.
    const entry = running.find(({ device }) => (registeredAs ? device === registeredAs : device?.split("@")[0] === id));
    const isAbsent = absent.includes(output);
    return { kind: kindHere(output, entry), name: name || entry?.name || "", entry, output, isAbsent };
  });
  const there = running.filter((entry) => here.every((activity) => activity.entry !== entry));
  return [
    ...there.map((entry) => ({ kind: kindThere(entry), name: entry.name, entry })),
    ...here.flatMap(({ kind, ...rest }) => (kind ? { kind, ...rest } : [])),
  ];
}

/**
 * @param {State} state
 * @param {Bridge} bridge
 */
export function showNow(state, bridge) {
  const { latch } = bridge;
  const stopped = state.stopped || latch.on;
  const activities = activitiesOf(state.running, bridge);

  document.body.classList.toggle("stopped", stopped);
  byID("stop-note").textContent = stopped ? "is on" : "All devices";
  showAlerts(state, bridge, activities);
  showRunning(state, bridge, activities);
  const requests = state.devices.filter((device) => device.request);
  const asked = requests.map(({ id, request, max_percent, unlock, assumed_model }) =>
    [id, request, max_percent, unlock, assumed_model]);
  show(byID("requests"), asked, () => requests.map(requestCard));
}

/**
 * @param {State} state
 * @param {Bridge} bridge
 * @param {Activity[]} activities
 */
function showAlerts(state, bridge, activities) {
  const { latch } = bridge;
  const unconfirmed = activities.filter(({ kind }) => kind === "unconfirmed");
  const stopText = (state.stopped || latch.on) && describeStop(latch.undelivered, activities);
  const cards = unconfirmed.map((activity) => {
    const { name, entry, output, isAbsent } = activity;
    return [name, entry?.device, output?.device.id, isAbsent, describeDoubt(activity)];
  });
  // A later Stop draws Arm afresh, so that a tap meant for the earlier one does not lift it.
  const generation = stopText && state.stop.generation;
  show(byID("alerts"), [state.signedOut, stopText, generation, cards], () => [
    state.signedOut && h("section", "card stack warning",
      h("h2", "", "You are signed out"),
      h("p", "", "Stop still reaches the devices of this tab."),
      h("a", { className: "button", href: "/signin" }, "Sign in")),
    unconfirmed.map(unconfirmedCard),
    stopText && h("section", "card stack danger",
      h("h2", "", "Stop is on"),
      h("p", "", stopText),
      h("div", "", delayedButton("Arm again", () => latch.arm(state.stop)))),
  ]);
}

/**
 * @param {State} state
 * @param {Bridge} bridge
 * @param {Activity[]} activities
 */
function showRunning(state, { latch, socket, devices }, activities) {
  const live = activities.filter(({ kind }) => kind !== "unconfirmed");
  const controllable = state.devices.some(({ access, outputs }) =>
    ["control", "write"].includes(access) && outputs?.some((output) => output.class !== "benign"));
  const signals = !state.stopped && !latch.on && (live.length > 0 || controllable);
  // This tab may be running a program that the server has not reported yet.
  const quiet = socket.open && activities.length === 0 && [...devices.values()].every(({ output }) => !output.busy);
  const rows = live.map(({ kind, name, isAbsent, entry }) =>
    [kind, name, isAbsent, entry?.outputs, entry?.actor, entry?.reason, entry?.no_stop_known]);
  show(byID("running"), [rows, signals, quiet, socket.open], () => [
    (live.length > 0 || signals) && h("section", `card stack ${live.length > 0 ? "live" : ""}`,
      live.map((activity) => runningRow(activity, socket.open)),
      quiet && h("p", "eyebrow", "Nothing is running"),
      signals && signalButtons()),
  ]);
  live.filter(({ kind }) => kind === "timed").forEach(({ entry }, i) => {
    const secondsSince = (performance.now() - state.fetchedAt) / 1000;
    const left = Math.max(Math.round((entry?.remaining_seconds ?? 0) - secondsSince), 0);
    const time = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
    document.getElementsByClassName("left")[i].textContent = time;
  });
}

/**
 * @param {boolean} undelivered
 * @param {Activity[]} activities
 */
function describeStop(undelivered, activities) {
  if (!undelivered) return "No output, command or write is allowed until you arm again. Nothing will resume by itself.";
  const here = activities.some(({ output }) => output?.busy || output?.unconfirmed)
    ? "Not every device of this browser has confirmed its stop."
    : "This tab has no stop left to send.";
  return `${here} The server has not been reached yet, so other devices may still be running. It is being tried again.`;
}

/** @param {Activity} activity */
function describeDoubt({ entry, output, isAbsent }) {
  if (output?.state.phase === "stopping") return "This browser is still trying to send it.";
  if (output?.state.blind) return "This browser's record cannot be read, so it has no stop to send.";
  if (entry?.problem) return `The server's record cannot be read: ${entry.problem}`;
  if (isAbsent) return "Add the device again, and the stop is sent once it connects.";
  return "The stop is sent again as soon as the device can be reached.";
}

/** @param {Activity} activity */
function unconfirmedCard(activity) {
  const { name, entry, output } = activity;
  const acknowledge = async () => {
    output?.confirmOff();
    const id = entry ? entry.device || "unknown" : output?.device.registeredAs;
    if (id) await api("DELETE", `unconfirmed/${encodeURIComponent(id)}`);
  };
  const heading = name
    ? ["Turn ", nameOf({ name }), " off by hand"]
    : ["Check your devices, and turn them off by hand"];
  const subject = name ? "Its stop is unconfirmed, so it" : "A stop is unconfirmed, so one of them";
  // The owner can confirm that it is off only after a stop that is on its way has arrived or failed.
  const canConfirm = output?.state.phase !== "stopping";
  return h("section", "card stack danger",
    h("h2", "", heading),
    h("p", "", `${subject} may still be running. `, untrusted(describeDoubt(activity))),
    canConfirm && h("div", "", button(name ? "I have turned it off" : "They are all off", acknowledge)));
}

/**
 * @param {Activity} activity
 * @param {boolean} online
 */
function runningRow({ kind, name, entry, output, isAbsent }, online) {
  /** @type {(eyebrow: string, text: string, className?: string) => HTMLElement} */
  const summary = (eyebrow, text, className = "") =>
    h("div", "", h("p", "eyebrow", eyebrow), h("h2", "", nameOf({ name })), h("p", className, text));
  if (kind === "stopping") return summary("Stopping", "It may be running until the stop arrives.");
  const facts = entry && whoAndWhy(entry.actor, entry.reason);
  if (kind === "untimed" && entry?.no_stop_known) {
    const text = "It took a raw write, and Gattkeeper knows no stop for it. Use its own controls.";
    const acknowledge = () => api("DELETE", `unconfirmed/${encodeURIComponent(entry.device ?? "")}`);
    return h("div", "stack", summary("May be running", text), facts, h("div", "", button("It is off", acknowledge)));
  }
  if (kind === "untimed") {
    const advice = isAbsent ? " Add the device again, so that Stop can reach it." : "";
    const text = `It took a raw write, which nothing times, so it may be running until it is stopped.${advice}`;
    return h("div", "stack", summary("May be running", text), facts);
  }
  return h("div", "stack",
    h("div", "row spread",
      summary(online || output ? "Running now" : "Running when last heard of", entry?.outputs ?? "", "level"),
      h("div", "countdown", h("span", { className: "left", role: "timer" }), h("span", "muted", "left"))),
    facts);
}

/**
 * @param {string} actor
 * @param {string} reason
 */
function whoAndWhy(actor, reason) {
  return h("dl", "facts",
    h("dt", "", "Agent"), h("dd", "", untrusted(actor.replace(/ \[\w+\]/, ""))),
    h("dt", "", "Reason"), h("dd", "", untrusted(reason || "None given")));
}

function signalButtons() {
  /** @param {string} label */
  const signal = (label) => button(label, () => api("POST", "signals", { name: label })
    .then(() => toast(`Sent “${label}”. The agent sees it at its next check.`)), "signal grow");
  return h("div", { className: "stack tight", role: "group", ariaLabel: "Signals" },
    h("div", "row", ["Less", "More", "Please"].map(signal)),
    h("p", "muted", "These only tell the agent. To end an output, press Stop."));
}

/** @param {Registered} device */
function requestCard(device) {
  const { access = "", unlock = [], by = "", reason = "" } = device.request ?? {};
  const newLock = unlock.at(-1);
  const allow = () =>
    api("PUT", `${pathOf(device)}/access`, newLock ? { unlock: [...device.unlock, newLock] } : { access });
  const wants = newLock
    ? `unlock “${newLock}” on`
    : { read: "read", control: "control", write: "write raw bytes to" }[access];
  const moves = access === "control" && device.outputs?.some((output) => output.class !== "benign");
  const warning = newLock ? lockWarning(newLock) : access === "write" && writeWarning;
  return h("section", "card stack request",
    h("h2", "", `An agent asks to ${wants} `, nameOf(device)),
    by !== "" && whoAndWhy(by, reason),
    assumedModelNote(device),
    moves && h("p", "muted",
      `At up to ${device.max_percent}%, and for up to ${lengthOf(device.max_duration_seconds)} at a time.`),
    h("div", "row",
      button("Decline", () => api("DELETE", `requests/${encodeURIComponent(device.id)}`)),
      warning ? confirmButton("Allow…", warning, "Allow it", allow) : delayedButton("Allow", allow, "primary")));
}
