// The list of devices, and the two ways to add one.
import { api } from "../api.js";
import { fullUUID } from "../bridge/protocol.js";
import { whyUnsupported } from "../bridge/support.js";
import { attempt, button, byID, untrusted, h, nameOf, show } from "../dom.js";
import { Card } from "./card.js";
import { describe } from "./explorer.js";

/**
 * @import { Bridge } from "../bridge/bridge.js"
 * @import { State } from "../main.js"
 * @typedef {{identifier: string, name: string | null, rssi: number | null, via?: string, service_uuids: string[],
 *   decoded?: import("../api.js").Decoded[]}} Nearby
 */

const scanSeconds = 4;

export class Devices {
  /** @type {Map<string, Card>} */
  #cards = new Map();
  /** @type {Nearby[]} */
  #nearby = [];
  #scanProblem = "";
  /** @type {string[] | undefined} They are fetched beforehand, since the chooser must open straight from a tap. */
  #services;

  /** @param {Bridge} bridge */
  constructor(bridge) {
    this.bridge = bridge;
    byID("add").addEventListener("click", () => void attempt(() => this.#choose()));
    byID("scan").addEventListener("click", () => void attempt(() => this.#scan()));
    void whyUnsupported().then((why) => {
      byID("unsupported").textContent = `This browser cannot add devices of its own. ${why}`;
      byID("unsupported").hidden = !why;
      byID("add").hidden = byID("more-services").hidden = !navigator.bluetooth;
    });
    void attempt(() => Promise.all([this.#knownServices(), this.#scan()]));
  }

  async #knownServices() {
    this.#services ??= /** @type {string[]} */ ((await api("GET", "services")).services);
    return this.#services;
  }

  async #choose() {
    const typed = /** @type {HTMLInputElement} */ (byID("services")).value.split(/[\s,;]+/).filter(Boolean);
    const more = typed.map((text) => {
      const uuid = fullUUID(text);
      if (!uuid) throw new Error(`“${text}” is not a service UUID. Write 4, 8 or 32 hex digits, such as fff0.`);
      return uuid;
    });
    await this.bridge.choose([...(this.#services ?? (await this.#knownServices())), ...more]).catch((error) => {
      if (!/cancel/i.test(error?.message)) throw error;
    });
  }

  async #scan() {
    byID("scan").textContent = "Scanning…";
    try {
      this.#nearby = (await api("POST", "scan", { timeout: scanSeconds })).devices;
      this.#scanProblem = "";
    } catch (error) {
      this.#scanProblem = /** @type {Error} */ (error).message;
    }
    byID("scan").textContent = "Scan again";
  }

  /** @param {State} state */
  update({ devices, loaded }) {
    const here = [...this.bridge.devices.values()];
    for (const [id, card] of this.#cards) {
      if (devices.some((device) => device.id === id)) continue;
      this.#cards.delete(id);
      card.element.remove();
    }
    // A card never moves once it is shown, so that a tap lands where it was aimed.
    for (const device of devices) {
      const card = this.#cards.get(device.id) ?? new Card(device.id);
      if (!card.element.isConnected) byID("cards").append(card.element);
      const local = here.find(({ registeredAs }) => registeredAs === device.id);
      const earlier = devices.find((other) =>
        other.name === device.name && other.via && !other.connected && other.access !== "none");
      this.#cards.set(device.id, card);
      const connected = local ? local.link !== undefined : device.connected;
      const isNew = local && device.name && device.access === "none";
      card.update({ ...device, connected }, local !== undefined, isNew ? earlier : undefined);
    }

    const arriving = here.filter(({ registeredAs }) => !devices.some(({ id }) => id === registeredAs));
    show(byID("arriving"), arriving.map(({ id, problem }) => [id, problem]), () =>
      arriving.map((device) => h("article", "card row spread",
        h("div", "grow", h("h3", "", nameOf(device)),
          h("p", "muted", device.problem ? untrusted(`Trying again. ${device.problem}`) : "Connecting…")),
        button("Cancel", () => this.bridge.release(device.id, true)))));

    const nearby = this.#nearby.filter((heard) =>
      !devices.some(({ id }) => id.toUpperCase() === heard.identifier.toUpperCase()));
    byID("empty").hidden = !loaded || devices.length + arriving.length + nearby.length > 0;
    show(byID("nearby"), [nearby, this.#scanProblem], () => [
      nearby.map(nearbyRow),
      nearby.length === 0 && h("li", "muted", this.#scanProblem || "The server and its gateways hear nothing else."),
    ]);
  }
}

/** @param {Nearby} heard */
function nearbyRow(heard) {
  const add = () => api("POST", "devices/ble",
    { id: heard.identifier, name: heard.name ?? "", services: heard.service_uuids.slice(0, 64) });
  const facts = [heard.identifier, heard.rssi && `${heard.rssi} dBm`, heard.via && `through ${heard.via}`,
    ...(heard.decoded ?? []).map(describe)];
  return h("li", "row spread",
    h("div", "grow", h("strong", "", nameOf(heard)), h("p", "muted", untrusted(facts.filter(Boolean).join(" · ")))),
    button("Add", add, { ariaLabel: `Add ${heard.name ?? heard.identifier}` }));
}
