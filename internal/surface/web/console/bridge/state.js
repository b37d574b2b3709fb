// A pure function that decides what runs on a device, and which stops are owed. output.js carries out its effects. It
// follows internal/safety/output/rules/state.go line for line, and both pass one table of transitions.

/**
 * What is known of a device. Storage has a record of it in all but idle.
 * - idle is known to be off, or to have nothing on that needs a stop.
 * - untimed has taken a raw write, which may have started something. Only a stop ends it.
 * - running plays a program, or waits for its record to be saved so that it can.
 * - stopping has its stop frames on their way.
 * - unacknowledged has had a stop that it cannot answer. If its link is lost soon, the stop may not have arrived.
 * - owed may be running, and its stop has not been delivered.
 * - elsewhere is run by another process.
 * @typedef {"idle" | "untimed" | "running" | "stopping" | "unacknowledged" | "owed" | "elsewhere"} Phase
 */

/**
 * @typedef {object} State All that the decisions about one device depend on.
 * @property {Phase} phase
 * @property {boolean} guarded Whether the output that may be on moves or heats.
 * @property {boolean} blind The stop frames are unknown: the record cannot be read, or no profile drives the device.
 * @property {boolean} linked
 * @property {number} revision It counts the changes that must be saved.
 * @property {number} saved The latest revision that storage has.
 * @property {number} run The revision that began the latest program, which identifies it.
 * @property {number} runTicket That program's ticket.
 * @property {number} newest The newest ticket that has been admitted.
 * @property {number} oldest Every ticket below it has been overtaken by a stop.
 */

/**
 * What happened. Each kind is listed with the fields of Event that it uses.
 * - start asks to play a program: ticket, guarded.
 * - write asks to send something once: ticket, and guarded if it may start something that moves or heats, with
 *   blind if nothing is known to stop that.
 * - end says that a program is over, for whatever reason: revision, ticket, leaveAsSet.
 * - stop asks for a stop: ticket, and hasFrames with guarded if it brings frames of its own.
 * - stopDelivered and stopFailed answer sendStop. The first has acknowledged.
 * - saved and saveFailed answer save: revision.
 * - found tells what storage held at a revision: phase, guarded, hasFrames, and settled if it proves that
 *   the stop which this process knew of is no longer owed.
 * - linkUp is also how an owed stop is tried again on the current link. linkClosed is a deliberate end.
 * - linkHeld answers watchLink, and says that the link stayed up long enough to trust a stop: revision.
 * - confirmedOff is the owner's word that the device has been turned off by hand.
 * @typedef {"start" | "write" | "end" | "stop" | "stopDelivered" | "stopFailed" | "saved" | "saveFailed" | "found"
 *   | "linkUp" | "linkLost" | "linkClosed" | "linkHeld" | "confirmedOff"} Kind
 */

/**
 * @typedef {typeof blankEvent} FullEvent
 * @typedef {Partial<FullEvent>} Event One input of the state machine. A field that is left out is zero or false.
 */
const blankEvent = {
  kind: /** @type {Kind | ""} */ (""),
  ticket: 0,
  revision: 0,
  phase: /** @type {Phase} */ ("idle"),
  guarded: false,
  blind: false,
  hasFrames: false,
  leaveAsSet: false,
  acknowledged: false,
  settled: false,
};

/**
 * What a supervisor must do after an event. It begins them in order, and waits for none.
 * - halt withdraws the program, so that no more of its frames leave.
 * - save makes storage match the state.
 * - tell reports how a stop went.
 * - retry keeps trying to reach the device for as long as its stop is owed.
 * @typedef {"halt" | "sendStop" | "save" | "play" | "tell" | "retry" | "watchLink"} Effect
 */

/**
 * Why a start or a write was not admitted. It is empty for one that was.
 * @typedef {"" | "overtaken" | "superseded" | "stopPending" | "runningElsewhere" | "reserved" | "notLinked"
 *   | "stopUnknown"} Refusal
 */

