// Matches a device's replies to the frames that wait for them. It follows internal/link/reply.go.
import { encode, maxMessage, sizeOf } from "./frame.js";
import { Failure, fromHex, toHex } from "./protocol.js";

/** @type {(bytes: number[], part: Iterable<number>, at: number) => boolean} */
const hasAt = (bytes, part, at) => [...part].every((byte, i) => bytes[at + i] === byte);

/** @type {(bytes: number[], part: Uint8Array, from: number) => number} */
const indexOf = (bytes, part, from) => bytes.findIndex((_, at) => at >= from && hasAt(bytes, part, at));

/**
 * Returns the size of the message that bytes begin with, or 0 if that cannot be told yet.
 * @param {number[]} bytes
 * @param {Relay.Reply} framing
 */
function messageSize(bytes, { starts = "", ends = "", length }) {
  if (length) {
    const end = length.at + sizeOf(length);
    if (end > bytes.length) return 0;
    const digits = bytes.slice(length.at, end);
    const stated = (length.bigEndian ? digits : digits.reverse()).reduce((number, byte) => number * 256 + byte);
    return Math.max(Math.min(stated, maxMessage) + (length.plus ?? 0), end);
  }
  if (!ends) return bytes.length;
  const at = indexOf(bytes, fromHex(ends), starts.length / 2);
  return at < 0 ? 0 : at + ends.length / 2;
}

/** A frame whose reply is due. */
export class Question {
  isOpen = true;
  /** @type {(outcome: number[] | Error) => void} Only the first call counts. */
  settle = () => {};
  /** @type {Promise<number[] | Error>} The reply, or why there is none. It never rejects, since nobody may be waiting. */
  outcome = new Promise((resolve) => {
    this.settle = (outcome) => {
      this.isOpen = false;
      resolve(outcome);
    };
  });

  /**
   * @param {Relay.Reply} reply
   * @param {number[]} sequence The bytes of the frame's counter.
   */
  constructor(reply, sequence) {
    this.reply = reply;
    this.sequence = sequence;
  }

  /** @param {number[]} message */
  isAnsweredBy(message) {
    const { prefix = "", sequenceAt } = this.reply;
    return hasAt(message, fromHex(prefix), 0) && (sequenceAt === undefined || hasAt(message, this.sequence, sequenceAt));
  }

  /** Waits for the reply, and throws if it is a refusal or does not come. */
  async judge() {
    const message = await this.outcome;
    if (message instanceof Error) throw message;
    const { status } = this.reply;
    const code = message[status?.at ?? 0];
    const why = status?.refused?.[code];
    if (why !== undefined) throw new Failure(`the device refused it: ${why}`, "protocol_error");
    return { hex: toHex(Uint8Array.from(message)), accepted: !status || status.accepted?.includes(code) === true };
  }
}

/** Joins one characteristic's notifications into messages, and gives each to the oldest question that it answers. */
export class Replies {
  /** @type {Question[]} There is more than one only when a stop has overtaken a frame. */
  #questions = [];
  /** @type {number[]} The bytes that are not yet part of a message. */
  #pending = [];
  /** Whether the last frame that was no part of a stop has gone unanswered, so that its reply may yet come. */
  mayBeLate = false;

  /**
   * Call it just before a frame is written.
   * @param {Relay.Reply} reply
   * @param {Relay.Layout | undefined} counter
   * @param {number} count
   */
  expect(reply, counter, count) {
    const question = new Question(reply, encode(count, counter));
    if (this.#open().length === 0) this.#pending = [];
    this.#questions = [...this.#open(), question];
    return question;
  }

  /** @param {DataView} view */
  hear(view) {
    if (this.#pending.length + view.byteLength > maxMessage) this.#pending = [];
    this.#pending.push(...new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
    for (;;) {
      const message = this.#next();
      if (!message) return;
      this.#open().find((question) => question.isAnsweredBy(message))?.settle(message);
    }
  }

  /** @param {Error} why */
  lose(why) {
    for (const question of this.#questions) question.settle(why);
  }

  #open() {
    return this.#questions.filter(({ isOpen }) => isOpen);
  }

  /** Removes and returns the next whole message, if a question is open. */
  #next() {
    const framing = this.#open().at(-1)?.reply;
    const start = framing ? indexOf(this.#pending, fromHex(framing.starts ?? ""), 0) : -1;
    if (!framing || start < 0) return undefined;
    this.#pending.splice(0, start);
    const size = messageSize(this.#pending, framing);
    return size > 0 && size <= this.#pending.length ? this.#pending.splice(0, size) : undefined;
  }
}
