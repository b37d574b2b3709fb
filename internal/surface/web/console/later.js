// Screens that are fetched when they are first opened. Nothing that a stop needs may be loaded this way.
import { problem } from "./controls.js";
import { muted } from "./dom.js";
import { pause, redraw } from "./model.js";

/**
 * @param {string} name A module in views, which exports a Page as `page`.
 * @returns {Page}
 */
export function loadedLater(name) {
  /** @type {Page | undefined} */
  let page;
  let failures = 0;

  /** @type {Page["enter"]} */
  async function enter(argument, left) {
    while (!page && !left.aborted) {
      try {
        // A browser remembers that an address failed, so each try has its own.
        const loaded = await import(`./views/${name}.js?try=${failures}`);
        page ??= loaded.page;
        redraw();
      } catch {
        failures++;
        redraw();
        await pause(2000);
      }
    }
    if (!left.aborted) page?.enter(argument, left);
  }

  const waiting = () => failures ? problem("This page could not be fetched. Trying again…") : muted("Loading…");
  return { enter, reload: () => page?.reload?.(), view: (runs) => (page ? page.view(runs) : waiting()) };
}
