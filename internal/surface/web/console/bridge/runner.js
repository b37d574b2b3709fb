// Sends frames and plays programs, and knows nothing about any device. It passes the same table of cases as link in Go.
import { bytesOf, framesOf } from "./frame.js";
import { Failure, messageOf } from "./protocol.js";

/**
 * @import { Queue } from "./queue.js"
 * @import { Question, Replies } from "./replies.js"
 */

const stopAttempts = 3;
const stopRetryMs = 50;
const longestPauseMs = 1000;
/** The longest that a stop frame's reply is waited for, since the other stop frames wait behind it. */
const stopReplyMs = 1000;

const unanswered = () => new Failure("the device did not answer it", "timeout");

export class Runner {
  #counter = 0;
  #lastFrame = -Infinity;
  /** @type {Question | undefined} */
  #lastQuestion;
  /** The next stop aborts it. */
  #untilStop = new AbortController();

  /**
   * @param {Queue} queue
   * @param {Clock} clock
   * @param {(place: Relay.Place) => Endpoint | undefined} find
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
   * @returns {Promise<string | undefined>} The last reply, in hex. A refusal is thrown.
   */
  async send(frames, gapMs, turn) {
    let lastReply;
    for (const frame of frames) {
      await this.#sleepUntil(this.#lastFrame + gapMs, turn.signal);
      const write = async () => {
        turn.permit?.();
        await this.write(frame);
      };
      if (frame.reply) lastReply = await this.#ask(frame, frame.reply, turn);
      else await this.queue.add(write, turn);
    }
    return lastReply;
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
    // Subscribing now keeps that out of the program's time, and out of its stop's way.
    for (const { reply } of framesOf(program)) {
      if (reply && !this.find(reply)?.replies) await this.queue.add(() => this.#listen(reply), turn);
    }
    const firstGap = Math.max(gapMs, preludeGapMs);
    await this.send(program.prelude ?? [], firstGap, turn);
    await this.#sleepUntil(this.#lastFrame + firstGap, turn.signal);

    const timed = new AbortController();
    const expire = () => timed.abort();
    turn.signal.addEventListener("abort", expire);
    const cancel = durationMs ? this.clock.after(durationMs, expire) : undefined;
    const dueAt = schedule(program, this.clock.now());
    let hasBegun = false;
    try {
      for (;;) {
        const due = dueAt(this.clock.now());
        if (!due) break;
        // The first step is waited for even if it outlasts the duration, so that the server learns that it was sent.
        // A reply is not, since the device would run on meanwhile.
        const mayOutlast = !hasBegun && !due.frames.some(({ reply }) => reply);
        await this.send(due.frames, gapMs, mayOutlast ? turn : { ...turn, signal: timed.signal });
        if (!hasBegun) began();
        hasBegun = true;
        await this.#sleepUntil(Math.max(due.next, this.#lastFrame + gapMs), timed.signal);
      }
    } catch (error) {
      turn.signal.throwIfAborted();
      if (error !== timed.signal.reason) throw error;
      if (!hasBegun) throw unanswered();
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
      const endpoint = last && !last.reply ? this.find(last) : undefined;
      // A write without response succeeds even if the device is gone. One answered write confirms all before it.
      if (endpoint?.withResponse && endpoint.withoutResponse && last && !last.response) {
        await this.#writeWithRetries([{ ...last, response: true }]);
      }
      if (frames.some((frame) => frame.mayBeIgnored)) {
        throw new Failure("it may ignore a stop on a new link, until its server has started it up", "protocol_error");
      }
      return endpoint?.withResponse === false;
    };
    this.#untilStop.abort(new Failure("a stop came before the device had answered", "cancelled"));
    this.#untilStop = new AbortController();
    return this.queue.add(deliver, { urgent: true });
  }

  /**
   * Writes at once, outside the queue, and waits for no reply.
   * @param {Relay.Frame} frame
   */
  async write(frame) {
    const endpoint = this.#require(frame);
    const bytes = bytesOf(frame, this.#counter);
    if (frame.counterAt !== undefined) this.#counter++;
    this.#lastFrame = this.clock.now();
    await endpoint.write(bytes, frame.response ? endpoint.withResponse : !endpoint.withoutResponse);
  }

  /** @param {Relay.Place} place */
  #require(place) {
    const endpoint = this.find(place);
    if (!endpoint) throw new Failure("the device lacks the characteristic", "protocol_error", "table");
    return endpoint;
  }

  /** @param {Relay.Reply} reply */
  async #listen(reply) {
    const endpoint = this.#require(reply);
    return endpoint.replies ?? endpoint.listen().catch((error) => {
      error.message = `cannot listen for the device's reply: ${messageOf(error)}`;
      throw error;
    });
  }

