// The question that the owner is asked when a device may be an earlier one under a new id.
import { api, pathOf } from "../api.js";
import { andRefresh, button, careful } from "../controls.js";
import { h } from "../dom.js";
import { nameOf, shortID, untrusted, when } from "../words.js";
import { describeLimits, hasLimits, levelNames } from "./access.js";

/** @param {Rest.Device} device */
export function identityQuestion(device) {
  const candidates = device.may_be ?? [];
  if (candidates.length === 0) return undefined;
  /** @param {string} [id] */
  const answer = (id) => andRefresh(api("POST", `${pathOf(device)}/identity`, { same_as: id }));
  const isOne = candidates.length === 1;
  /** @param {Rest.Earlier} earlier */
  const called = ({ nickname, id }) => nameOf({ ...device, nickname }) + (isOne || nickname ? "" : ` ${shortID(id)}`);
  return h("div", { class: "note question stack tight", role: "group", "aria-label": "Which device is this?" },
    h("strong", "", isOne ? ["Is this your ", untrusted(called(candidates[0])), "?"] : "Is this one of your devices?"),
    candidates.map((earlier) => h("div", { key: earlier.id, class: "stack tight ruled" },
      h("p", "", !isOne && h("strong", "", untrusted(called(earlier)), ". "),
        `Last seen ${when(earlier.last_seen)}. A yes keeps its history, and “${levelNames[earlier.access]}”`,
        hasLimits(device) ? `, ${describeLimits(earlier)}.` : ".",
        earlier.may_be_running && " It also sends the stop that is owed."),
      button(isOne ? "Yes, it is" : `Yes, it is ${called(earlier)}`, () => answer(earlier.id),
        { class: "primary", ...careful }))),
    button("No, it is a different one", () => answer(), careful));
}
