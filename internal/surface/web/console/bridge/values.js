// Keeps notifications from flooding the server.

const latestEveryMs = 500;
const batchEveryMs = 50;
const largestBatch = 200;

/** Passes on at most two values a second, and always the last. */
export class Latest {
  /** @type {Relay.Value | undefined} */
  #held;
  /** @type {(() => void) | undefined} */
  #cancel;

  /**
   * @param {Clock} clock
   * @param {(value: Relay.Value) => boolean} send
   */
  constructor(clock, send) {
    this.clock = clock;
    this.send = send;
  }

  /** @param {Relay.Value} value */
  add(value) {
    this.#held = value;
    if (!this.#cancel) this.#release();
  }

  #release() {
    this.#cancel = undefined;
    if (!this.#held) return;
    const sent = this.send(this.#held);
    if (sent) this.#held = undefined;
    this.#cancel = this.clock.after(latestEveryMs, () => this.#release());
  }

  close() {
    this.#cancel?.();
    this.#cancel = undefined;
  }
}

/** Passes on every value of a device, in order, and counts those that the socket would not take. */
export class Batches {
  /** @type {Relay.Value[]} */
  #values = [];
  /** @type {Map<number, number>} */
  #dropped = new Map();
  /** @type {(() => void) | undefined} */
  #cancel;

  /**
   * @param {Clock} clock
   * @param {(values: Relay.Value[]) => boolean} send
   */
  constructor(clock, send) {
    this.clock = clock;
    this.send = send;
  }

  /** @param {Relay.Value} value */
  add(value) {
    this.#values.push({ ...value, dropped: this.#dropped.get(value.ref) });
    this.#dropped.delete(value.ref);
    this.#cancel ??= this.clock.after(batchEveryMs, () => this.flush());
    if (this.#values.length >= largestBatch) this.flush();
  }

  flush() {
    this.#cancel?.();
    this.#cancel = undefined;
    const values = this.#values.splice(0);
    if (values.length === 0) return;
    const sent = this.send(values);
    if (sent) return;
    for (const { ref, dropped = 0 } of values) this.#dropped.set(ref, (this.#dropped.get(ref) ?? 0) + dropped + 1);
  }
}
