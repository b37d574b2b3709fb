// The supervisor of one device. state.js makes every decision; this feeds it events and carries out its effects.
import { clock } from "./clock.js";
import { checkFrames, framesOf } from "./frame.js";
import { Failure, leaseMs, linkLost } from "./protocol.js";
import { readRecord, writeRecord } from "./records.js";
import { initial, next, permits, refuses } from "./state.js";

/**
 * @import { Link } from "./link.js"
 * @import { Effect, Event, Refusal } from "./state.js"
 *
 * @typedef {object} Stop How to stop the device.
 * @property {Relay.Frame[]} frames The stop on the link below.
 * @property {Relay.Frame[]} cold The stop on any other link.
 * @property {number} gapMs
 * @property {Link} [link]
 *
 * @typedef {object} Run
 * @property {string} id
 * @property {Relay.Program} program
 * @property {Stop} stop
 * @property {number} ticket
 * @property {number} revision It identifies the run in the state machine.
 * @property {boolean} replaces Whether another program was playing when it came.
 * @property {number} deadline
 * @property {number} leaseEnds
 * @property {AbortController} control
 * @property {() => void} cancelWatch
 * @property {() => void} began
 * @property {(why: unknown) => void} failed
 */

const retryMs = 1000;
/** A stop that takes longer is shown as unconfirmed, though it goes on. */
const lateAfterMs = 1500;
/** A link can take this long to notice that its device has gone. */
const longestSupervisionTimeoutMs = 32_000;

const notSaved = () => new Failure("the browser's storage cannot be written, so nothing may start", "guard_denied");
const overtaken = () => new Failure("a stop came after it, so it was not sent", "cancelled");

/** @type {Record<Exclude<Refusal, "">, () => Failure>} */
const refusals = {
  overtaken,
  superseded: () => new Failure("a later program has replaced it", "cancelled"),
  stopPending: () => new Failure("the device's last stop is unconfirmed, so nothing may start", "guard_denied"),
  runningElsewhere: () => new Failure("something else is running the device", "guard_denied"),
  reserved: () => new Failure("the device is running a program, so it takes no raw write", "guard_denied"),
  notLinked: linkLost,
  stopUnknown: () => new Failure("something may be on that has no known stop", "guard_denied"),
};

let lastTicket = 0;

/** Every request takes a ticket on arrival, which shows whether it came before or after a stop. */
export const nextTicket = () => ++lastTicket;

/** @type {(all: Relay.Frame[], some: Relay.Frame[]) => boolean} */
const includesAll = (all, some) => some.every((frame) => all.some((other) => sameFrame(frame, other)));

/** @type {(a: Relay.Frame, b: Relay.Frame) => boolean} */
const sameFrame = (a, b) => a.service === b.service && a.characteristic === b.characteristic && a.hex === b.hex;

/** @type {(stop: Relay.Frame[]) => boolean} */
const mayBeIgnored = (stop) => stop.some((frame) => frame.mayBeIgnored);

/**
 * Whether a stop does and proves all that another would.
 * @type {(stop: Relay.Frame[], other: Relay.Frame[]) => boolean}
 */
const covers = (stop, other) => !mayBeIgnored(stop) &&
  other.every((frame) => stop.some((own) => sameFrame(own, frame) && (own.reply || !frame.reply)));

/** Runs one device's program, and stops it. Nothing here waits for the server. */
export class Output {
  state = initial;
  /** @type {Run | undefined} */
  run;
  /** @type {Stop} */
  #stop = { frames: [], cold: [], gapMs: 0 };
  /** Whether the device has ever been known to move or heat. The owner's Stop is then always sent. */
  #moves = false;
  /** @type {Promise<boolean>} The latest stop. It resolves to whether the device had no way to acknowledge it. */
  #delivery = Promise.resolve(false);
  /** Whether the stop that is on its way is slow, or follows one that failed. */
  #late = false;
  #cancelTimer = () => {};
  /** The ticket of the last stop that only ended the program. A program from before it may still be on its way. */
  #endedAt = 0;

  /** @param {Holder} device */
  constructor(device) {
    this.device = device;
    this.#readStorage();
  }

  /** Whether the lease must be kept up. */
  get busy() {
    return this.state.phase === "running" || this.state.phase === "stopping";
  }

