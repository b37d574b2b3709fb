const ticker = new Worker(new URL("ticker.js", import.meta.url));
/** @type {Map<number, () => void>} */
const due = new Map();
let lastID = 0;
ticker.addEventListener("message", ({ data: id }) => due.get(id)?.());

/**
 * Each timer is set in both the worker and the page, and the first to fire counts, in case one of them fails.
 * @type {Clock}
 */
export const clock = {
  now: () => performance.now() + 1,
  after(ms, act) {
    const id = ++lastID;
    const cancel = () => {
      clearTimeout(own);
      const wasDue = due.delete(id);
      if (wasDue) ticker.postMessage({ id });
    };
    const fire = () => {
      cancel();
      act();
    };
    const own = setTimeout(fire, ms);
    due.set(id, fire);
    ticker.postMessage({ id, ms });
    return cancel;
  },
  block(ms) {
    const until = performance.now() + ms;
    while (performance.now() < until);
  },
};

/**
 * Returns the pause before each further try. It is jittered, so that many tabs do not come back at once.
 * @param {number} failures
 */
export const backoff = (failures) => Math.min(500 * 2 ** failures, 15_000) * (0.5 + Math.random() / 2);
