// A worker, whose timers a hidden tab does not slow down. A message with no delay cancels its timer.

/** @type {Map<number, ReturnType<typeof setTimeout>>} */
const timers = new Map();

addEventListener("message", (/** @type {MessageEvent<{id: number, ms?: number}>} */ { data: { id, ms } }) => {
  clearTimeout(timers.get(id));
  timers.delete(id);
  if (ms !== undefined) timers.set(id, setTimeout(() => postMessage(id), ms));
});
