import { api } from "../api.js";
import { clock } from "./clock.js";

const key = "stop";
const known = "known to the server";
const retryMs = 1000;

/**
 * The owner's Stop, as this browser holds it. It is stored before anything is sent, so it
 * needs no network, reaches the other tabs, and outlasts a reload.
 */
export class Latch {
  #cancelRetry = () => {};
  #presses = 0;

  /**
   * @param {() => void} halt It stops every output of this tab.
   * @param {() => void} changed
   */
  constructor(halt, changed) {
    this.halt = () => {
      this.#presses++;
      halt();
    };
    this.changed = changed;
    addEventListener("storage", (event) => {
      // The tab that it was pressed in may have been signed out, or be closing.
      if (event.key === key && this.undelivered) {
        this.halt();
        this.#cancelRetry = clock.after(retryMs, () => void this.deliver());
      }
      if (event.key === key) changed();
    });
    void this.deliver();
  }

  get on() {
    return localStorage.getItem(key) !== null;
  }

  get undelivered() {
    return this.on && localStorage.getItem(key) !== known;
  }

  press() {
    this.halt();
    try {
      localStorage.setItem(key, `pressed ${Math.random()}`);
    } finally {
      void this.deliver(true);
      this.changed();
    }
  }

  async deliver(regardless = false) {
    this.#cancelRetry();
    const press = localStorage.getItem(key);
    if (!this.undelivered && !regardless) return;
    try {
      await api("POST", "stop");
      if (localStorage.getItem(key) === press) localStorage.setItem(key, known);
    } catch {
      this.#cancelRetry = clock.after(retryMs, () => void this.deliver());
    }
    this.changed();
  }

  /**
   * Lifts it if the server, asked after it knew, says that the owner has armed again.
   * @template {{owner_stopped: boolean}} Status
   * @param {() => Promise<Status>} ask
   */
  async follow(ask) {
    const [before, presses] = [localStorage.getItem(key), this.#presses];
    const status = await ask();
    if (before === known && !status.owner_stopped && localStorage.getItem(key) === known && presses === this.#presses) localStorage.removeItem(key);
    return status;
  }

  async arm() {
    const presses = this.#presses;
    await this.deliver();
    if (this.undelivered) throw new Error("The server cannot be reached, so Stop stays on.");
    try {
      if (presses === this.#presses) await this.follow(() => api("POST", "arm"));
    } finally {
      // A later Stop may have overtaken this on the way.
      if (presses !== this.#presses) this.press();
      this.changed();
    }
  }
}
