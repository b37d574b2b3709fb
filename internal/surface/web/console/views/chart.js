import { h, svg } from "../dom.js";

const spanMs = 60_000;
const [width, height] = [300, 60];

/** The last minute of a value's first number. It is kept only in this page. */
export class Chart {
  element = h("figure", { className: "chart", hidden: true });
  /** @type {{at: number, value: number}[]} */
  #points = [];

  /** @param {import("../api.js").Decoded} decoded */
  add({ fields = {} }) {
    const [name, field] = Object.entries(fields).find(([, { value }]) => typeof value === "number") ?? [];
    if (!name || !field) return;
    const now = performance.now();
    this.#points = [...this.#points.filter(({ at }) => now - at < spanMs), { at: now, value: Number(field.value) }];
    const values = this.#points.map(({ value }) => value);
    const [low, high] = [Math.min(...values), Math.max(...values)];
    const first = this.#points[0].at;
    const points = this.#points.map(({ at, value }) => {
      const x = (width * (at - first)) / (now - first || 1);
      const y = high > low ? (height * (high - value)) / (high - low) : height / 2;
      return `${x},${y}`;
    });
    const seconds = Math.round((now - first) / 1000);
    const caption = `${name.replaceAll("_", " ")}: ${low} to ${high} ${field.unit ?? ""} in the last ${seconds} s`;
    this.element.hidden = false;
    this.element.replaceChildren(
      svg("svg", { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" },
        svg("polyline", { points: points.join(" ") })),
      h("figcaption", "muted", caption),
    );
  }
}
