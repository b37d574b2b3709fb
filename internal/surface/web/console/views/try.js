// The owner's own controls, for feeling what a limit means before granting it.
import { api, pathOf } from "../api.js";
import { andRefresh, attempt, drafts, field, fold, form, submitButton, toast } from "../controls.js";
import { h, muted } from "../dom.js";
import { model } from "../model.js";
import { percentOf, spaced, untrusted } from "../words.js";

/** @param {Rest.Device} device */
export function tryFold(device) {
  const { id, outputs = [], commands = [] } = device;
  const controls = () => (model.stopped ? muted("Arm again first.") : [
    muted("Your limits apply. What moves or heats runs for 3 seconds, and agents get no access by this."),
    outputs.filter(({ drivable }) => drivable).map((output) => tryOutput(device, output)),
    commands.map((command) => tryCommand(device, command)),
  ]);
  return outputs.length + commands.length > 0 && fold(`try ${id}`, "Try it yourself", controls, "ruled");
}

/** @type {(device: Rest.Device, output: Rest.Output) => Child} */
function tryOutput(device, { name, steps, modes, reachable_steps: highest, lock, class: kind }) {
  const key = `try ${device.id} output ${name} `;
  const title = spaced(name);
  if (lock) return h("p", { key, class: "muted" }, `${title} is locked. The device's page can unlock “${lock}”.`);
  if (steps > 0 && highest === 0) {
    return h("p", { key, class: "muted" }, `${title} begins at ${percentOf(100 / steps)}, which is above your limit.`);
  }
  // What is felt on the body starts at its gentlest.
  const [lowest, usual] = kind === "benign" ? [0, highest] : [1, 1];
  const level = Math.min(Number(drafts.get(`${key}level`) ?? usual), highest);
  const percent = steps > 0 ? (level * 100) / steps : undefined;
  const run = () => {
    const mode = modes > 0 ? Number(drafts.get(`${key}mode`) ?? 1) : 0;
    if (!Number.isInteger(mode)) throw new Error(`The mode must be a number from 1 to ${modes}.`);
    return andRefresh(api("POST", `${pathOf(device)}/try-output`, { output: name, percent, mode }));
  };
  const shown = steps > 0 ? `${title}: ${percentOf(percent ?? 0)}` : title;
  return form(key, () => attempt(run), h("div", "row end",
    highest > lowest
      ? field(`${key}level`, shown, String(level),
        { type: "range", min: lowest, max: highest, "aria-valuetext": shown })
      : h("p", "grow", shown),
    modes > 1 && h("div", "mode", field(`${key}mode`, `Mode 1–${modes}`, "1", { inputmode: "numeric" })),
    submitButton("Try", { "aria-label": `Try ${title}` })));
}

/** @type {(device: Rest.Device, command: Rest.Command) => Child} */
function tryCommand(device, { name, description, arguments: parameters }) {
  const key = `try ${device.id} command ${name} `;
  const send = async () => {
    const typed = parameters.map((each) => [each.name, drafts.get(key + each.name)?.trim()]).filter(([, text]) => text);
    await api("POST", `${pathOf(device)}/try-command`, { command: name, arguments: Object.fromEntries(typed) });
    toast(`Sent “${spaced(name)}”.`);
  };
  return form(key, () => attempt(send),
    h("p", "", h("strong", "", spaced(name)), " ", h("span", "muted", untrusted(description))),
    h("div", "row end",
      parameters.map(({ name, type, min, max, choices, required }) => {
        const range = choices?.join(", ") ??
          (max === undefined ? type.replace("colour", "a name, or #rrggbb") : `${min ?? 0} to ${max}`);
        return field(key + name, `${spaced(name)} (${range}${required ? "" : "; optional"})`, "");
      }),
      submitButton("Send", { "aria-label": `Send ${spaced(name)}` })));
}
