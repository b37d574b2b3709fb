// What is running, or may be: the server's list joined to this browser's, so that each device appears once.
import { bridge, deviceByID, inTouch, model } from "./model.js";

/**
 * @import { Output } from "./bridge/output.js"
 * @import { Device, Running } from "./types.js"
 *
 * @typedef {"timed" | "unheard" | "untimed" | "stopping" | "unconfirmed"} Kind A run is unheard if it was timed when
 *   the server was last in touch.
 *
 * @typedef {object} Run
 * @property {string} key
 * @property {Kind} kind
 * @property {string} name
 * @property {Device} [device]
 * @property {Running} [entry] What the server says of it.
 * @property {Output} [output] What this browser knows of it.
 */

/** @type {Record<Kind, string>} */
export const kindNames = {
  timed: "Running", unheard: "May be running", untimed: "May be running", stopping: "Stopping",
  unconfirmed: "Stop unconfirmed",
};

/** @type {(entry: Running) => Kind} */
function kindThere({ stop_unconfirmed, untimed }) {
  if (stop_unconfirmed) return "unconfirmed";
  if (untimed) return "untimed";
  return inTouch() ? "timed" : "unheard";
}

/** @type {(output: Output, entry?: Running) => Kind | undefined} */
function kindHere({ unconfirmed, state: { phase } }, entry) {
  if (unconfirmed) return "unconfirmed";
  if (phase === "stopping" || phase === "untimed") return phase;
  // Trust this tab over the server's last report about whether the tab's own program is playing.
  if (phase === "running") return "timed";
  return entry && (entry.stop_unconfirmed || entry.untimed) ? kindThere(entry) : undefined;
}

/** @returns {Run[]} */
export function listRuns() {
  const outputs = [...[...bridge.devices.values()].map(({ output }) => output), ...bridge.absent];
  const here = outputs.map((output) => {
    const { id, name, registeredAs } = output.device;
    // The server knows a device by the browser's id, or as ID@TAG.
    const entry = model.running.find(({ device }) =>
      registeredAs ? device === registeredAs : device?.split("@")[0] === id);
    return { key: entry?.device ?? registeredAs ?? id, kind: kindHere(output, entry), name, entry, output };
  });
  const there = model.running.filter((entry) => here.every((run) => run.entry !== entry))
    .map((entry, i) => ({ key: entry.device || `unknown ${i}`, kind: kindThere(entry), name: "", entry }));
  return [...there, ...here].flatMap(({ kind, ...run }) => {
    const device = deviceByID(run.key);
    return kind ? { ...run, kind, device, name: device?.nickname || run.name || run.entry?.name || "" } : [];
  });
}
