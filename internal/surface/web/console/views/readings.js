// A device's values, each with its age. They are kept only in this page.
import { api, pathOf } from "../api.js";
import { button, problem, textOf } from "../controls.js";
import { h, muted } from "../dom.js";
import { deviceByID, heldHere, model, pause, redraw } from "../model.js";
import { heardOf, nearby, scan } from "../nearby.js";
import { ago, spaced, untrusted, valueOf } from "../words.js";
import { chart, longestPause, spanMs } from "./chart.js";

/** @typedef {{name: string, text: string, at: number, points?: Point[]}} Reading */

export class Readings {
  /** @type {Map<string, Rest.Latest & {at?: number}>} By selector. */
  latest = new Map();
  /** @type {Set<string>} The further characteristics that the explorer is watching. */
  watched = new Set();
  connected = false;
  /** @type {Map<string, Reading>} By where they come from, and their name. */
  #readings = new Map();
  #problem = "";
  #wantsRead = true;

  /**
   * @param {string} id
   * @param {AbortSignal} left It ends the polling.
   */
  constructor(id, left) {
    this.id = id;
    const device = deviceByID(id);
    /** @param {() => Promise<number>} step It returns how long to wait before the next. */
    const repeat = async (step) => {
      while (!left.aborted) await pause(document.hidden || model.lockedOut ? 500 : await step());
    };
    const mayAdvertise = device && !device.connected && !heldHere(device);
    void Promise.resolve(mayAdvertise && !heardOf(id) && scan(0.5)).then(() => {
      // A beacon is not connected to unless the owner asks. Most refuse, and the rest stop advertising.
      this.#wantsRead = !heardOf(id)?.decoded;
      void repeat(() => this.#poll());
      if (mayAdvertise) void repeat(() => this.#listen());
    });
  }

  async #listen() {
    if (!heardOf(this.id)?.decoded && this.connected) return 10_000;
    await scan(2);
    return nearby.problem ? 10_000 : 1000;
  }

  async #poll() {
    const notifies = this.watched.size > 0 || [...this.latest.values()].some((each) => each.notifies);
    const device = deviceByID(this.id);
    if (!(notifies || this.#wantsRead) || !device || device.away) return 250;
    await this.fetch(this.#wantsRead);
    if (heardOf(this.id)?.decoded) this.#wantsRead = false;
    return this.#problem ? 5000 : 1000;
  }

  /** @param {boolean} read Whether to read the values that do not notify, too. */
  async fetch(read) {
    try {
      /** @type {{readings: Rest.Latest[]}} */
      const { readings } = await api("POST", `${pathOf(this)}/readings`, { read, watch: [...this.watched] });
      for (const each of readings) {
        const before = this.latest.get(each.selector);
        const isNew = each.value && each.time !== before?.time;
        const at = isNew ? Date.now() - (each.value?.age_ms ?? 0) : before?.at;
        this.latest.set(each.selector, { ...before, problem: undefined, ...each, at });
        if (isNew && each.value?.decoded) this.#take(each.selector, each.value.decoded, Number(at), each.notifies);
      }
      this.connected = true;
      this.#wantsRead &&= !read;
      this.#problem = "";
    } catch (error) {
      this.#problem = textOf(error);
    }
    redraw();
  }

  /** @type {(source: string, decoded: Rest.Decoded, at: number, streams: boolean) => void} */
  #take(source, { fields = {}, error }, at, streams) {
    this.#readings.delete(`${source} error`);
    if (error) this.#readings.set(`${source} error`, { name: "not understood", text: error, at });
    for (const [name, field] of Object.entries(fields)) {
      const key = `${source} ${name}`;
      const before = this.#readings.get(key);
      if (before?.at === at) continue;
      let points = before?.points?.filter((point) => at - point.at < spanMs);
      if (streams && typeof field.value === "number") points = [...(points ?? []), { at, value: field.value }];
      this.#readings.set(key, { name: spaced(name), text: valueOf(field), at, points });
    }
  }

  /** @param {Rest.Device} device */
  view(device) {
    const { decoded = [], at = 0 } = heardOf(this.id) ?? {};
    decoded.forEach((each, i) => this.#take(`advertised ${i}`, each, at, true));
    const all = [...this.#readings];
    const missing = [...this.latest.values()].filter(({ value, problem }) => problem || !value);
    const status = this.connected ? "It has no values in a format that Gattkeeper knows." : "Connecting…";
    return [
      device.away && h("p", "note", "No tab or gateway has this device now. Add it again, or start its gateway."),
      (decoded.length === 0 || this.connected) && problem(this.#problem),
      h("div", "tiles", all.filter(([, { points }]) => points).map(([key, reading]) => tile(key, reading))),
      h("dl", "values", all.filter(([, { points }]) => !points).map(([key, { name, text, at }]) =>
        h("div", { key }, h("dt", "muted", name), h("dd", "", untrusted(text), h("span", "muted", ` · ${ago(at)}`))))),
      missing.map(({ selector, description = selector, problem = "it has notified nothing yet" }) =>
        muted(`${description}: `, untrusted(problem), ".")),
      all.length + missing.length === 0 && !this.#problem && !device.away && muted(status),
      this.connected && this.latest.size > 0 && button("Read again", () => this.fetch(true)),
    ];
  }
}

/** @type {(key: string, reading: Reading) => Child} */
function tile(key, { name, text, at, points = [] }) {
  const isSilent = Date.now() - at > longestPause(points);
  return h("figure", { key, class: `tile ${isSilent ? "silent" : ""}` },
    h("figcaption", "", h("span", "muted", name), h("strong", "", untrusted(text)),
      h("span", "age", isSilent ? `Silent. This came ${ago(at)}` : ago(at))),
    chart(points));
}
