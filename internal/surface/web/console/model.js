// What the server last reported, and how far that can still be believed.
import { account, api, session } from "./api.js";
import { Bridge } from "./bridge/bridge.js";
import { clock } from "./bridge/clock.js";

/** A server that takes longer to answer is out of touch. */
const patienceMs = 3000;
const timeoutMs = 15_000;

export const bridge = new Bridge();

export const model = {
  /** @type {Rest.Session | undefined} */
  session: undefined,
  /** @type {Rest.Device[]} */
  devices: [],
  /** @type {Rest.Running[]} */
  running: [],
  /** @type {string[]} What the server could not find out. */
  notes: [],
  stopped: false,
  /** @type {{generation?: number, deliveries: number}} Identifies the Stop on screen, for Latch.arm. */
  stop: { deliveries: 0 },
  /** When the last answer came, or 0 before the first. */
  heardAt: 0,
  /** Why the server refuses this tab: "signed out", "other account" or nothing. */
  lockedOut: "",
};

/** Fires "draw" when the page should be drawn, and "devices" when their list has been fetched. */
export const events = new EventTarget();

let drawPending = false;

export function redraw() {
  if (drawPending) return;
  drawPending = true;
  queueMicrotask(() => {
    drawPending = false;
    events.dispatchEvent(new Event("draw"));
  });
}

let failing = false;

/** Whether what the model says is current. */
export const inTouch = () => model.heardAt > 0 && !failing && bridge.socket.open;

/** @type {(ms: number) => Promise<void>} */
export const pause = (ms) => new Promise((done) => clock.after(ms, done));

let wantsDevices = false;
let latest = Promise.resolve();
/** @type {Promise<void> | undefined} */
let waiting;

/** Resolves when an answer that was asked for after this call has come, or failed. */
export function refresh(withDevices = true) {
  wantsDevices ||= withDevices;
  waiting ??= latest.then(load);
  // The pause keeps a stream of changes within the server's limit on calls.
  latest = waiting.then(() => pause(250));
  return waiting;
}

async function load() {
  const withDevices = wantsDevices || failing;
  wantsDevices = false;
  waiting = undefined;
  const cancel = clock.after(patienceMs, () => {
    failing = true;
    redraw();
  });
  try {
    const { deliveries } = bridge.latch;
    const [me, status, devices] = await Promise.all([
      session(), bridge.latch.follow(() => api("GET", "status", undefined, timeoutMs)), withDevices && listDevices(),
    ]);
    Object.assign(model, {
      session: me,
      devices: devices || model.devices,
      running: status.running,
      notes: status.notes ?? [],
      stopped: status.owner_stopped,
      stop: { generation: status.stop_generation, deliveries },
      heardAt: Date.now(),
      lockedOut: "",
    });
    failing = false;
    bridge.adoptRecords(model.devices);
    if (withDevices) events.dispatchEvent(new Event("devices"));
  } catch {
    failing = true;
  }
  cancel();
  redraw();
}

async function listDevices() {
  /** @type {Rest.Device[]} */
  const all = [];
  for (let more = true; more;) {
    const { devices, page } = await api("GET", `devices/ble?offset=${all.length}`, undefined, timeoutMs);
    all.push(...devices);
    more = page.has_more && devices.length > 0;
  }
  return all;
}

/** Asks for the status again and again, since a connection that has been cut says nothing. */
async function keepInTouch() {
  for (;;) {
    await pause(model.running.length > 0 ? 1000 : 2500);
    // An eased level ends by itself, which only the list of devices shows.
    if (model.running.length > 0 || !document.hidden) await refresh(model.devices.some(({ eased }) => eased));
  }
}

bridge.addEventListener("change", () => {
  redraw();
  // A press that has just reached the server is a later Stop than the one on the screen.
  if (model.stop.deliveries !== bridge.latch.deliveries && inTouch()) void refresh();
});
bridge.addEventListener("stale", () => void refresh());
document.addEventListener("visibilitychange", () => void refresh());
addEventListener("focus", () => void refresh());
addEventListener("offline", () => void refresh());

account.addEventListener("refused", (event) => {
  model.lockedOut = /** @type {CustomEvent} */ (event).detail;
  model.devices = [];
  if (model.lockedOut === "other account") {
    model.running = [];
    // Releasing a device stops it first. The other account's owner must not be left with this one's connections.
    for (const id of bridge.devices.keys()) void bridge.release(id);
  } else if (bridge.devices.size + model.running.length === 0 && !bridge.latch.undelivered) {
    location.assign("/signin"); // with nothing here to stop, nothing is lost by leaving
  }
  redraw();
});

void refresh().then(keepInTouch);

/** @type {(a: string | undefined, b: string | undefined) => boolean} The server ignores the case of an id. */
export const sameID = (a, b) => a?.toUpperCase() === b?.toUpperCase();

/** @param {string | undefined} id */
export const deviceByID = (id) => model.devices.find((device) => sameID(device.id, id));

/** @param {Rest.Device} device It returns this tab's connection to the device, if it has one. */
export const heldHere = ({ id }) => [...bridge.devices.values()].find(({ registeredAs }) => registeredAs === id);
