// What needs the owner's eye, above every tab: Stop, what is running, and what agents have asked for.
import { api, pathOf } from "../api.js";
import { clock } from "../bridge/clock.js";
import { button, byID, deliberate, foreign, h, nameOf, show, toast } from "../dom.js";
import { assumedModelNote, lengthOf, lockWarning, writeWarning } from "./card.js";

/**
 * @import { Registered, Running } from "../api.js"
 * @import { Bridge } from "../bridge/bridge.js"
 * @import { State } from "../main.js"
 */

/**
 * A button that does nothing for a moment after it appears, so that a tap meant for what was there before does not press it.
 * @param {string} label
 * @param {() => unknown} act
 */
function settled(label, act, className = "") {
  const element = button(label, act, { className, disabled: true });
  clock.after(700, () => (element.disabled = false));
  return element;
}

/**
 * @param {State} state
 * @param {Bridge} bridge
 */
export function showNow(state, bridge) {
  const { latch } = bridge;
  const stopped = state.stopped || latch.on;
  const here = [...bridge.devices.values()];
  // This tab knows its own devices better than the server's last word does.
  const live = state.running.filter((entry) => !entry.stop_unconfirmed && here.every(({ registeredAs, output }) => registeredAs !== entry.device || output.run));
  const owing = here.filter(({ output }) => output.unconfirmed);
  const unconfirmed = [
    ...state.running.filter((entry) => entry.stop_unconfirmed && owing.every(({ registeredAs }) => registeredAs !== entry.device)).map((entry) => ({ name: entry.name, id: entry.device, local: undefined })),
    ...owing.map((local) => ({ name: local.name, id: local.registeredAs, local })),
  ];
  const requests = state.devices.filter((device) => device.request);
  const signals = !stopped && (live.length > 0 || state.devices.some(({ access, outputs }) => outputs?.some((o) => o.class !== "benign") && ["control", "write"].includes(access)));

  document.body.classList.toggle("stopped", stopped);
  byID("stop-note").textContent = stopped ? "is on" : "All devices";
  show(byID("alerts"), [state.signedOut, stopped, latch.undelivered, unconfirmed.map(({ id }) => id)], () => [
    state.signedOut && h("section", "card stack warning", h("h2", "", "You are signed out"), h("p", "", "Stop still reaches the devices of this tab."), h("a", { className: "button", href: "/signin" }, "Sign in")),
    unconfirmed.map(unconfirmedCard),
    stopped && stoppedCard(bridge),
  ]);
  show(byID("running"), [live.map((entry) => ({ ...entry, remaining_seconds: undefined })), signals], () => [
    (live.length > 0 || signals) && h("section", `card stack ${live.length > 0 ? "live" : ""}`, live.length > 0 ? live.map(runningRow) : h("p", "eyebrow", "Nothing is running"), signals && signalButtons()),
  ]);
  live.forEach((entry, i) => {
    const left = Math.max(Math.round(entry.remaining_seconds - (performance.now() - state.fetchedAt) / 1000), 0);
    document.getElementsByClassName("left")[i].textContent = `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  });
  show(byID("requests"), requests.map(({ id, request, max_percent, unlock, assumed_model }) => [id, request, max_percent, unlock, assumed_model]), () => requests.map(requestCard));
}

/** @param {Bridge} bridge */
function stoppedCard({ latch }) {
  const text = latch.undelivered
    ? "This browser has sent the stop to its own devices. The server has not been reached yet, so any others may still be running. It is being tried again."
    : "No output, command or write is allowed until you arm again. Nothing will resume by itself.";
  return h("section", "card stack danger", h("h2", "", "Stop is on"), h("p", "", text), h("div", "", settled("Arm again", () => latch.arm())));
}

/** @param {{name: string, id?: string, local?: import("../bridge/device.js").Device}} device */
function unconfirmedCard({ name, id, local }) {
  const acknowledge = async () => {
    local?.output.forgetOwed();
    if (id) await api("DELETE", `unconfirmed/${encodeURIComponent(id)}`);
  };
  return h("section", "card stack danger",
    h("h2", "", "Turn ", nameOf({ name }), " off by hand"),
    h("p", "", "Its stop is unconfirmed, so it may still be running. The stop is sent again as soon as the device can be reached."),
    h("div", "", button("I have turned it off", acknowledge)));
}

/** @param {Running} entry */
function runningRow(entry) {
  return h("div", "stack",
    h("div", "row spread",
      h("div", "", h("p", "eyebrow", "Running now"), h("h2", "", nameOf(entry)), h("p", "level", entry.outputs)),
      h("div", "countdown", h("span", { className: "left", role: "timer" }), h("span", "muted", "left"))),
    whoAndWhy(entry.actor, entry.reason));
}

/**
 * @param {string} actor
 * @param {string} reason
 */
function whoAndWhy(actor, reason) {
  return h("dl", "facts", h("dt", "", "Agent"), h("dd", "", foreign(actor.replace(/ \[\w+\]/, ""))), h("dt", "", "Reason"), h("dd", "", foreign(reason || "None given")));
}

function signalButtons() {
  /** @param {string} label */
  const signal = (label) => button(label, () => api("POST", "signals", { name: label }).then(() => toast(`Sent “${label}”. The agent sees it at its next check.`)), "signal grow");
  return h("div", { className: "stack tight", role: "group", ariaLabel: "Signals" },
    h("div", "row", ["Less", "More", "Please"].map(signal)),
    h("p", "muted", "These only tell the agent. To end an output, press Stop."));
}

/** @param {Registered} device */
function requestCard(device) {
  const { access = "", unlock = [], by = "", reason = "" } = device.request ?? {};
  const newLock = unlock.at(-1);
  const allow = () => api("PUT", `${pathOf(device)}/access`, newLock ? { unlock: [...device.unlock, newLock] } : { access });
  const wants = newLock ? `unlock “${newLock}” on` : { read: "read", control: "control", write: "write raw bytes to" }[access];
  const moves = access === "control" && device.outputs?.some((output) => output.class !== "benign");
  const warning = newLock ? lockWarning(newLock) : access === "write" && writeWarning;
  return h("section", "card stack request",
    h("h2", "", `An agent asks to ${wants} `, nameOf(device)),
    by !== "" && whoAndWhy(by, reason),
    assumedModelNote(device),
    moves && h("p", "muted", `At up to ${device.max_percent}%, and for up to ${lengthOf(device.max_duration_seconds)} at a time.`),
    h("div", "row", button("Decline", () => api("DELETE", `requests/${encodeURIComponent(device.id)}`)), warning ? deliberate("Allow…", warning, "Allow it", allow) : settled("Allow", allow, "primary")));
}