  /**
   * Writes a frame that has a reply, and waits for that without holding up the queue. Only one such frame is
   * outstanding at a time, even if its caller has given up, because a device may refuse a second.
   * @param {Relay.Frame} frame
   * @param {Relay.Reply} reply
   * @param {Turn} turn
   */
  async #ask(frame, reply, { signal, permit }) {
    const signals = [signal, this.#untilStop.signal];
    const writeIfFree = async () => {
      const replies = await this.#listen(reply);
      for (const each of signals) each?.throwIfAborted();
      if (this.#lastQuestion?.isOpen) return undefined;
      permit?.();
      const question = await this.#writeQuestion(frame, reply, replies);
      void question.outcome.then((outcome) => (replies.mayBeLate = outcome instanceof Error));
      return question;
    };
    for (;;) {
      await unlessAborted(Promise.resolve(this.#lastQuestion?.outcome), signals);
      const question = await this.queue.add(writeIfFree, { signal });
      if (question) return (await unlessAborted(question.judge(), signals)).hex;
    }
  }

  /**
   * @param {Relay.Frame} frame
   * @param {Relay.Reply} reply
   * @param {Replies} replies
   */
  async #writeQuestion(frame, reply, replies) {
    const question = replies.expect(reply, frame.counter, this.#counter);
    this.#lastQuestion = question;
    await this.write(frame).catch((error) => {
      question.settle(error);
      throw error;
    });
    const cancel = this.clock.after(reply.withinMs, () => question.settle(unanswered()));
    void question.outcome.then(cancel);
    return question;
  }

  /**
   * If the frame has a reply, it fails unless that means success.
   * @param {Relay.Frame} frame
   */
  async #writeStopFrame(frame) {
    if (!frame.reply) return this.write(frame);
    const reply = { ...frame.reply, withinMs: Math.min(frame.reply.withinMs, stopReplyMs) };
    const replies = await this.#listen(reply).catch(async (error) => {
      await this.write(frame); // the stop is still worth sending, though nothing will confirm it
      throw error;
    });
    const confirm = async () => {
      const question = await this.#writeQuestion(frame, reply, replies);
      const { hex, accepted } = await question.judge();
      if (accepted) return;
      throw new Failure(`the device answered ${hex}, which does not say that it has stopped`, "protocol_error");
    };
    await confirm();
    // That success may have been the late reply to an earlier frame, so it takes a second one.
    if (replies.mayBeLate) await confirm();
    replies.mayBeLate = false;
  }

  /**
   * Retries each frame that fails, without holding up the others.
   * @param {Relay.Frame[]} frames
   */
  async #writeWithRetries(frames) {
    for (let attempt = 1; ; attempt++) {
      /** @type {{frame: Relay.Frame, error: unknown}[]} */
      const failed = [];
      for (const frame of frames) {
        if (frame.pauseMs) await this.#sleepUntil(this.#lastFrame + Math.min(frame.pauseMs, longestPauseMs));
        await this.#writeStopFrame(frame).catch((error) => failed.push({ frame, error }));
      }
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
 * @template T
 * @param {Promise<T>} promise
 * @param {(AbortSignal | undefined)[]} signals
 * @returns {Promise<T>}
 */
function unlessAborted(promise, signals) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signals.find((signal) => signal?.aborted)?.reason);
    if (signals.some((signal) => signal?.aborted)) abort();
    for (const signal of signals) signal?.addEventListener("abort", abort);
    void promise.then(resolve, reject).then(() => {
      for (const signal of signals) signal?.removeEventListener("abort", abort);
    });
  });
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
