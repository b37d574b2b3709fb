// One device in the list.
import { h, muted } from "../dom.js";
import { heldHere, inTouch } from "../model.js";
import { heardOf } from "../nearby.js";
import { kindNames } from "../runs.js";
import { ago, describe, untrusted, when } from "../words.js";
import { accessControls, removeButton, titleOf } from "./access.js";
import { identityQuestion } from "./identity.js";
import { tryFold } from "./try.js";

/** @param {{id: string}} device */
export const pageOf = ({ id }) => `#device/${encodeURIComponent(id)}`;

/** @param {Rest.Device} device */
const linkTo = (device) => h("a", { href: pageOf(device) }, titleOf(device));

/** @type {(title: Child, device: Rest.Device, runs: Run[]) => Child} */
export const heading = (title, device, runs) =>
  h("div", "row spread", h("div", "grow", title, muted(routeOf(device))), stateChip(device, runs));

/** @type {(device: Rest.Device, runs: Run[]) => Child} */
function stateChip(device, runs) {
  const run = runs.find((each) => each.device === device);
  const here = heldHere(device);
  if (run) return h("span", `chip ${run.kind === "timed" ? "live" : "warning"}`, kindNames[run.kind]);
  if (!here && !inTouch()) return h("span", "chip warning", "Out of touch");
  if (here ? here.link : device.connected) return h("span", "chip on", "Connected");
  if (here) return h("span", "chip warning", "Reconnecting");
  const isInRange = Date.now() - (heardOf(device.id)?.at ?? 0) < 60_000;
  return h("span", "chip", device.away ? "Not here" : isInRange ? "In range" : "Not connected");
}

/** @param {Rest.Device} device */
function routeOf(device) {
  const { via, away, last_seen: seen } = device;
  if (heldHere(device)) return "In this tab";
  if (!via) return "The server's own radio";
  return [away && seen ? `Last seen ${when(seen)}, through ` : "Through ", untrusted(via)];
}

export const connectionAdvice =
  "Check that it is on, charged and close, and that its own app is closed. This tab keeps trying.";

/** @param {Rest.Device} device */
export function controlsOf(device) {
  const { last_stop: stop, access } = device;
  const question = identityQuestion(device);
  const here = heldHere(device);
  const doubt = stop?.unacknowledged ? " This device cannot acknowledge it, so check that it is off." : "";
  return [
    question,
    // The question comes before a grant, but never hides one.
    (!question || access === "control" || access === "write") && [accessControls(device), tryFold(device)],
    here && !here.link && h("p", "note warning", `The connection was lost. ${connectionAdvice}`),
    stop?.confirmed && muted(`${doubt ? "Its stop was sent" : "Stopped"} at ${when(stop.time)}: `,
      untrusted(stop.reason), `.${doubt}`),
  ];
}

/** @type {(device: Rest.Device, runs: Run[]) => Child} */
export function card(device, runs) {
  const heard = heardOf(device.id);
  return h("article", { key: device.id, class: "card stack", tabindex: -1, "data-device": device.id },
    heading(h("h2", "", linkTo(device)), device, runs),
    heard?.decoded &&
      h("p", "", untrusted(heard.decoded.map(describe).join(", ")), h("span", "muted", ` · ${ago(heard.at)}`)),
    controlsOf(device));
}

/** @param {Rest.Device} device It shows one that no tab or gateway has. */
export const awayRow = (device) =>
  h("li", { key: device.id, class: "row" },
    h("div", "grow", linkTo(device), muted(routeOf(device))),
    removeButton(device));
