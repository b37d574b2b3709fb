import { byID, draw, h } from "./dom.js";
import { loadedLater } from "./later.js";
import { bridge, events, inTouch, model, redraw } from "./model.js";
import { listRuns } from "./runs.js";
import { devicesPage } from "./views/devices.js";
import { drawNow } from "./views/now.js";
import { untrusted } from "./words.js";

// Stop acts on the press rather than the release. A click with no pointer comes from a keyboard or a screen reader.
byID("stop").addEventListener("pointerdown", () => bridge.latch.press());
byID("stop").addEventListener("click", ({ detail }) => {
  if (detail === 0 || !bridge.latch.on) bridge.latch.press();
});
addEventListener("keydown", ({ key, repeat }) => {
  if (key === "Escape" && !repeat) bridge.latch.press();
}, { capture: true });

/** @type {Map<string, Page>} */
const pages = new Map([
  ["devices", devicesPage], ["device", loadedLater("device")],
  ["activity", loadedLater("activity")], ["agents", loadedLater("agents")],
]);
let route = { name: "", place: "", page: devicesPage };
let leaving = new AbortController();

/** An address is #name, #name/id or #name?filters. A change of filters alone keeps the owner's place. */
function navigate() {
  const [, wanted, mark, argument] = /** @type {string[]} */ (/^#?(\w*)(.?)(.*)/.exec(location.hash));
  const name = pages.has(wanted) ? wanted : "devices";
  const before = route;
  route = { name, place: mark === "/" ? name + argument : name, page: /** @type {Page} */ (pages.get(name)) };
  leaving.abort();
  leaving = new AbortController();
  route.page.enter(argument, leaving.signal);
  drawPage();
  if (before.name && before.place !== route.place) {
    byID("page").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
}

function connectionChip() {
  if (model.lockedOut) return h("span", "chip warning", "Signed out");
  if (inTouch()) return h("span", "chip on", "Online");
  return h("span", "chip warning", bridge.socket.hasOpened ? "Out of touch" : "Connecting…");
}

function drawPage() {
  const runs = listRuns();
  const { session, lockedOut } = model;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.getAttribute("href")?.startsWith(`#${route.name}`) ? "page" : null;
  }
  draw(byID("who"), [session && h("span", "account", untrusted(session.account || "Owner")), connectionChip()]);
  drawNow(runs);
  // Nothing of an account stays on the screen once its owner has gone.
  const content = lockedOut ? h("h1", "", "Sign in to see your devices") : session && route.page.view(runs);
  draw(byID("page"), [h("div", { key: route.place, class: "stack roomy" }, content)], window);
}

events.addEventListener("draw", drawPage);
events.addEventListener("devices", () => route.page.reload?.());
addEventListener("hashchange", navigate);
// Ages and countdowns move on by themselves.
setInterval(() => document.hidden || redraw(), 1000);
setInterval(() => !document.hidden && model.running.length > 0 && drawNow(listRuns()), 100);
navigate();