  /** Whether something that moves or heats may be on, and has had no stop. */
  get mayBeOn() {
    return this.state.guarded && this.state.phase !== "unacknowledged";
  }

  /** Whether the device may be running with nothing in control of it. */
  get unconfirmed() {
    const { phase, guarded } = this.state;
    const needsStop = guarded || this.#stop.cold.length > 0;
    return needsStop && (phase === "owed" || (phase === "stopping" && this.#late));
  }

  /** The stop frames for the current link. */
  get stopFrames() {
    return this.device.link === this.#stop.link ? this.#stop.frames : this.#stop.cold;
  }

  /** Resolves when no stop is on its way, whether or not it arrived. */
  async awaitStop() {
    while (this.state.phase === "stopping") await this.#delivery.catch(() => {});
  }

  /**
   * Replaces the program, and resolves when the first step is out.
   * @param {number} ticket
   * @param {string} id
   * @param {Relay.Program} program
   * @param {number} leaseEnds
   * @returns {Promise<void>}
   */
  start(ticket, id, program, leaseEnds) {
    checkFrames([...framesOf(program), ...(program.coldStop ?? [])]);
    if (ticket < this.#endedAt) throw overtaken();
    /** @type {Event} */
    const event = { kind: "start", ticket, guarded: program.guarded === true };
    this.#requireAdmissible(event);
    const frames = program.stop ?? [];
    const { coldStop: cold = frames, gapMs = 0 } = program;
    return new Promise((began, failed) => {
      this.#feed(event, {
        run: {
          id, program, ticket, began, failed,
          stop: frames.length > 0 ? { frames, cold, gapMs, link: this.device.link } : this.#stop,
          revision: this.state.revision + 1,
          replaces: this.run !== undefined,
          deadline: clock.now() + program.deadlineMs,
          leaseEnds: Math.min(leaseEnds, clock.now() + leaseMs),
          control: new AbortController(),
          cancelWatch: () => {},
        },
      });
    });
  }

  /**
   * Admits something that is sent once.
   * @param {number} ticket
   * @param {Relay.Frame[]} [stop] The device's stop, if this is a raw write that may start something.
   * @returns {() => void} The final check on each frame. It throws to refuse.
   */
  admitWrite(ticket, stop) {
    checkFrames(stop ?? []);
    /** @type {Event} */
    const event = { kind: "write", ticket, guarded: stop !== undefined };
    this.#requireAdmissible(event);
    const needs = stop ? this.state.revision + 1 : 0;
    if (stop) this.#learn(stop, 0);
    this.#feed(event);
    if (this.state.saved < needs) throw notSaved();
    return () => {
      if (!permits(this.state, ticket, needs)) throw this.state.linked ? overtaken() : linkLost();
    };
  }

  /**
   * @param {number} askedAt The lease counts from when it was asked for, so a late answer adds no extra time.
   * @param {string[]} programs
   */
  renew(askedAt, programs) {
    const { run } = this;
    if (run && programs.includes(run.id)) run.leaseEnds = Math.max(run.leaseEnds, askedAt + leaseMs);
  }

  /**
   * Ends the program, if there is one, when the page itself decides to.
   * @param {Relay.Ending} why
   */
  end(why) {
    this.#feed({ kind: "end", revision: this.state.run }, { why });
  }

  /** The owner's Stop, which is sent whatever the device is thought to be doing. */
  stopForOwner() {
    const hasFrames = this.#moves && this.#stop.cold.length > 0;
    this.#feed({ kind: "stop", ticket: nextTicket(), hasFrames, guarded: hasFrames }, { why: "stop" });
    this.device.link?.queue.discard();
  }

  /**
   * The server's stop. With no frames, it only ends the program.
   * @param {number} ticket
   * @param {Relay.Frame[]} frames
   * @param {number} gapMs
   * @returns {Promise<boolean>} Whether the device had no way to acknowledge it.
   */
  async stop(ticket, frames, gapMs) {
    if (frames.length === 0) {
      this.#endedAt = ticket;
      this.#feed({ kind: "end", revision: this.state.run, leaveAsSet: true });
      return this.state.phase === "stopping" ? this.#delivery : false;
    }
    try {
      checkFrames(frames);
    } catch (error) {
      this.#feed({ kind: "stop", ticket }); // whatever is on still gets the stop that came with it
      throw error;
    }
    // A stop that is on its way may do for this one too.
    if (this.state.phase === "stopping" && !covers(this.stopFrames, frames)) {
      this.#feed({ kind: "stop", ticket });
      await this.awaitStop();
    }
    this.#learn(frames, gapMs);
    this.#feed({ kind: "stop", ticket, hasFrames: true, guarded: this.#moves });
    if (!this.state.linked) throw linkLost();
    return this.#delivery;
  }

  /** Stops whatever may be on, since that is impossible once the device is released. */
  async close() {
    this.#feed({ kind: "stop", ticket: nextTicket() }, { why: "closed" });
    await this.awaitStop();
    this.#feed({ kind: "linkClosed" });
  }

  /** A stop that is owed is the first thing sent on a new link. */
  linkUp() {
    this.#readStorage();
    this.#feed({ kind: "linkUp" });
  }

  /**
   * Acts on a record that may be this device's under an earlier id. A stop harms no device, so one that is owed is
   * sent at once, and the owner's Stop is sent from now on.
   * @param {StopRecord} record
   */
  takePrecaution({ frames, phase }) {
    if (this.state.phase !== "idle") return;
    this.#learn(frames, 0);
    this.#moves = true;
    if (phase !== "untimed") this.stopForOwner();
  }

  linkLost() {
    this.#feed({ kind: "linkLost" }, { why: "failure" });
  }

  /** Records that the owner says that the device has been turned off by hand. */
  confirmOff() {
    this.#feed({ kind: "confirmedOff" });
  }

  /**
   * @param {Event} event
   * @param {{why?: Relay.Ending, run?: Run}} [details] What the server is told if the event ends a program, and the
   *   program that it starts.
   */
  #feed(event, { why, run } = {}) {
    const { state, effects } = next(this.state, event);
    this.state = state;
    this.#moves ||= state.guarded && !state.blind;
    if (state.phase !== "stopping") this.#late = state.phase === "owed";
    if (effects.includes("halt")) this.#halt(event.kind === "saveFailed" ? notSaved() : undefined, why);
    this.run = run ?? this.run;
    /** @type {Event[]} */
    const answers = [];
    for (const effect of effects) this.#carryOut(effect, answers);
    for (const answer of answers) this.#feed(answer, { why: "failure" });
    if (effects.length > 0) this.device.changed();
  }

