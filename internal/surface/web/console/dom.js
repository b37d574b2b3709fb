// Views are plain descriptions of elements. draw makes the page match them by changing only what differs, so whatever
// has focus, is open or is under the pointer stays. Text only ever becomes a text node, so it cannot become markup.
import { clock } from "./bridge/clock.js";

/** @type {(tag: string, props: Props | string, ...children: Child[]) => View} A string in place of props is a class. */
export const h = (tag, props, ...children) =>
  ({ tag, props: typeof props === "string" ? { class: props || undefined } : props, children });

/** @param {Child[]} text */
export const muted = (...text) => h("p", "muted", text);

/** @param {string} id */
export const byID = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {WeakMap<Element, {props: Props, nodes: Map<string, Element | Text>}>} */
const drawn = new WeakMap();

/** @type {(children: Child[], into?: Map<string, View | string>, path?: string) => Map<string, View | string>} */
function flatten(children, into = new Map(), path = "") {
  children.forEach((child, i) => {
    if (Array.isArray(child)) flatten(child, into, `${path}${i}.`);
    else if (typeof child === "string") into.set(path + i, child);
    else if (child) into.set(`${path}${child.props.key ?? i} ${child.tag} ${child.props.is}`, child);
  });
  return into;
}

/** @type {(element: Element, props: Props, children: Child[]) => void} */
function update(element, props, children) {
  const { props: before = {}, nodes = new Map() } = drawn.get(element) ?? {};
  const wanted = flatten(children);
  for (const [key, node] of nodes) {
    if (wanted.has(key)) continue;
    nodes.delete(key);
    remove(node);
  }
  let next = element.firstChild;
  for (const [key, child] of wanted) {
    const node = nodes.get(key) ?? create(child, element);
    nodes.set(key, node);
    if (typeof child !== "string") update(/** @type {Element} */ (node), child.props, child.children);
    else if (node.nodeValue !== child) node.nodeValue = child;
    while (next instanceof HTMLElement && next.className === "gap") next = next.nextSibling;
    if (node === next) next = node.nextSibling;
    else element.insertBefore(node, next);
  }
  for (const name of new Set([...Object.keys(before), ...Object.keys(props)])) {
    if (name === "value" || props[name] !== before[name]) set(element, name, props[name]);
  }
  drawn.set(element, { props, nodes });
}

/** @type {(child: View | string, parent: Element) => Element | Text} */
function create(child, parent) {
  if (typeof child === "string") return new Text();
  const isDrawing = child.tag === "svg" || parent instanceof SVGElement;
  return document.createElementNS(`http://www.w3.org/${isDrawing ? "2000/svg" : "1999/xhtml"}`, child.tag);
}

/** @type {(element: any, name: string, value: any) => void} */
function set(element, name, value) {
  if (name === "key" || name === "is") return;
  if (name.startsWith("on")) element[name] = value;
  else if (name === "value") {
    if (element.value !== value) element.value = value; // setting the same value would move the caret
  } else if (value === undefined || (value === false && !name.startsWith("aria-"))) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

/**
 * In a list with the class "steady", an item leaves a gap until the mouse has left, so that the next does not slide
 * under it.
 * @param {Element | Text} node
 */
function remove(node) {
  const list = /** @type {HTMLElement} */ (node.parentElement);
  const isUnderMouse = list.matches(".steady:hover") && matchMedia("(hover: hover)").matches;
  if (!isUnderMouse || !(node instanceof HTMLElement) || !node.nextElementSibling) return node.remove();
  const gap = document.createElement(node.tagName === "LI" ? "li" : "div");
  gap.className = "gap";
  gap.style.height = `${placeOf(node).height}px`;
  node.replaceWith(gap);
  list.addEventListener("pointerleave", () => gap.remove(), { once: true });
}

/** @param {Element} element */
const placeOf = (element) => element.getBoundingClientRect();

/** @param {Element} part It leaves out buttons that are far off the screen, since measuring would lay them out. */
const placesOfCareful = (part) => new Map([...part.querySelectorAll("[data-careful]")]
  .filter((button) => button.checkVisibility?.({ contentVisibilityAuto: true }) !== false)
  .map((button) => [button, placeOf(button)]));

/**
 * Makes a part of the page match its views, and keeps the owner's place in it.
 * @param {HTMLElement} part
 * @param {Child[]} children
 * @param {{scrollBy: (x: number, y: number) => void}} [scroller] What scrolls the part.
 */
export function draw(part, children, scroller = part) {
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const regions = [];
  for (let above = focused; above; above = above.parentElement) {
    if (above.getAttribute("tabindex") === "-1") regions.push(/** @type {HTMLElement} */ (above));
  }
  const anchor = [...part.querySelectorAll(":hover")].at(-1) ?? focused;
  const anchorTop = anchor ? placeOf(anchor).top : 0;
  const places = placesOfCareful(part);

  update(part, {}, children);

  const shift = anchor?.isConnected ? placeOf(anchor).top - anchorTop : 0;
  if (Math.abs(shift) >= 1 && anchor?.getClientRects().length) scroller.scrollBy(0, shift);
  // Focus goes to what was around a control that has gone, and never to another: a key meant for one would press it.
  if (focused && !focused.isConnected) regions.find(({ isConnected }) => isConnected)?.focus({ preventScroll: true });
  const unsettled = [...placesOfCareful(part)].flatMap(([button, now]) => {
    const was = places.get(button);
    return !was || Math.hypot(was.x - now.x, was.y - now.y) > 4 ? button : [];
  });
  if (unsettled.length > 0) pause(unsettled);
}

/** @type {WeakMap<Element, Element[]>} */
const pausedWith = new WeakMap();

/**
 * Keeps buttons that have just appeared or moved from taking a tap that was meant for what was there before.
 * @param {Element[]} buttons
 */
function pause(buttons) {
  for (const button of buttons) {
    button.ariaDisabled = "true";
    pausedWith.set(button, buttons);
  }
  clock.after(600, () => {
    for (const button of buttons) if (pausedWith.get(button) === buttons) button.ariaDisabled = null;
  });
}
