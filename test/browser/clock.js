import { setImmediate as settle } from "node:timers/promises";

/** The page's Clock, in time that passes only when a test says so. */
export function fakeClock(now = 0) {
  const timers = new Set();

  /** Fires the timers that are due by end in order, and lets promises settle after each. */
  async function runUntil(end) {
    for (;;) {
      await settle();
      const [next] = [...timers].sort((a, b) => a.at - b.at);
      if (!next || next.at > end) return;
      timers.delete(next);
      now = Math.max(now, next.at);
      next.act();
    }
  }

  return {
    now: () => now,
    after(ms, act) {
      const timer = { at: now + ms, act };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    block(ms) {
      now += ms;
    },
    runOut: () => runUntil(Infinity),
    async pass(ms) {
      const end = now + ms;
      await runUntil(end);
      now = Math.max(now, end);
    },
  };
}
