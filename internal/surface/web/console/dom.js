// Everything is built from text nodes, so nothing that a device or an agent says can become markup.

/** @typedef {Node | string | false | undefined | null} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]> | string} properties A string is its class.
 * @param {(Child | Child[])[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...present(children));
  return element;
}

/** @param {(Child | Child[])[]} children */
const present = (children) => /** @type {(Node | string)[]} */ (children.flat().filter(Boolean));

/**
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {Element[]} children
 */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {string} id */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Shows untrusted text without its invisible characters, and keeps it from changing the direction of nearby text.
 * @param {string} text
 */
export const untrusted = (text) => h("bdi", "", text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, ""));

/** @param {{name?: string | null}} device */
export const nameOf = ({ name }) => untrusted(name || "Unnamed device");

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Draws a part of the page again if its data has changed, and keeps the keyboard focus.
 * @param {HTMLElement} part
 * @param {unknown} data
 * @param {() => (Child | Child[])[]} draw
 */
export function show(part, data, draw) {
  const signature = JSON.stringify(data) ?? "";
  if (drawnFrom.get(part) === signature) return;
  drawnFrom.set(part, signature);
  const controls = () => [...part.querySelectorAll(/** @type {"button"} */ ("button, select, input, summary"))];
  const focused = controls().find((control) => control === document.activeElement);
  part.replaceChildren(...present(draw()));
  // Only the same control gets the focus back: a key meant for one must not press another.
  const label = (/** @type {HTMLButtonElement} */ control) => control.name || control.textContent;
  if (focused) controls().find((control) => label(control) === label(focused))?.focus({ preventScroll: true });
}

/** @type {ReturnType<typeof setTimeout> | undefined} */
let toastTimer;

/** @param {string} text */
export function toast(text) {
  clearTimeout(toastTimer);
  byID("toast").textContent = text;
  toastTimer = setTimeout(() => (byID("toast").textContent = ""), 3000 + 50 * text.length);
}

/**
 * Runs something that the owner asked for, and tells them if it fails.
 * @param {() => unknown} act
 */
export async function attempt(act) {
  try {
    await act();
  } catch (error) {
    toast(error instanceof Error ? error.message : `The browser refused, with error ${error}.`);
  }
  document.dispatchEvent(new Event("acted"));
}

/**
 * @param {string} label
 * @param {() => unknown} act
 * @param {Partial<HTMLButtonElement> | string} [properties]
 */
export function button(label, act, properties = "") {
  const element = h("button", properties, label);
  element.addEventListener("click", () => void attempt(act));
  return element;
}

/**
 * A button that asks for confirmation. It does so in place, since a dialog would cover Stop.
 * @param {string} label
 * @param {string} warning
 * @param {string} confirmation
 * @param {() => unknown} act
 */
export function confirmButton(label, warning, confirmation, act) {
  const part = h("div", "");
  const first = button(label, () => {
    const cancel = button("Cancel", () => {
      part.replaceChildren(first);
      first.focus();
    });
    part.replaceChildren(h("div", { className: "note warning stack", role: "alert" },
      h("p", "", warning),
      h("div", "row", cancel, button(confirmation, act))));
    cancel.focus();
  });
  part.append(first);
  return part;
}

/**
 * @param {string} what
 * @param {string} text
 */
export function copyable(what, text) {
  const copy = () => navigator.clipboard.writeText(text).then(() => toast("Copied."));
  return h("div", "copyable", h("pre", "", h("code", "", text)), button("Copy", copy, { ariaLabel: `Copy ${what}` }));
}

/** @param {string} timestamp */
export function when(timestamp) {
  const time = new Date(timestamp);
  const today = time.toDateString() === new Date().toDateString();
  return h("time", { dateTime: timestamp },
    time.toLocaleString([], { timeStyle: "short", dateStyle: today ? undefined : "medium" }));
}
