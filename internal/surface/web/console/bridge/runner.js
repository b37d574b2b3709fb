// Sends frames and plays programs, and knows nothing about any device. It passes the same table of cases as link in Go.
import { bytesOf, Failure } from "./protocol.js";

/** @import { Queue } from "./queue.js" */

const stopAttempts = 3;
const stopRetryMs = 50;

export class Runner {
  #counter = 0;
  #lastFrame = -Infinity;

  /**
   * @param {Queue} queue
   * @param {Clock} clock
   * @param {(frame: Relay.Frame) => Endpoint | undefined} find
   */
  constructor(queue, clock, find) {
    this.queue = queue;
    this.clock = clock;
    this.find = find;
  }

  /**
   * @param {Relay.Frame[]} frames
   * @param {number} gapMs
   * @param {Turn} turn
   */
  async send(frames, gapMs, { signal, permit }) {
    for (const frame of frames) {
      await this.#sleepUntil(this.#lastFrame + gapMs, signal);
      const write = async () => {
        permit?.();
        await this.write(frame);
      };
      await this.queue.add(write, { signal });
    }
  }

  /**
   * Resolves when the program's time is up. It does not send the stop. Steps are timed from
   * the start, and a slow device is sent the step that is due, never a backlog.
   * @param {Relay.Program} program
   * @param {Turn & {signal: AbortSignal}} turn
   * @param {() => void} began
   */
  async play(program, turn, began) {
    const { gapMs = 0, preludeGapMs = 0, durationMs } = program;
    const firstGap = Math.max(gapMs, preludeGapMs);
    await this.send(program.prelude ?? [], firstGap, turn);
    await this.#sleepUntil(this.#lastFrame + firstGap, turn.signal);

    const timed = new AbortController();
    const expire = () => timed.abort();
    turn.signal.addEventListener("abort", expire);
    const cancel = durationMs ? this.clock.after(durationMs, expire) : undefined;
    const dueAt = schedule(program, this.clock.now());
    try {
      for (let first = true; ; first = false) {
        const due = dueAt(this.clock.now());
        if (!due) break;
        // The first step is waited for even if it outlasts the duration, so that the server learns that it was sent.
        await this.send(due.frames, gapMs, first ? turn : { ...turn, signal: timed.signal });
        if (first) began();
        await this.#sleepUntil(Math.max(due.next, this.#lastFrame + gapMs), timed.signal);
      }
    } catch (error) {
      turn.signal.throwIfAborted();
      if (error !== timed.signal.reason) throw error;
    } finally {
      cancel?.();
    }
  }

  /**
   * Sends a stop ahead of everything that waits. A device that needs a gap between frames may ignore a stop that comes
   * sooner, so such a stop is sent twice.
   * @param {Relay.Frame[]} frames
   * @param {number} gapMs
   * @returns {Promise<boolean>} Whether the device had no way to acknowledge it.
   */
  stop(frames, gapMs) {
    const deliver = async () => {
      const tooSoon = this.clock.now() - this.#lastFrame < gapMs;
      await this.#writeWithRetries(frames);
      if (tooSoon) {
        await this.#sleepUntil(this.#lastFrame + gapMs);
        await this.#writeWithRetries(frames);
      }
      const last = frames.at(-1);
      const endpoint = last && this.find(last);
      // A write without response succeeds even if the device is gone. One answered write confirms all before it.
      if (endpoint?.withResponse && endpoint.withoutResponse && last && !last.response) {
        await this.#writeWithRetries([{ ...last, response: true }]);
      }
      return endpoint?.withResponse === false;
    };
    return this.queue.add(deliver, { urgent: true });
  }

  /**
   * Writes at once, outside the queue.
   * @param {Relay.Frame} frame
   */
  async write(frame) {
    const endpoint = this.find(frame);
    if (!endpoint) throw new Failure("the device lacks the characteristic", "protocol_error", "table");
    const bytes = bytesOf(frame, this.#counter);
    if (frame.counterAt !== undefined) this.#counter++;
    this.#lastFrame = this.clock.now();
    await endpoint.write(bytes, frame.response ? endpoint.withResponse : !endpoint.withoutResponse);
  }

  /**
   * Retries each frame that fails, without holding up the others.
   * @param {Relay.Frame[]} frames
   */
  async #writeWithRetries(frames) {
    for (let attempt = 1; ; attempt++) {
      /** @type {{frame: Relay.Frame, error: unknown}[]} */
      const failed = [];
      for (const frame of frames) await this.write(frame).catch((error) => failed.push({ frame, error }));
      if (failed.length === 0) return;
      if (attempt === stopAttempts) throw failed[0].error;
      frames = failed.map(({ frame }) => frame);
      await this.#sleepUntil(this.clock.now() + stopRetryMs);
    }
  }

  /**
   * @param {number} when
   * @param {AbortSignal} [signal]
   */
  async #sleepUntil(when, signal) {
    while (!signal?.aborted && this.clock.now() < when) {
      await new Promise((resolve) => {
        const wake = () => {
          cancel?.();
          signal?.removeEventListener("abort", wake);
          resolve(undefined);
        };
        const cancel = when < Infinity ? this.clock.after(when - this.clock.now(), wake) : undefined;
        signal?.addEventListener("abort", wake);
      });
    }
    signal?.throwIfAborted();
  }
}

/**
 * Follows a program's steps through time.
 * @param {Relay.Program} program
 * @param {number} stepBegan
 * @returns {(now: number) => {frames: Relay.Frame[], next: number} | undefined} What to send, and when to send again.
 */
function schedule({ steps, loop, keepaliveMs }, stepBegan) {
  let current = 0;
  return (now) => {
    while (current < steps.length) {
      const { frames, holdMs } = steps[current];
      const ends = stepBegan + (holdMs || Infinity);
      if (now < ends) return { frames, next: Math.min(ends, now + (keepaliveMs || Infinity)) };
      stepBegan = ends;
      current = loop ? (current + 1) % steps.length : current + 1;
    }
    return undefined;
  };
}
