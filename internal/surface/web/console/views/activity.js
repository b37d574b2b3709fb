// The audit log. Its filters are kept in the address.
import { api } from "../api.js";
import { button, choice, commit, field, form, panel, problem, submitButton, textOf } from "../controls.js";
import { h, muted } from "../dom.js";
import { redraw } from "../model.js";
import { agentName, nameOf, shortID, timeFormat, untrusted } from "../words.js";

const pageSize = 50;
const dayFormat = new Intl.DateTimeFormat([], { dateStyle: "full" });

let filters = new URLSearchParams();
/** @type {Rest.Log | undefined} */
let log;
let failure = "";
/** @type {{agents: string[], devices: {id: string, name: string}[]}} */
let choices = { agents: [], devices: [] };

/** @param {string} day Today, yesterday or a date. It returns when that day begins here, or throws. */
function startOf(day) {
  const now = new Date();
  const daysAgo = ["today", "yesterday"].indexOf(day);
  if (daysAgo >= 0) return new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysAgo);
  const [year, month, date] = /^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/.exec(day)?.slice(1).map(Number) ?? [];
  const start = new Date(year, month - 1, date);
  if (start.getMonth() !== month - 1) throw new Error("Write the year, the month and the day, such as 2027-01-31.");
  return start;
}

/** @param {Record<string, string>} [more] */
function query(more) {
  const { day, device, ...rest } = Object.fromEntries(filters);
  const parameters = new URLSearchParams({ ...rest, ...more });
  if (device) parameters.set("device", `id:${device}`);
  if (day) {
    const time = startOf(day);
    parameters.set("since", time.toISOString());
    time.setDate(time.getDate() + 1);
    parameters.set("until", time.toISOString());
  }
  return parameters;
}

/** Fetches the newest entries, and keeps the older ones that are shown if those follow on. */
async function loadNewest() {
  const asked = filters;
  try {
    /** @type {Rest.Log} */
    const newest = await api("GET", `audit?${query({ limit: String(pageSize) })}`);
    if (asked !== filters) return;
    const joinsAt = log?.entries.findIndex(({ id }) => id === newest.entries.at(-1)?.id) ?? -1;
    if (log && joinsAt >= 0) log.entries.splice(0, joinsAt + 1, ...newest.entries);
    else if (!log || log.entries.length <= pageSize) log = newest;
    failure = "";
  } catch (error) {
    if (asked === filters) failure = textOf(error);
  }
  redraw();
}

/** @param {Rest.Log} shown */
async function loadOlder(shown) {
  /** @type {Rest.Log} */
  const older = await api("GET", `audit?${query({ limit: String(4 * pageSize), before: String(shown.next_before) })}`);
  shown.entries.push(...older.entries);
  shown.next_before = older.next_before;
}

async function exportCSV() {
  const file = await api("GET", `audit.csv?${query()}`, undefined, 600_000);
  const link = Object.assign(document.createElement("a"), { download: "gattkeeper-activity.csv" });
  link.href = URL.createObjectURL(file);
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @type {(name: string, value: string) => void} */
function setFilter(name, value) {
  const next = new URLSearchParams(filters);
  if (value) next.set(name, value);
  else next.delete(name);
  location.hash = `#activity?${next}`;
}

/** @type {(title: string, options: string[][], more?: Child) => Child} */
function filter(title, options, more) {
  const name = title.toLowerCase();
  return choice(title, filters.get(name) ?? "", [["", "Any"], ...options], (value) => setFilter(name, value), more);
}

function dayForm() {
  const go = () => commit(["day"], async (typed = "") => {
    const day = typed.trim().toLowerCase();
    startOf(day);
    setFilter("day", day);
  });
  return form("day", go,
    h("div", "row end", field("day", "Another day", "", { placeholder: "2027-01-31" }), submitButton("Show")));
}

/** @type {Page} */
export const page = {
  enter(argument) {
    filters = new URLSearchParams(argument);
    log = undefined;
    void loadNewest();
    // If this fails, so does the log, which says why.
    api("GET", "audit/choices").then((answer) => (choices = answer)).then(redraw, () => {});
  },

  reload: () => void loadNewest(),

  view() {
    const shown = log;
    const devices = choices.devices.map((device, _, all) => {
      const hasTwin = all.some((other) => other !== device && other.name === device.name);
      return [device.id, nameOf(device) + (hasTwin ? ` ${shortID(device.id)}` : "")];
    });
    const nothing = filters.size > 0 ? "Nothing matches." : "Nothing has happened yet.";
    const end = shown?.entries.length ? "That is all." : nothing;
    return [
      h("div", "row spread", h("h1", "", "Activity"), button("Export CSV", exportCSV)),
      muted("Who did what, and why. Readings are never logged."),
      h("div", "filters",
        filter("Agent", choices.agents.map((name) => [name, agentName(name)])),
        filter("Device", devices),
        filter("Outcome", [["ok", "Done"], ["refused", "Refused"], ["failed", "Failed"]]),
        filter("Day", [["today", "Today"], ["yesterday", "Yesterday"]], dayForm())),
      problem(failure),
      shown && panel("entries", "",
        h("ul", "list log", shown.entries.map((entry, i) => row(entry, shown.entries[i - 1]))),
        shown.next_before === null ? muted(end) : button("Show older", () => loadOlder(shown))),
    ];
  },
};

/** @type {(entry: Rest.Entry, newer?: Rest.Entry) => Child} */
function row({ id, time, actor, device, device_name: name, action, problem, reason, outcome }, newer) {
  const at = new Date(time);
  const beginsDay = !newer || new Date(newer.time).toDateString() !== at.toDateString();
  return h("li", { key: id },
    beginsDay && h("h2", "eyebrow", dayFormat.format(at)),
    h("time", { class: "muted", datetime: time }, timeFormat.format(at)),
    h("p", "who", h("strong", "", untrusted(name || device)), h("span", "muted", untrusted(agentName(actor)))),
    h("div", "",
      h("p", "", untrusted(action)),
      problem && h("p", "", h("span", "chip warning", outcome === "guard_denied" ? "Refused" : "Problem"), " ",
        untrusted(problem)),
      reason && muted("“", untrusted(reason), "”")));
}
