// The last thing that a page does before it is closed or frozen.
import { clock } from "./clock.js";

/** @import { Output } from "./output.js" */

/** The turns take 350 ms in all, since a browser may not wait longer for a page that is closing. */
const turns = 8;
const turnMs = 50;
const turnsForFirstFrame = 4;

/**
 * Hands the browser every stop that is on its way, without yielding, since no promise or timer may ever run again.
 *
 * Many stacks refuse a write while another is in flight, and the page cannot learn when that one ends. The stack runs
 * outside the page, though, so blocking gives it time. The first frame, which turns the running output off, is offered
 * for several turns. The others get a turn each, and those that are left share the last.
 * @param {Output[]} outputs
 */
export function handOverStops(outputs) {
  const stopping = outputs.filter(({ state, stopFrames }) => state.phase === "stopping" && stopFrames.length > 0);
  const offers = stopping.map(({ device, stopFrames: [first, ...rest] }) => ({
    runner: device.link?.runner,
    frames: [...Array(turnsForFirstFrame).fill(first), ...rest],
  }));
  for (let turn = 1; offers.some(({ frames }) => frames.length > 0); turn++) {
    if (turn > 1) clock.block(turnMs);
    for (const { runner, frames } of offers) {
      const due = frames.splice(0, turn < turns ? 1 : frames.length);
      for (const frame of due) runner?.write(frame).catch(() => {}); // its record stays, so the stop stays owed
    }
  }
}