  /**
   * @param {Effect} effect Halt, which always comes first, has been carried out already.
   * @param {Event[]} answers Collects events that result at once. They are fed after the other effects.
   */
  #carryOut(effect, answers) {
    const { revision } = this.state;
    switch (effect) {
      case "sendStop":
        return this.#sendStop();
      case "save":
        return void answers.push({ kind: this.#save() ? "saved" : "saveFailed", revision });
      case "play":
        return this.#play(/** @type {Run} */ (this.run));
      case "tell":
        return this.#cancelTimer(); // the stop has had its answer, which the views read from the state
      case "retry":
        // The device connects again by itself, so this is only for a link that is still up.
        return this.#setTimer(retryMs, () => {
          if (this.state.linked) this.#feed({ kind: "linkUp" });
        });
      case "watchLink":
        return this.#setTimer(longestSupervisionTimeoutMs, () => this.#feed({ kind: "linkHeld", revision }));
    }
  }

  /**
   * @param {Failure | undefined} failure The error for a start that is still pending.
   * @param {Relay.Ending | undefined} why What to tell the server, unless it asked for the end.
   */
  #halt(failure, why) {
    const run = /** @type {Run} */ (this.run);
    failure ??= why === "stop"
      ? new Failure("the owner pressed Stop", "guard_denied", "stopped")
      : new Failure("the program was ended or replaced", "cancelled");
    this.run = undefined;
    run.cancelWatch();
    run.control.abort(failure);
    run.failed(failure);
    if (why) this.device.report({ type: "ended", programId: run.id, why });
  }

  #sendStop() {
    const link = /** @type {Link} */ (this.device.link);
    this.#setTimer(lateAfterMs, () => {
      this.#late = true;
      this.device.changed();
    });
    this.#delivery = link.runner.stop(this.stopFrames, this.#stop.gapMs);
    this.#delivery.then(
      (unacknowledged) => this.#feed({ kind: "stopDelivered", acknowledged: !unacknowledged }),
      (error) => {
        this.#feed({ kind: "stopFailed" });
        // The device has changed its table, and only a new link finds the characteristic again.
        if (error instanceof Failure && error.cause === "table") link.server.disconnect();
      },
    );
  }

  /** @returns {boolean} Whether storage now matches the state. */
  #save() {
    const { phase, guarded, blind } = this.state;
    if (phase === "idle") return writeRecord(this.device.id, undefined);
    if (blind) return true; // what cannot be read is left as it is
    return writeRecord(this.device.id, {
      name: this.device.name,
      frames: (this.run?.stop ?? this.#stop).cold,
      benign: guarded ? undefined : true,
      phase: phase === "untimed" || phase === "unacknowledged" ? phase : undefined,
    });
  }

  /** @param {Run} run */
  #play(run) {
    const { program, revision, control: { signal } } = run;
    // Keep the previous program's stop until the prelude has turned its outputs off: its frame order is right.
    let preludeLeft = run.replaces ? (program.prelude?.length ?? 0) : 0;
    if (preludeLeft === 0) this.#stop = run.stop;
    const permit = () => {
      this.#watch(run); // after a freeze, a step's timer can fire before the watch's
      signal.throwIfAborted();
      if (!permits(this.state, run.ticket, revision)) throw overtaken();
      if (preludeLeft === 0) this.#stop = run.stop;
      else preludeLeft--;
    };
    this.device.link?.runner.play(program, { signal, permit }, run.began).then(
      () => this.#feed({ kind: "end", revision, leaveAsSet: program.staysAsSet === true }, { why: "time" }),
      (error) => {
        run.failed(error);
        this.#feed({ kind: "end", revision }, { why: "failure" });
      },
    );
    this.#watch(run);
  }

  /**
   * Ends a run at its deadline, or when its lease lapses.
   * @param {Run} run
   */
  #watch(run) {
    run.cancelWatch();
    if (this.run !== run) return;
    const left = Math.min(run.deadline, run.leaseEnds) - clock.now();
    if (left > 0) run.cancelWatch = clock.after(left, () => this.#watch(run));
    else this.end(run.deadline <= run.leaseEnds ? "time" : "lease");
  }

  /** Tells the state machine what storage holds, which another page may have changed. */
  #readStorage() {
    const { record, unreadable } = readRecord(this.device.id);
    const { phase, revision } = this.state;
    if (record && phase === "idle") this.#stop = { frames: record.frames, cold: record.frames, gapMs: 0 };
    /** @type {Event} */
    const found = { kind: "found", revision };
    if (unreadable) {
      this.#feed({ ...found, phase: "owed", guarded: true, hasFrames: this.#stop.cold.length > 0 });
    } else if (!record || (record.phase === "unacknowledged" && phase === "unacknowledged")) {
      this.#feed({ ...found, phase: "idle" });
    } else {
      const recorded = record.phase === "untimed" ? "untimed" : "owed";
      this.#feed({ ...found, phase: recorded, guarded: !record.benign, hasFrames: true });
    }
  }

  /** @param {Event} event */
  #requireAdmissible(event) {
    this.#readStorage();
    const refusal = refuses(this.state, event);
    if (refusal) throw refusals[refusal]();
  }

  /**
   * Stores a stop from the server. While something may be on, the current stop is kept if it covers this one,
   * because it turns the running output off first.
   * @param {Relay.Frame[]} frames
   * @param {number} gapMs
   */
  #learn(frames, gapMs) {
    const known = this.#stop;
    if (this.state.phase !== "idle" && covers(this.stopFrames, frames)) {
      this.#stop = { ...known, gapMs: Math.max(known.gapMs, gapMs) };
      return;
    }
    // A device that needs a start-up needs it again on the next link, whatever stops it on this one.
    const cold = mayBeIgnored(known.cold) || includesAll(known.cold, frames) ? known.cold : frames;
    this.#stop = { frames, cold, gapMs, link: this.device.link };
    if (this.run) this.run.stop = this.#stop;
  }

  /**
   * No phase needs more than one timer.
   * @param {number} ms
   * @param {() => void} act
   */
  #setTimer(ms, act) {
    this.#cancelTimer();
    this.#cancelTimer = clock.after(ms, act);
  }
}