/** @type {Readonly<State>} */
export const initial = Object.freeze({
  phase: "idle",
  guarded: false,
  blind: false,
  linked: false,
  revision: 0,
  saved: 0,
  run: 0,
  runTicket: 0,
  newest: 0,
  oldest: 0,
});

/**
 * Says why next would not admit a start or a write.
 * @param {State} s
 * @param {Event} event
 * @returns {Refusal}
 */
export function refuses(s, event) {
  const e = { ...blankEvent, ...event };
  if (e.ticket < s.oldest) return "overtaken";
  if (s.phase === "elsewhere") return "runningElsewhere";
  if (s.phase === "stopping" || s.phase === "owed") return "stopPending";
  if (!s.linked) return "notLinked";
  if (s.phase === "running" && e.kind === "start" && e.ticket < s.runTicket) return "superseded";
  if (s.phase === "running" && e.kind === "write" && e.guarded && s.guarded) return "reserved";
  // A harmless program's stop would be mistaken for the unknown one.
  if (s.blind && e.kind === "start" && !e.guarded) return "stopUnknown";
  return "";
}

/**
 * The final check on each frame of a request that was admitted.
 * @param {State} s
 * @param {number} ticket
 * @param {number} needs The revision that its admission made, or 0 if it made none.
 */
export function permits(s, ticket, needs) {
  return refuses(s, { ticket }) === "" && needs <= s.saved;
}

/**
 * The state machine. An event that does not apply, such as the end of a program that has been replaced,
 * changes nothing.
 * @param {State} s
 * @param {Event} event
 * @returns {{state: State, effects: Effect[]}}
 */
export function next(s, event) {
  const e = { ...blankEvent, ...event };
  /** @type {Transition} */
  const t = { ...s, effects: [] };
  switch (e.kind) {
    case "start":
    case "write":
      admit(t, e);
      break;
    case "end":
      end(t, e);
      break;
    case "stop":
      stop(t, e);
      break;
    case "stopDelivered":
    case "stopFailed":
      stopAnswered(t, e);
      break;
    case "saved":
    case "saveFailed":
      saveAnswered(t, e);
      break;
    case "found":
      found(t, e);
      break;
    case "linkUp":
      t.linked = true;
      if (t.phase === "owed" && !t.blind) sendStop(t);
      break;
    case "linkLost":
    case "linkClosed":
      linkEnded(t, e);
      break;
    case "linkHeld":
      if (t.phase === "unacknowledged" && t.revision === e.revision) clear(t);
      break;
    case "confirmedOff":
      if (t.phase === "owed" || t.phase === "untimed" || t.phase === "unacknowledged") {
        withdraw(t);
        clear(t);
      }
      break;
  }
  const { effects, ...state } = t;
  return { state, effects };
}

/**
 * @typedef {State & {effects: Effect[]}} Transition A state while next changes it.
 * @typedef {(t: Transition, e: FullEvent) => void} Handler
 */

/** @type {Handler} */
function admit(t, e) {
  if (refuses(t, e) !== "") return;
  t.newest = Math.max(t.newest, e.ticket);
  if (e.kind === "write" && !e.guarded) return;
  // The new record must still cover whatever was left on.
  t.guarded = e.guarded || (t.guarded && t.phase !== "unacknowledged");
  if (e.kind === "start" && t.phase === "running") t.effects.push("halt");
  save(t);
  if (e.kind === "start") {
    t.phase = "running";
    t.blind = false;
    t.run = t.revision;
    t.runTicket = e.ticket;
  } else if (t.phase !== "running") {
    t.blind = e.blind && (t.blind || t.phase !== "untimed");
    t.phase = "untimed";
  }
}

