import { clock } from "./clock.js";
import { Failure, leaseMs, linkLost } from "./protocol.js";

/**
 * @import { Link } from "./link.js"
 * @import { Ending, Frame, Program } from "./protocol.js"
 *
 * @typedef {object} Run
 * @property {string} id
 * @property {Program} program
 * @property {AbortController} control
 * @property {number} deadline
 * @property {number} leaseEnds
 * @property {() => void} cancelWatch
 *
 * @typedef {object} Holder
 * @property {string} id
 * @property {string} name
 * @property {Link | undefined} link
 * @property {import("./protocol.js").Send} report
 * @property {() => void} changed
 */

const retryMs = 1000;
const owedPrefix = "owed stop: ";

/** One device's program, and the duty to stop it. Nothing here waits for the server. */
export class Output {
  /** @type {Run | undefined} */
  run;
  /** Counts the stops, so that a command can tell that one has overtaken it. */
  stops = 0;
  #stopping = 0;
  /** @type {{stop: Frame[], gapMs?: number} | undefined} How to stop a device that moves or heats. */
  #known;
  /** @type {Frame[] | undefined} The stop for a new link, until one has been delivered. */
  owed;

  /** @param {Holder} device */
  constructor(device) {
    this.device = device;
  }

  /**
   * Takes over a stop that an earlier page still owed. After a reload a browser may give a device a new id, so a name will do if no tab has the old one.
   * @param {Link} link
   */
  async inherit(link) {
    const { held = [] } = (await navigator.locks?.query()) ?? {};
    for (const key of Object.keys(localStorage).filter((key) => key.startsWith(owedPrefix))) {
      const [id, { name, frames }] = [key.slice(owedPrefix.length), JSON.parse(localStorage.getItem(key) ?? "{}")];
      if (id === this.device.id || (name === this.device.name && !held.some((lock) => lock.name === id) && frames.every(link.runner.find))) {
        localStorage.removeItem(key);
        this.#owe(frames);
      }
    }
  }

  /** @param {Frame[]} frames */
  #owe(frames) {
    this.owed = frames;
    localStorage.setItem(owedPrefix + this.device.id, JSON.stringify({ name: this.device.name, frames }));
  }

  /** @param {Frame[]} stop It comes ahead of a raw write, which only the owner's Stop ends. */
  entrust(stop) {
    this.#known = { stop };
  }

  /** Whether the lease must be kept up. */
  get busy() {
    return this.run !== undefined || this.#stopping > 0;
  }

  /** Whether the device may be running with nothing in control of it. */
  get unconfirmed() {
    return this.owed !== undefined && !this.busy;
  }

  /**
   * Replaces the program, and resolves when the first step is out.
   * @param {string} id
   * @param {Program} program
   * @param {number} leaseEnds
   * @returns {Promise<void>}
   */
  start(id, program, leaseEnds) {
    const { link } = this.device;
    if (!link) throw linkLost();
    this.#release();
    /** @type {Run} */
    const run = { id, program, leaseEnds: Math.min(leaseEnds, clock.now() + leaseMs), control: new AbortController(), deadline: clock.now() + program.deadlineMs, cancelWatch: () => {} };
    this.run = run;
    if (program.guarded) {
      this.#known = program;
      this.#owe(program.coldStop ?? program.stop);
    }
    this.#watch(run);
    this.device.changed();
    const { signal } = run.control;
    // After a freeze, a step's timer can fire before the watch's.
    const permit = () => {
      this.#watch(run);
      signal.throwIfAborted();
    };
    return new Promise((began, failed) => {
      link.runner.play(program, { signal, permit }, began).then(
        () => this.run === run && this.end("time", program.staysAsSet),
        (error) => {
          failed(error);
          if (this.run === run) this.end("failure");
        },
      );
    });
  }

  /**
   * @param {number} askedAt The lease counts from when it was asked for, so one that was held up gives no time.
   * @param {string[]} programs
   */
  renew(askedAt, programs) {
    if (this.run && programs.includes(this.run.id)) this.run.leaseEnds = Math.max(this.run.leaseEnds, askedAt + leaseMs);
  }

  /**
   * Ends the program for a reason of the page's own.
   * @param {Ending} why
   * @param {boolean} [staysAsSet]
   */
  end(why, staysAsSet = false) {
    const { run } = this;
    // The owner's Stop is sent whatever the device is thought to be doing.
    const program = run?.program ?? (why === "stop" ? this.#known : undefined);
    this.#release(why === "stop" ? new Failure("the owner pressed Stop", "guard_denied", "stopped") : undefined);
    if (why === "stop") this.stops++;
    if (program && !staysAsSet) this.stop(program.stop, program.gapMs ?? 0).catch(() => {}); // it stays owed, and is shown
    else if (why === "stop") this.device.link?.queue.discard();
    if (run) this.device.report({ type: "ended", programId: run.id, why });
    this.device.changed();
  }

  /** Is for a page that is closing, which may get no second turn: every frame is handed to the browser at once. */
  stopAtOnce() {
    for (const frame of this.run?.program.stop ?? []) this.device.link?.runner.write(frame).catch(() => {});
    this.end("closed");
  }

  /**
   * With no frames, it only ends the program.
   * @param {Frame[]} frames
   * @param {number} gapMs
   * @returns {Promise<boolean>} Whether the device had no way to acknowledge it.
   */
  async stop(frames, gapMs) {
    this.#release();
    if (frames.length === 0) return false;
    this.stops++;
    this.#stopping++;
    try {
      if (!this.device.link) throw linkLost();
      const unacknowledged = await this.device.link.runner.stop(frames, gapMs);
      if (!this.run) this.forgetOwed();
      return unacknowledged;
    } catch (error) {
      if (this.#known) this.#owe(this.owed ?? this.#known.stop);
      // The device has changed its table, and only a new link finds the characteristic again.
      if (error instanceof Failure && error.cause === "table" && this.owed) this.device.link?.server.disconnect();
      else if (this.device.link && this.owed) clock.after(retryMs, () => void this.settle());
      throw error;
    } finally {
      this.#stopping--;
      this.device.changed();
    }
  }

  forgetOwed() {
    this.owed = undefined;
    localStorage.removeItem(owedPrefix + this.device.id);
  }

  /** Sends the stop that is owed, if any. It is the first thing done on a new link. */
  async settle() {
    if (this.owed && !this.busy) await this.stop(this.owed, 0).catch(() => {}); // it is tried again
  }

  /** @param {Run} run */
  #watch(run) {
    run.cancelWatch();
    const left = Math.min(run.deadline, run.leaseEnds) - clock.now();
    if (this.run !== run) return;
    if (left > 0) run.cancelWatch = clock.after(left, () => this.#watch(run));
    else this.end(run.deadline <= run.leaseEnds ? "time" : "lease");
  }

  #release(why = new Failure("the program was ended or replaced", "cancelled")) {
    const { run } = this;
    this.run = undefined;
    run?.cancelWatch();
    run?.control.abort(why);
  }
}
