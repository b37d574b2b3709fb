import { account, api } from "./api.js";
import { Bridge } from "./bridge/bridge.js";
import { byID } from "./dom.js";
import { showActivity } from "./views/activity.js";
import { showAgents } from "./views/agents.js";
import { Devices } from "./views/devices.js";
import { showNow } from "./views/now.js";

/**
 * @typedef {object} State What the server last reported.
 * @property {import("./api.js").Registered[]} devices
 * @property {import("./api.js").Running[]} running
 * @property {boolean} stopped
 * @property {{generation?: number, deliveries: number}} stop Identifies the Stop on screen, for Latch.arm.
 * @property {number} fetchedAt
 * @property {boolean} loaded
 * @property {boolean} signedOut
 */

const bridge = new Bridge();

// Stop is set up first, and acts on the press rather than the release. A click with no pointer comes from a keyboard or
// a screen reader.
byID("stop").addEventListener("pointerdown", () => bridge.latch.press());
byID("stop").addEventListener("click", ({ detail }) => {
  if (detail === 0 || !bridge.latch.on) bridge.latch.press();
});
addEventListener("keydown", ({ key, repeat }) => {
  if (key === "Escape" && !repeat) bridge.latch.press();
}, { capture: true });

/** @type {State} */
const state = {
  devices: [], running: [], stopped: false, stop: { deliveries: 0 }, fetchedAt: 0, loaded: false, signedOut: false,
};
const devices = new Devices(bridge);
/** @type {Record<string, (state: State) => Promise<void> | void>} */
const tabs = { devices: () => {}, activity: showActivity, agents: showAgents };
const currentTab = () => Object.keys(tabs).find((name) => location.hash === `#${name}`) ?? "devices";

function draw() {
  const online = bridge.socket.open;
  byID("link").textContent = online ? "Online" : state.loaded ? "Reconnecting…" : "Connecting…";
  byID("link").className = `chip ${online ? "on" : "warning"}`;
  for (const name of Object.keys(tabs)) {
    byID(`${name}-panel`).hidden = name !== currentTab();
    byID(`${name}-tab`).ariaCurrent = name === currentTab() ? "page" : null;
  }
  showNow(state, bridge);
  devices.update(state);
}

let refreshing = false;
let wanted = false;

/** Runs one at a time, so that an older answer never replaces a newer one. */
async function refresh() {
  wanted = true;
  if (refreshing) return;
  refreshing = true;
  while (wanted) {
    wanted = false;
    try {
      const { deliveries } = bridge.latch;
      const [list, status] =
        await Promise.all([api("GET", "devices/ble"), bridge.latch.follow(() => api("GET", "status"))]);
      Object.assign(state, {
        devices: list.devices,
        running: status.running,
        stopped: status.owner_stopped,
        stop: { generation: status.stop_generation, deliveries },
        fetchedAt: performance.now(),
        loaded: true,
        signedOut: false,
      });
      await tabs[currentTab()](state);
    } catch {
      // If the socket is down, reconnecting causes a refresh.
      if (bridge.socket.open) setTimeout(refresh, 2000);
    }
    draw();
  }
  refreshing = false;
}

const drawAndRefresh = () => {
  draw();
  void refresh();
};
bridge.addEventListener("change", () => {
  draw();
  // A press that has just reached the server is a later Stop than the one on the screen.
  if (state.stop.deliveries !== bridge.latch.deliveries && bridge.socket.open) void refresh();
});
const refreshIfVisible = () => {
  if (!document.hidden) void refresh();
};
bridge.addEventListener("stale", refreshIfVisible);
document.addEventListener("visibilitychange", refreshIfVisible);
document.addEventListener("acted", drawAndRefresh);
addEventListener("hashchange", drawAndRefresh);
account.addEventListener("signedout", () => {
  // Leaving would take Stop away from the devices that this tab holds, or hide that a Stop has not got through.
  if (bridge.devices.size === 0 && !bridge.latch.undelivered) location.assign("/signin");
  state.signedOut = true;
  draw();
});
setInterval(() => {
  if (state.running.length > 0) showNow(state, bridge);
}, 500);
drawAndRefresh();
