import { Failure } from "./protocol.js";

/** @typedef {{start: () => Promise<void>, reject: (why: unknown) => void, urgent: boolean}} Job */

/** Runs a connection's GATT operations one at a time, as real stacks require. The server limits how many wait. */
export class Queue {
  /** @type {Job[]} */
  #waiting = [];
  #busy = false;

  /**
   * If signal aborts, the promise rejects at once. An operation that has begun still holds the queue.
   * @template T
   * @param {() => Promise<T>} operation
   * @param {{signal?: AbortSignal, urgent?: boolean}} [options] An urgent job discards waiting jobs that are not.
   * @returns {Promise<T>}
   */
  add(operation, { signal, urgent = false } = {}) {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const abort = () => reject(signal?.reason);
      signal?.addEventListener("abort", abort);
      const start = async () => {
        try {
          if (!signal?.aborted) resolve(await operation());
        } catch (error) {
          reject(error);
        }
        signal?.removeEventListener("abort", abort);
      };
      if (urgent) this.discard();
      this.#waiting.push({ start, reject, urgent });
      void this.#work();
    });
  }

  discard() {
    for (const job of this.#waiting) {
      if (!job.urgent) job.reject(new Failure("a stop discarded this before it was sent", "cancelled"));
    }
    this.#waiting = this.#waiting.filter((job) => job.urgent);
  }

  async #work() {
    if (this.#busy) return;
    this.#busy = true;
    while (this.#waiting.length > 0) await this.#waiting.shift()?.start();
    this.#busy = false;
  }
}
