// The list of devices.
import { drafts, field, section } from "../controls.js";
import { h, muted } from "../dom.js";
import { model, redraw } from "../model.js";
import { nameOf } from "../words.js";
import { addAdvice, addButton, arrivingCards, nearbySection, prepareToAdd } from "./add.js";
import { awayRow, card } from "./card.js";
import { guide } from "./guide.js";

/** @type {Map<string, number>} A card keeps its place while the page is shown, and a new one goes last. */
const places = new Map();
/** A long list is drawn in parts, so that its top appears at once. */
let drawn = 0;

/** @type {Page} */
export const devicesPage = {
  enter() {
    places.clear();
    drawn = 0;
    prepareToAdd();
  },

  view(runs) {
    const arrived = model.devices.filter(({ id, away }) => !away && !places.has(id));
    for (const { id } of arrived.sort((a, b) => nameOf(a).localeCompare(nameOf(b)))) places.set(id, places.size);
    const wanted = (drafts.get("search") ?? "").trim().toLowerCase();
    const found = model.devices.filter(({ id, name, nickname = "" }) =>
      `${nickname} ${name} ${id}`.toLowerCase().includes(wanted));
    const here = found.filter(({ id }) => places.has(id));
    here.sort((a, b) => Number(places.get(a.id)) - Number(places.get(b.id)));
    drawn += 24;
    if (drawn < here.length) setTimeout(redraw, 30);
    const away = found.filter(({ id }) => !places.has(id));
    return [
      h("div", "row spread", h("h1", "", "Your devices"), addButton()),
      guide(),
      (model.devices.length > 8 || wanted) && field("search", "Find a device", ""),
      wanted && found.length === 0 && muted("No device has that in its name or id."),
      addAdvice(),
      h("div", "cards steady", here.slice(0, drawn).map((device) => card(device, runs)), arrivingCards()),
      away.length > 0 && section("Not here now",
        muted("No tab or gateway has these now. Add one again, or start its gateway."),
        h("ul", "list steady", away.map(awayRow))),
      nearbySection(),
    ];
  },
};