/** @type {Handler} */
function end(t, e) {
  if (t.phase !== "running" || t.run !== e.revision) return;
  t.oldest = Math.max(t.oldest, e.ticket);
  if (e.leaveAsSet && !t.guarded) {
    t.effects.push("halt");
    clear(t);
    t.effects.push("tell");
  } else {
    beginStop(t);
  }
}

/** @type {Handler} */
function stop(t, e) {
  t.oldest = Math.max(t.oldest, e.ticket);
  if (t.phase === "stopping") return;
  if (e.hasFrames) {
    t.blind = false;
    t.guarded ||= e.guarded;
    beginStop(t);
  } else if (t.phase === "running" || t.phase === "untimed" || t.phase === "owed") {
    beginStop(t);
  }
}

/** @type {Handler} */
function stopAnswered(t, e) {
  const unacknowledged = t.guarded && !e.acknowledged;
  if (t.phase !== "stopping") return;
  if (e.kind === "stopFailed" || (unacknowledged && !t.linked)) {
    owe(t);
  } else if (unacknowledged) {
    t.phase = "unacknowledged";
    save(t);
    t.effects.push("tell", "watchLink");
  } else {
    clear(t);
    t.effects.push("tell");
  }
}

/** @type {Handler} */
function saveAnswered(t, e) {
  if (e.kind === "saveFailed") {
    if (t.phase === "running" || t.phase === "untimed") beginStop(t);
    return;
  }
  if (t.phase === "running" && t.saved < t.run && t.run <= e.revision) t.effects.push("play");
  t.saved = Math.max(t.saved, e.revision);
}

/** @type {Handler} */
function found(t, e) {
  if (e.revision !== t.revision || t.phase === "running" || t.phase === "stopping") return; // the record is out of date
  // A record that is merely gone proves nothing. It is written again, and what it covered is stopped.
  if (t.phase === "untimed" && e.phase === "idle" && !e.settled) {
    beginStop(t);
    if (t.blind) save(t); // there is no stop to send, so beginStop has saved nothing
    return;
  }
  if (t.phase === "owed" && !e.settled && !t.blind) {
    if (e.phase === "idle") save(t);
    return;
  }
  if (t.phase === "unacknowledged" && e.phase === "idle") return;
  if (t.phase !== e.phase) withdraw(t); // another process has stopped the device, or taken it
  t.phase = e.phase;
  t.guarded = e.guarded;
  t.blind = (e.phase === "owed" || e.phase === "untimed") && !e.hasFrames;
  if (t.phase !== "owed" || t.blind) return;
  if (t.linked) sendStop(t);
  else t.effects.push("retry");
}

/** @type {Handler} */
function linkEnded(t, e) {
  t.linked = false;
  if (t.phase === "unacknowledged" && e.kind === "linkClosed") clear(t);
  else if (t.phase === "unacknowledged" || t.phase === "running") beginStop(t);
}

/**
 * Sends the stop if it can, and otherwise owes it.
 * @param {Transition} t
 */
function beginStop(t) {
  const from = t.phase;
  withdraw(t);
  if (t.blind) return; // nothing can be sent until a stop brings frames, or the owner confirms it off
  if (!t.linked) {
    owe(t);
    return;
  }
  sendStop(t);
  if (from === "untimed") save(t); // so that the stop is owed if this process dies now
}

/**
 * Cancels every request that has been admitted.
 * @param {Transition} t
 */
function withdraw(t) {
  t.oldest = Math.max(t.oldest, t.newest + 1);
  if (t.phase === "running") t.effects.push("halt");
}

/** @param {Transition} t */
function sendStop(t) {
  t.phase = "stopping";
  t.effects.push("sendStop");
}

/** @param {Transition} t */
function owe(t) {
  t.phase = "owed";
  save(t);
  t.effects.push("tell", "retry");
}

/** @param {Transition} t */
function clear(t) {
  t.phase = "idle";
  t.guarded = false;
  t.blind = false;
  save(t);
}

/** @param {Transition} t */
function save(t) {
  t.revision++;
  t.effects.push("save");
}
