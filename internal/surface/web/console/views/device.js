// One device's page: its readings, then its access, then its GATT table.
import { commit, drafts, facts, field, form, section, submitButton } from "../controls.js";
import { h } from "../dom.js";
import { deviceByID, model, sameID } from "../model.js";
import { cleaned, untrusted } from "../words.js";
import { change, rawControls, removeButton, titleOf } from "./access.js";
import { controlsOf, heading, pageOf } from "./card.js";
import { Explorer } from "./explorer.js";
import { nextInDemo } from "./guide.js";
import { Readings } from "./readings.js";

let id = "";
/** @type {AbortSignal} */
let left;
/** @type {{readings: Readings, explorer: Explorer} | undefined} They begin once the device is known to be listed. */
let parts;

/** @type {Page} */
export const page = {
  enter(argument, signal) {
    id = new URLSearchParams(`id=${argument}`).get("id") ?? ""; // unlike decodeURIComponent, it never throws
    left = signal;
    parts = undefined;
  },

  view(runs) {
    const device = deviceByID(id);
    const back = h("a", { href: "#devices" }, "← All devices");
    if (!device) {
      const successor = model.devices.find(({ earlier_ids: ids }) => ids?.some((each) => sameID(each, id)));
      if (successor) location.replace(pageOf(successor));
      return [back, h("h1", "", "This device is not on your list")];
    }
    if (!parts) {
      const readings = new Readings(device.id, left);
      parts = { readings, explorer: new Explorer(device.id, readings) };
    }
    return [
      back,
      heading(h("h1", "", titleOf(device)), device, runs),
      nextInDemo(),
      section("Readings", parts.readings.view(device)),
      h("div", "cards halves",
        section("Access", controlsOf(device)),
        section("Settings",
          nameForm(device),
          facts(["Id", h("code", "", untrusted(device.id))], ["Profile", device.profile ?? "None"]),
          !device.may_be && rawControls(device),
          h("div", "row",
            h("a", { class: "button", href: `#activity?${new URLSearchParams({ device: device.id.toUpperCase() })}` },
              "Its activity"),
            removeButton(device)))),
      section("Services and characteristics", parts.explorer.view(device)),
    ];
  },
};

/** @param {Rest.Device} device */
function nameForm(device) {
  const key = `name ${device.id} `;
  const save = () => drafts.has(key) && commit([key], (nickname) => change(device, { nickname }));
  return form(key, save, h("div", "row end",
    field(key, "Your name for it", device.nickname ?? "", { name: "nickname", placeholder: cleaned(device.name) }),
    submitButton("Rename", { class: drafts.has(key) && "primary" })));
}
