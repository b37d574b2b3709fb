import { storagePrefix } from "../account.js";
import { api } from "../api.js";
import { clock } from "./clock.js";

const key = `${storagePrefix}stop`;
const known = "known to the server";
const retryMs = 1000;

/**
 * The owner's Stop, as this browser holds it. It is stored before anything is sent, so it
 * needs no network, reaches the other tabs, and outlasts a reload.
 */
export class Latch {
  #cancelRetry = () => {};
  #presses = 0;
  /** @type {string | undefined} A value that storage refused. It applies to this tab only. */
  #unsaved;
  /** @type {string | null} The press that was last sent on the socket. */
  #sentOnSocket = null;
  /** How many presses in this browser have reached the server. Each makes a new stop generation. */
  deliveries = 0;

  /**
   * @param {() => void} halt It stops every output of this tab.
   * @param {() => void} changed
   * @param {Relay.Send} send
   */
  constructor(halt, changed, send) {
    this.send = send;
    this.halt = () => {
      this.#presses++;
      halt();
    };
    this.changed = changed;
    addEventListener("storage", (event) => {
      if (event.key !== key) return;
      if (event.newValue === known) this.deliveries++;
      if (this.#unsaved === known) this.#unsaved = undefined;
      // Deliver another tab's press too, since that tab may be signed out or closing.
      if (this.undelivered) {
        this.halt();
        this.#cancelRetry = clock.after(retryMs, () => void this.deliver());
      }
      changed();
    });
    void this.deliver();
  }

  get on() {
    return this.#read() !== null;
  }

  get undelivered() {
    return this.on && this.#read() !== known;
  }

  #read() {
    return this.#unsaved ?? localStorage.getItem(key);
  }

  /** @param {string} value */
  #write(value) {
    try {
      localStorage.setItem(key, value);
      this.#unsaved = undefined;
    } catch {
      this.#unsaved = value;
    }
  }

  press() {
    this.halt();
    this.#write(`pressed ${Math.random()}`);
    void this.deliver();
    this.changed();
  }

  async deliver() {
    this.#cancelRetry();
    const press = this.#read();
    if (!this.undelivered) return;
    try {
      await api("POST", "stop");
      this.delivered(press);
    } catch (error) {
      // The cookie is now another account's, but a socket that has stayed open is still this one's.
      if (error instanceof Error && error.cause === "other_account") {
        this.#sentOnSocket = press;
        this.send({ type: "stop" });
      }
      this.#cancelRetry = clock.after(retryMs, () => void this.deliver());
      this.changed();
    }
  }

  /** Notes that a press has reached the server. */
  delivered(press = this.#sentOnSocket) {
    this.deliveries++;
    if (this.on && this.#read() === press) this.#write(known);
    this.changed();
  }

  /**
   * Calls ask, and lifts the latch if the server already knew of the Stop and says that the owner has armed again.
   * @template {{owner_stopped: boolean}} Status
   * @param {() => Promise<Status>} ask
   */
  async follow(ask) {
    const [before, presses] = [this.#read(), this.#presses];
    const status = await ask();
    if (before === known && !status.owner_stopped && this.#read() === known && presses === this.#presses) {
      this.#unsaved = undefined;
      localStorage.removeItem(key);
    }
    return status;
  }

  /**
   * Lifts only the Stop that the owner saw. The server refuses if there has been another since.
   * @param {{generation?: number, deliveries: number}} shown The generation of the status on the screen, if it has
   *   one, and the count of deliveries when that status was asked for.
   */
  async arm(shown) {
    const presses = this.#presses;
    await this.deliver();
    if (this.undelivered) throw new Error("The server cannot be reached, so Stop stays on.");
    try {
      const isCurrent = shown.deliveries === this.deliveries;
      const generation = isCurrent ? shown.generation : (await api("GET", "status")).stop_generation;
      const body = generation === undefined ? undefined : { stop_generation: generation };
      if (presses === this.#presses) await this.follow(() => api("POST", "arm", body));
    } finally {
      // A later Stop may have reached the server before this request, so press again.
      if (presses !== this.#presses) this.press();
      this.changed();
    }
  }
}
