// The audit log.
import { api } from "../api.js";
import { button, byID, untrusted, h, show, when } from "../dom.js";

/**
 * @typedef {{id: number, time: string, actor: string, operation: string, device: string,
 *   detail: string, reason: string, outcome: string}} Entry
 */

const [pageSize, mostShown] = [50, 1000];
let limit = pageSize;

/** @param {import("../main.js").State} state */
export async function showActivity({ devices }) {
  /** @type {{entries: Entry[], next_before: number | null}} */
  const { entries, next_before: older } = await api("GET", `audit?limit=${limit}`);
  /** @param {Entry} entry */
  const row = ({ time, actor, operation, device, detail, reason, outcome }) => {
    const name = devices.find(({ id }) => id.toUpperCase() === device)?.name || device;
    return h("li", "",
      h("div", "row spread",
        h("p", "grow", h("strong", "", operation.replaceAll("_", " ")), " ",
          untrusted([name, detail].filter(Boolean).join(" · "))),
        outcome !== "ok" &&
          h("span", "chip warning", outcome === "guard_denied" ? "refused" : outcome.replaceAll("_", " "))),
      reason && h("p", "", "“", untrusted(reason), "”"),
      h("p", "muted", when(time), " · ", untrusted(actor)));
  };
  show(byID("log"), entries, () => [
    entries.map(row),
    entries.length === 0 && h("li", "muted", "Nothing has happened yet."),
    older !== null && limit < mostShown &&
      h("li", "", button("Show older", () => (limit = Math.min(2 * limit, mostShown)))),
  ]);
}
