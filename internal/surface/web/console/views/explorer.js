// A device's GATT table, with its values.
import { api } from "../api.js";
import { button, problem, textOf } from "../controls.js";
import { h, muted } from "../dom.js";
import { redraw } from "../model.js";
import { ago, describe, untrusted } from "../words.js";

export class Explorer {
  /** @type {Rest.Table | undefined} */
  #table;
  #asked = false;
  #problem = "";
  /** @type {Map<string, {value: Rest.Value, at: number}>} */
  #read = new Map();

  /**
   * @param {string} id
   * @param {import("./readings.js").Readings} readings It follows what is watched, all in one call.
   */
  constructor(id, readings) {
    this.device = `id:${id}`;
    this.readings = readings;
  }

  async #load() {
    this.#asked = true;
    this.#problem = "";
    try {
      this.#table = (await api("POST", "inspect", { device: this.device })).profile;
    } catch (error) {
      this.#problem = textOf(error);
    }
    redraw();
  }

  /** @param {Rest.Device} device */
  view({ away }) {
    if (this.readings.connected && !this.#asked) void this.#load();
    const table = this.#table;
    if (away && !table) return muted("They are listed while the device is here.");
    if (!table) return [problem(this.#problem), button("Connect and list them", () => this.#load())];
    return [
      table.partial_note && h("p", "note", h("strong", "", "Partial view. "), table.partial_note),
      h("div", "cards", table.services.map(({ uuid, description, characteristics }) => h("section", "",
        h("h3", "eyebrow", description ?? "Custom service", " ",
          h("code", "", uuid.replace(/^0000(.{4})-0000-1000-8000-00805f9b34fb$/, "$1"))),
        h("ul", "list", characteristics.map((characteristic) => this.#row(characteristic)))))),
    ];
  }

  /** @param {Rest.Characteristic} characteristic */
  #row({ selector, properties, description }) {
    const title = description ?? "Custom characteristic";
    const { watched, latest } = this.readings;
    const [read, notified] = [this.#read.get(selector), latest.get(selector)];
    const { value, at = 0 } = ((read?.at ?? 0) > (notified?.at ?? 0) ? read : notified) ?? {};
    const readNow = async () => {
      const value = await api("POST", "read", { device: this.device, characteristic: selector });
      this.#read.set(selector, { value, at: Date.now() });
    };
    const toggle = () => watched.delete(selector) || watched.add(selector);
    // A value in a known format is followed anyway.
    const canWatch = (properties.includes("notify") || properties.includes("indicate")) && !notified?.value?.decoded;
    return h("li", "stack tight",
      h("div", "row spread",
        h("div", "grow", title, muted(h("code", "", selector), ` · ${properties.join(", ")}`)),
        properties.includes("read") && button("Read", readNow, { "aria-label": `Read ${title}` }),
        canWatch && button("Watch", toggle, { "aria-pressed": watched.has(selector), "aria-label": `Watch ${title}` })),
      value && h("p", "", h("strong", "", untrusted(meaningOf(value))), " ",
        h("code", "muted", value.hex || "empty"), h("span", "muted", ` · ${ago(at)}`)),
      !value && watched.has(selector) && muted("It has notified nothing yet."));
  }
}

/** @param {Rest.Value} value */
function meaningOf({ best_effort_text: text, decoded }) {
  if (decoded) return describe(decoded);
  return /^[ -~]+\s*$/.test(text) ? `“${text}”` : "";
}
