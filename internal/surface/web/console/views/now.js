// The panel beside Stop, which is on the screen wherever the page is scrolled: what runs, and what is asked.
import { api } from "../api.js";
import { andRefresh, button, careful, panel, toast } from "../controls.js";
import { byID, draw, h, muted } from "../dom.js";
import { bridge, inTouch, model } from "../model.js";
import { confirmOff, kindNames } from "../runs.js";
import { ago, counted, nameOf, untrusted } from "../words.js";
import { requestCard } from "./request.js";
import { forgetEndedRuns, runCard } from "./run.js";

const idle = "Nothing is running";

/** On a phone the panel can be folded away. It unfolds whenever it has something new. */
let unfolded = false;
/** @type {string[]} */
let seen = [];

/** @param {Run[]} runs */
export function drawNow(runs) {
  const { latch } = bridge;
  const stopped = model.stopped || latch.on;
  const requests = model.devices.flatMap((device) => (device.requests ?? []).map((request) => ({ device, request })));
  // A request keeps its place, even if it is made again, and a new one goes last.
  /** @param {{request: {id: string}}} asked */
  const placeOf = ({ request }) => (seen.includes(request.id) ? seen.indexOf(request.id) : seen.length);
  requests.sort((a, b) => placeOf(a) - placeOf(b));
  const isCutOff = !inTouch() && bridge.socket.hasOpened;
  const shown = [...runs.map(({ key, kind }) => key + kind), ...requests.map(({ request }) => request.id),
    ...model.notes, stopped ? "stopped" : "", isCutOff ? "cut off" : ""].filter(Boolean);
  if (shown.some((key) => !seen.includes(key))) unfolded = true;
  if (runs.some(({ key, kind }) => !seen.includes(key + kind))) byID("now").scrollTop = 0;
  if (shown.length === 0 && seen.length > 0) unfolded = false;
  seen = shown;
  forgetEndedRuns(runs);

  const state = summarise(runs);
  const news = [stopped && `Stop ${stopNote(true)}`, requests.length > 0 && counted(requests.length, "request")]
    .filter(Boolean);
  const summary = (state === idle && news.length > 0 ? news : [...news, state]).join(" · ");
  const title = shown.length > 0 ? `${summary} · Gattkeeper` : "Gattkeeper";
  if (document.title !== title) document.title = title;
  document.body.classList.toggle("stopped", stopped);
  document.body.classList.toggle("unfolded", unfolded);
  draw(byID("stop-note"), [stopNote(stopped)]);
  draw(byID("summary"), [
    h("h2", { "aria-live": "polite" }, summary),
    button(unfolded ? "Hide" : "Show", () => (unfolded = !unfolded), { is: "toggle", "aria-expanded": unfolded }),
  ]);

  const mayMove = runs.length > 0 || model.devices.some(({ access, outputs, away }) =>
    !away && ["control", "write"].includes(access) && outputs?.some((output) => output.class !== "benign"));
  draw(byID("now"), [
    h("div", { class: "stack steady", role: "alert" },
      isCutOff && connectionCard(),
      model.notes.map((text) => h("p", { key: text, class: "note warning" }, untrusted(text))),
      runs.filter(({ kind }) => kind === "unconfirmed").map(unconfirmedCard),
      stopped && stopCard(runs)),
    h("div", "stack steady", runs.filter(({ kind }) => kind !== "unconfirmed").map(runCard)),
    h("div", "stack steady", requests.map(requestCard)),
    shown.length === 0 && muted("What runs, and what agents ask for, appears here."),
    mayMove && !stopped && inTouch() && signals(),
  ]);
}

/** @param {boolean} stopped */
function stopNote(stopped) {
  if (bridge.latch.undelivered) return "has not reached the server";
  return stopped ? "is on" : "All devices";
}

/** @param {Run[]} runs */
function summarise(runs) {
  if (runs.length === 1) return `${kindNames[runs[0].kind]}${runs[0].name && `: ${nameOf(runs[0])}`}`;
  if (runs.length > 1) return `${runs.length} ${runs.every(({ kind }) => kind === "timed") ? "" : "may be "}running`;
  if (!inTouch()) return bridge.socket.hasOpened ? "Out of touch" : "Connecting…";
  return model.notes.length > 0 ? "Something may be running" : idle;
}

