import { account, api } from "./api.js";
import { Bridge } from "./bridge/bridge.js";
import { byID } from "./dom.js";
import { showActivity } from "./views/activity.js";
import { showAgents } from "./views/agents.js";
import { Devices } from "./views/devices.js";
import { showNow } from "./views/now.js";

/**
 * @typedef {object} State The server's last word.
 * @property {import("./api.js").Registered[]} devices
 * @property {import("./api.js").Running[]} running
 * @property {boolean} stopped
 * @property {{generation?: number, deliveries: number}} stop Which Stop that is, as the latch's arm takes it.
 * @property {number} fetchedAt
 * @property {boolean} loaded
 * @property {boolean} signedOut
 */

const bridge = new Bridge();

// Stop is wired first, and on the press rather than the release. A click with no pointer comes from a keyboard or a screen reader.
byID("stop").addEventListener("pointerdown", () => bridge.latch.press());
byID("stop").addEventListener("click", ({ detail }) => (detail === 0 || !bridge.latch.on) && bridge.latch.press());
addEventListener("keydown", ({ key, repeat }) => key === "Escape" && !repeat && bridge.latch.press(), { capture: true });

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

let [refreshing, wanted] = [false, false];

/** Runs one at a time, so that an older answer never replaces a newer one. */
async function refresh() {
  wanted = true;
  if (refreshing) return;
  for (refreshing = true; wanted; draw()) {
    wanted = false;
    try {
      const { deliveries } = bridge.latch;
      const [list, status] = await Promise.all([api("GET", "devices/ble"), bridge.latch.follow(() => api("GET", "status"))]);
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
      // A socket that is down refreshes when it is back.
      if (bridge.socket.open) setTimeout(refresh, 2000);
    }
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
bridge.addEventListener("stale", () => document.hidden || refresh());
document.addEventListener("visibilitychange", () => document.hidden || refresh());
document.addEventListener("acted", drawAndRefresh);
addEventListener("hashchange", drawAndRefresh);
account.addEventListener("signedout", () => {
  // Leaving would take Stop away from the devices that this tab holds, or hide that a Stop has not got through.
  if (bridge.devices.size === 0 && !bridge.latch.undelivered) location.assign("/signin");
  state.signedOut = true;
  draw();
});
setInterval(() => state.running.length > 0 && showNow(state, bridge), 500);
drawAndRefresh();
