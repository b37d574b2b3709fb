// A device's GATT table, with its values.
import { api } from "../api.js";
import { attempt, button, untrusted, h } from "../dom.js";
import { Chart } from "./chart.js";

/**
 * @import { Decoded } from "../api.js"
 * @typedef {{uuid: string, description: string | null}} Attribute
 * @typedef {Attribute & {selector: string, properties: string[]}} Characteristic
 * @typedef {Attribute & {characteristics: Characteristic[]}} Service
 * @typedef {{hex: string, best_effort_text: string, decoded?: Decoded}} Value
 */

const watchEveryMs = 500;

/** @param {Decoded} decoded */
export function describe({ fields = {}, error }) {
  const readings = Object.entries(fields).map(([name, { value, unit, missing }]) =>
    [name.replaceAll("_", " "), missing ?? value, unit].filter((part) => part !== undefined).join(" "));
  return [...readings, error].filter(Boolean).join(", ");
}

/** @param {Attribute} attribute */
const shortUUID = ({ uuid }) => uuid.replace(/^0000(.{4})-0000-1000-8000-00805f9b34fb$/, "$1");

/**
 * It connects only when it is opened, and stops watching when it is closed.
 * @param {string} id
 */
export function explorer(id) {
  const content = h("div", "stack");
  const fold = h("details", "", h("summary", "", "Explore"), content);
  const load = async () => {
    content.replaceChildren(h("p", "muted", "Connecting…"));
    try {
      const { profile } = await api("POST", "inspect", { device: `id:${id}` });
      content.replaceChildren(...profile.services.map((/** @type {Service} */ service) =>
        h("section", "",
          h("h4", "eyebrow", service.description ?? "Custom service", " ", h("code", "", shortUUID(service))),
          h("ul", "list", service.characteristics.map((characteristic) => row(id, characteristic))))));
      if (profile.partial) content.prepend(h("p", "note", h("strong", "", "Partial view. "), profile.partial_note));
    } catch (error) {
      content.replaceChildren(h("p", "note", /** @type {Error} */ (error).message));
    }
  };
  fold.addEventListener("toggle", () => (fold.open ? void load() : content.replaceChildren()));
  return fold;
}

/**
 * @param {string} id
 * @param {Characteristic} characteristic
 */
function row(id, characteristic) {
  const { properties, selector } = characteristic;
  const title = characteristic.description ?? "Custom characteristic";
  const request = { device: `id:${id}`, characteristic: selector };
  const shown = h("p", "reading");
  const chart = new Chart();
  /** @param {Value} value */
  const present = ({ hex, best_effort_text: text, decoded }) => {
    const meaning = decoded ? describe(decoded) : /^[ -~]+$/.test(text) ? `“${text}”` : "";
    shown.replaceChildren(untrusted(meaning), " ", h("code", "muted", hex || "empty"));
  };

  let watching = 0;
  const follow = async (/** @type {number} */ turn) => {
    while (watching === turn && watch.isConnected) {
      // A characteristic that is quiet has nothing to show yet.
      const value = document.hidden ? undefined : await api("POST", "watch", request)
        .catch((error) => (error.cause === "timeout" ? undefined : Promise.reject(error)));
      if (value) present(value);
      if (value?.decoded) chart.add(value.decoded);
      await new Promise((resolve) => setTimeout(resolve, watchEveryMs));
    }
  };
  const toggle = () => {
    const on = watch.ariaPressed !== "true";
    const turn = ++watching;
    watch.ariaPressed = String(on);
    const finished = () => {
      if (watching === turn) watch.ariaPressed = "false";
    };
    if (on) void attempt(() => follow(turn).finally(finished));
  };
  const watch = button("Watch", toggle, { ariaPressed: "false", ariaLabel: `Watch ${title}` });

  return h("li", "stack tight",
    h("div", "row spread",
      h("div", "grow", title, h("p", "muted", h("code", "", selector), ` · ${properties.join(", ")}`)),
      properties.includes("read") &&
        button("Read", () => api("POST", "read", request).then(present), { ariaLabel: `Read ${title}` }),
      (properties.includes("notify") || properties.includes("indicate")) && watch),
    shown, chart.element);
}