function connectionCard() {
  const { lockedOut, heardAt } = model;
  if (!lockedOut) {
    return panel("cut off", "warning", h("h3", "", "The server does not answer"),
      h("p", "", "This page cannot tell what is running. Check your network, and that Gattkeeper is running. " +
        "Stop still reaches this browser's own devices."),
      heardAt > 0 && h("p", { "aria-live": "off" }, `Last heard ${ago(heardAt)}. It keeps trying.`));
  }
  return panel("locked out", "warning",
    h("h3", "", lockedOut === "signed out" ? "You are signed out" : "This browser is now in another account"),
    h("p", "", bridge.socket.open && lockedOut === "other account"
      ? "This tab lets go of its devices, and cannot see others. Its Stop still reaches its own account."
      : "Stop here reaches only this browser's devices. For any others, sign in again or turn them off by hand."),
    h("a", { class: "button", href: "/signin" }, "Sign in"));
}

/** @param {Run[]} runs */
function stopCard(runs) {
  const { latch } = bridge;
  const here = runs.some(({ output }) => output?.busy || output?.unconfirmed)
    ? "Not every device of this browser has confirmed its stop."
    : "This tab has no stop left to send.";
  // A later Stop makes a new button, so that a tap meant for the earlier one does not lift it.
  const arm = button("Arm again", () => andRefresh(latch.arm(model.stop)), { ...careful, is: model.stop.generation });
  return panel("stop", "danger",
    h("h3", "", `Stop ${stopNote(true)}`),
    h("p", "", latch.undelivered
      ? `${here} The server has not been reached yet, so other devices may still be running. It is being tried again.`
      : "No output, command or write is allowed until you arm again. Nothing will resume by itself."),
    !model.lockedOut && arm);
}

/** @param {Run} run */
function describeDoubt({ entry, output, device }) {
  if (output?.state.phase === "stopping") return "This browser is still trying to send it.";
  if (output?.state.blind) return "This browser's record cannot be read, so it has no stop to send.";
  if (entry?.problem) return `The server's record cannot be read: ${entry.problem}`;
  if (model.devices.some(({ may_be }) => may_be?.some(({ id }) => id === entry?.device))) {
    return "It may be back under a new id. Answer the question on its card, and the stop is sent there.";
  }
  const isHeld = output && bridge.devices.has(output.device.id);
  if (isHeld || (device && !device.away)) return "The stop is sent again as soon as the device can be reached.";
  return "No stop can reach it now. Add the device again, or start its gateway, and the stop is sent.";
}

/** @param {Run} run */
function unconfirmedCard(run) {
  const { key, name, output } = run;
  const subject = name ? "Its stop is unconfirmed, so it" : "A stop is unconfirmed, so one of them";
  // The owner can confirm that it is off only after a stop that is on its way has arrived or failed.
  const canConfirm = output?.state.phase !== "stopping";
  return panel(key, "danger",
    h("h3", "", name ? ["Turn ", untrusted(name), " off by hand"] : "Check your devices, and turn them off by hand"),
    h("p", "", `${subject} may still be running. `, untrusted(describeDoubt(run))),
    canConfirm && button(name ? "I have turned it off" : "They are all off", () => confirmOff(run), careful));
}

function signals() {
  /** @param {string} label */
  const signal = (label) => button(label, () => api("POST", "signals", { name: label })
    .then(() => toast(`Sent “${label}”. The agent sees it at its next check.`)), { class: "signal grow", ...careful });
  return h("div", { class: "stack", role: "group", "aria-label": "Signals" },
    h("div", "row", ["Less", "More", "Please"].map(signal)),
    muted("These only tell the agent."));
}

// On a phone the panel lies over the end of the page, which must be able to scroll clear of it.
new ResizeObserver(() => requestAnimationFrame(() => {
  document.documentElement.style.setProperty("--dock", `${byID("dock").offsetHeight}px`);
})).observe(byID("dock"));
