// What is running, or may be: the server's list joined to this browser's, so that each device appears once.
import { api } from "./api.js";
import { andRefresh } from "./controls.js";
import { bridge, deviceByID, inTouch, model } from "./model.js";

/** @type {Record<Run["kind"], string>} */
export const kindNames = {
  timed: "Running", unheard: "May be running", untimed: "May be running", stopping: "Stopping",
  unconfirmed: "Stop unconfirmed",
};

/** @type {(entry: Rest.Running) => Run["kind"]} */
function kindThere({ stop_unconfirmed, untimed }) {
  if (stop_unconfirmed) return "unconfirmed";
  if (untimed) return "untimed";
  return inTouch() ? "timed" : "unheard";
}

/** @type {(output: import("./bridge/output.js").Output, entry?: Rest.Running) => Run["kind"] | undefined} */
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

/** @param {Partial<Run>} run It records the owner's word that the device is off. */
export async function confirmOff({ entry, output }) {
  output?.confirmOff();
  const id = entry ? entry.device || "unknown" : output?.device.registeredAs;
  if (id) await andRefresh(api("DELETE", `unconfirmed/${encodeURIComponent(id)}`));
}
