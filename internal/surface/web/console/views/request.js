// One thing that an agent has asked for.
import { api } from "../api.js";
import { andRefresh, button, careful, confirmButton, facts, panel } from "../controls.js";
import { h, muted } from "../dom.js";
import { model } from "../model.js";
import { agentName, untrusted, when } from "../words.js";
import { assumedModelNote, describeLimits, hasLimits, lockWarning, titleOf, writeWarning } from "./access.js";
import { playSample } from "./guide.js";
import { identityQuestion } from "./identity.js";

/** @param {{device: Rest.Device, request: Rest.Request}} asked */
export function requestCard({ device, request: { id, access, unlock, by = "", reason, time } }) {
  const path = `requests/${encodeURIComponent(id)}`;
  const isSample = model.session?.demo && by === "Sample assistant (demo)";
  const allow = () => andRefresh(api("POST", `${path}/allow`)).then(() => isSample && playSample());
  const lock = unlock.at(-1);
  const wants = lock ? `unlock “${lock}” on` : access === "write" ? "write raw bytes to" : access;
  const warning = lock ? lockWarning(lock) : access === "write" && writeWarning;
  const question = identityQuestion(device);
  return panel(id, "request",
    h("p", "eyebrow", isSample ? "Sample request" : "Request", ` · ${when(time)}`),
    h("h3", "", `An agent asks to ${wants} `, titleOf(device)),
    facts(["Agent", by && untrusted(agentName(by))], ["Reason", untrusted(reason || "None given")]),
    assumedModelNote(device),
    question,
    !question && !warning && muted("It applies to all your agents",
      access === "control" && hasLimits(device) ? `, ${describeLimits(device)}.` : "."),
    h("div", "row",
      button("Decline", () => andRefresh(api("DELETE", path)), careful),
      !question && (warning
        ? confirmButton(`request ${id}`, { label: "Allow…", warning, yes: "Allow it" }, allow)
        : button("Allow", allow, { class: "primary", ...careful }))));
}
