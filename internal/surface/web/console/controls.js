// The page's controls. What the owner has typed or opened is kept here by key, so that drawing never loses it.
//
// None of them is a native list or date picker: while one of those is open, the browser keeps Esc from the page, and
// Esc is Stop.
import { byID, h } from "./dom.js";
import { redraw, refresh } from "./model.js";

/** @type {Map<string, string>} What has been typed and not saved. */
export const drafts = new Map();
/** @type {Map<string, string>} Why each form failed. */
const problems = new Map();
/** @type {Set<string>} The folds and confirmations that are open. */
const opened = new Set();
/** @type {WeakSet<EventTarget>} */
const busy = new WeakSet();

/** @param {unknown} error Bluefy rejects with bare numbers. */
export const textOf = (error) => (error instanceof Error ? error.message : `The browser gave the error ${error}.`);

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;

/** @param {string} text */
export function toast(text) {
  clearTimeout(toastTimer);
  byID("toast").textContent = text;
  toastTimer = setTimeout(() => (byID("toast").textContent = ""), 3000 + 60 * text.length);
}

/** @param {() => unknown} act It runs something that the owner asked for, and tells them if that fails. */
export async function attempt(act) {
  try {
    const acting = act();
    redraw();
    await acting;
  } catch (error) {
    toast(textOf(error));
  }
  redraw();
}

/**
 * A button acts once for a double click, and not again until it has finished.
 * @param {string} label
 * @param {() => unknown} act
 * @param {Props} [props]
 */
export function button(label, act, props) {
  /** @param {MouseEvent & {currentTarget: HTMLElement}} event */
  const onclick = async ({ currentTarget: element, detail }) => {
    if (detail > 1 || busy.has(element) || element.ariaDisabled === "true") return;
    busy.add(element);
    element.classList.add("busy");
    await attempt(act);
    element.classList.remove("busy");
    busy.delete(element);
  };
  return h("button", { type: "button", is: label, onclick, ...props }, label);
}

/** Give these to a button that grants or claims something. It ignores a tap just after it has appeared or moved. */
export const careful = { "data-careful": "" };

/** @param {Promise<unknown>} call It waits for a call that changes something, and then for the page's copy of that. */
export const andRefresh = (call) => call.finally(refresh);

/**
 * A button that asks for confirmation. It does so in place, since a dialog would cover Stop.
 * @param {string} key
 * @param {{label: string, about?: string, warning: string, yes: string}} words
 * @param {() => unknown} act
 */
export function confirmButton(key, { label, about, warning, yes }, act) {
  const isOpen = opened.has(key);
  const close = () => opened.delete(key);
  const props = { "aria-expanded": isOpen, "aria-label": about && `${label} ${about}` };
  return h("div", { class: `confirm ${isOpen ? "open" : ""}`, key, tabindex: -1 },
    button(label, () => (isOpen ? close() : opened.add(key)), props),
    isOpen && h("div", { class: "note warning stack", role: "alert" },
      h("p", "", warning),
      h("div", "row", button("Cancel", close), button(yes, () => Promise.resolve(act()).then(close), careful))));
}

/**
 * @param {string} key
 * @param {Child} title
 * @param {() => Child} content It is drawn only while the fold is open.
 */
export function fold(key, title, content, className = "") {
  /** @param {{target: HTMLDetailsElement}} event */
  const ontoggle = ({ target }) => {
    if (target.open) opened.add(key);
    else opened.delete(key);
    redraw();
  };
  return h("details", { key, class: className, open: opened.has(key), ontoggle },
    h("summary", "", title), opened.has(key) && h("div", "stack", content()));
}

/**
 * A list from which one is chosen.
 * @param {string} title
 * @param {string} chosen
 * @param {string[][]} options Pairs of a value and a label.
 * @param {(value: string) => void} choose
 * @param {Child} [more]
 */
export function choice(title, chosen, options, choose, more) {
  /** @param {string} value */
  const pick = (value) => {
    document.activeElement?.closest("details")?.querySelector("summary")?.focus();
    opened.delete(title);
    choose(value);
  };
  const shown = options.find(([value]) => value === chosen)?.[1] ?? chosen;
  return fold(title, [h("span", "muted", title), " ", h("bdi", "", shown)], () => [
    options.map(([value, label]) => button(label, () => pick(value), { key: value, "aria-pressed": value === chosen })),
    more,
  ], "choice");
}

/**
 * A text field that shows its draft if it has one, and otherwise what is saved.
 * @param {string} key
 * @param {Child} label
 * @param {string} saved
 * @param {Props} [props]
 */
export function field(key, label, saved, props) {
  /** @param {{target: HTMLInputElement}} event */
  const oninput = ({ target }) => {
    drafts.set(key, target.value);
    redraw();
  };
  const value = drafts.get(key) ?? saved;
  return h("label", "grow", label, h("input", { autocomplete: "off", spellcheck: "false", oninput, ...props, value }));
}

/** @type {Map<string, string>} What each form is sending. */
const sending = new Map();

/**
 * A form that is sent by Enter or by its submit button, and never by typing or by leaving it.
 * @param {string} key The keys of its fields begin with this.
 * @param {() => unknown} submit If it throws, the error is shown under the form.
 * @param {Child[]} children
 */
export function form(key, submit, ...children) {
  /** @param {Event} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    const typed = JSON.stringify([...drafts].filter(([name]) => name.startsWith(key)));
    if (sending.get(key) === typed) return;
    sending.set(key, typed);
    problems.delete(key);
    await attempt(async () => {
      try {
        await submit();
      } catch (error) {
        problems.set(key, textOf(error));
      }
    });
    if (sending.get(key) === typed) sending.delete(key);
  };
  return h("form", { key, class: "stack tight", tabindex: -1, onsubmit }, ...children, problem(problems.get(key)));
}

/** @param {string} key */
export const isSending = (key) => sending.has(key);

/** @type {(label: string, props?: Props) => Child} The second click of a double click sends nothing. */
export const submitButton = (label, props) =>
  h("button", { onclick: (/** @type {MouseEvent} */ event) => event.detail < 2, ...props }, label);

/** @param {string} part It forgets the drafts and errors whose keys have this in them. */
export function discard(part) {
  for (const kept of [drafts, problems]) for (const key of kept.keys()) if (key.includes(part)) kept.delete(key);
}

/**
 * Saves some drafts, and then forgets them. One that has been typed in again meanwhile stays.
 * @param {string[]} keys
 * @param {(...typed: (string | undefined)[]) => Promise<unknown>} save
 */
export async function commit(keys, save) {
  const typed = keys.map((key) => drafts.get(key));
  await save(...typed);
  keys.forEach((key, i) => drafts.get(key) === typed[i] && drafts.delete(key));
}

/** @type {(key: string, className: string, ...content: Child[]) => Child} It takes focus from a control that goes. */
export const panel = (key, className, ...content) =>
  h("section", { key, class: `card stack ${className}`, tabindex: -1 }, content);

/** @type {(title: string, ...content: Child[]) => Child} */
export const section = (title, ...content) => panel(title, "", h("h2", "", title), content);

/** @param {Child} text */
export const problem = (text) => text && h("p", { class: "note warning", role: "alert" }, text);

/** @param {[string, Child][]} rows A row with no value is left out. */
export const facts = (...rows) =>
  h("dl", "facts", rows.map(([name, value]) => value && [h("dt", "", name), h("dd", "", value)]));

/** @type {(what: string, text: string) => Child} */
export function copyable(what, text) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied."));
  return h("div", "copyable", h("pre", "", h("code", "", text)),
    button("Copy", copy, { "aria-label": `Copy ${what}` }));
}
