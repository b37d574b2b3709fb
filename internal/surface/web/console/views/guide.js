// The steps of a first visit. They appear when the list of devices is empty, and stay until they are hidden.
import { note, storagePrefix } from "../account.js";
import { api } from "../api.js";
import { andRefresh, button, panel } from "../controls.js";
import { h, muted } from "../dom.js";
import { model } from "../model.js";
import { register } from "./add.js";
import { pageOf } from "./card.js";

const key = `${storagePrefix}guide`;
const demoBand = { identifier: "C0:DE:00:00:00:01", name: "Pulse Band", service_uuids: [] };

export const playSample = () => andRefresh(api("POST", "sample"));

async function showReading() {
  await register(demoBand);
  location.hash = pageOf({ id: demoBand.identifier });
}

const sampleButton = () => button("Play a sample request", playSample, { class: "primary" });
const isOn = () => localStorage.getItem(key) !== null;

export function guide() {
  const [first] = model.devices;
  if (!first && !isOn()) note(key, "on");
  if (first && !isOn()) return undefined;
  const { demo } = model.session ?? {};
  /** @type {(title: string, text: string, action?: Child) => Child} */
  const step = (title, text, action) => h("li", "", h("h3", "", title), muted(text), action);
  const howToAdd = navigator.bluetooth ? "press Add a device, or pick it" : "pick it";
  return panel("guide", "",
    h("div", "row spread", h("h2", "", demo ? "Try the demo" : first ? "Getting started" : "No devices yet"),
      first && button("Hide", () => note(key, ""), { "aria-label": "Hide these steps" })),
    h("ol", "steps",
      demo ? [
        step("See a device work", "These devices are simulated, so nothing real moves.",
          button("Show a live reading", showReading, { class: "primary" })),
        step("See a request", "A sample assistant asks for a motor. Allow it, watch it run, and press Stop.",
          sampleButton()),
      ] : [
        step(first ? "Add a device: done" : "Add a device", `Turn it on, then ${howToAdd} under Near the server.`),
        step("See it work", "Its page shows its readings, and lets you try it within your limits.",
          first && h("a", { class: "button", href: pageOf(first) }, "Open its page")),
      ],
      step("Add an assistant", "It gets only what you allow, and Stop ends everything.",
        h("a", { class: "button", href: "#agents" }, "Show me how"))));
}

/** The demo's next step, on a device's page. */
export const nextInDemo = () => model.session?.demo && isOn() && h("div", "note question row",
  h("p", "grow", "This device is simulated. Next, see what happens when an assistant asks for one."), sampleButton());
