// The shapes of docs/relay-protocol.md, and the spelling of bytes and UUIDs.

/**
 * @typedef {object} Frame
 * @property {string} service
 * @property {string} characteristic
 * @property {string} hex
 * @property {boolean} [response]
 * @property {number} [counterAt]
 * @property {{kind: "sum" | "negated_sum" | "xor", from: number, to: number, at: number}} [checksum]
 *
 * @typedef {object} Program
 * @property {Frame[]} [prelude]
 * @property {number} [preludeGapMs]
 * @property {{frames: Frame[], holdMs?: number}[]} steps
 * @property {boolean} [loop]
 * @property {number} [keepaliveMs]
 * @property {number} [gapMs]
 * @property {number} [durationMs]
 * @property {number} deadlineMs
 * @property {Frame[]} stop
 * @property {Frame[]} [coldStop]
 * @property {boolean} [guarded]
 * @property {boolean} [staysAsSet]
 *
 * @typedef {object} Command A message from the server. Its type says which fields it has.
 * @property {string} type
 * @property {string} correlationId
 * @property {string} deviceId
 * @property {number} ref
 * @property {string} hex
 * @property {boolean} response
 * @property {"latest" | "all"} mode
 * @property {number} [expiresAt]
 * @property {Frame[]} [frames]
 * @property {number} [gapMs]
 * @property {string} programId
 * @property {Program} program
 * @property {number} at
 * @property {string[]} [programs]
 * @property {{id: string, registeredAs: string}[]} [devices]
 *
 * @typedef {(message: object) => boolean} Send It returns false if the message was not taken.
 * @typedef {"time" | "stop" | "lease" | "hidden" | "closed" | "failure"} Ending
 */

export const leaseMs = 3000;

/** An error with the fields that a result carries. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {string} reason
   * @param {"link" | "table" | "stopped"} [cause]
   */
  constructor(message, reason, cause) {
    super(message, { cause });
    this.reason = reason;
  }
}

export const linkLost = () => new Failure("the device is not connected", "device_unavailable", "link");

/**
 * Bluefy rejects with bare numbers.
 * @param {unknown} error
 */
export const messageOf = (error) => (error instanceof Error ? error.message : `error ${error}`);

/** @param {string} hex */
export const fromHex = (hex) => Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));

/** @param {DataView} view */
export const toHex = (view) => Array.from(new Uint8Array(view.buffer, view.byteOffset, view.byteLength), (byte) => byte.toString(16).padStart(2, "0")).join("");

/**
 * Reads a UUID as people type it, or as Bluefy reports it: short, or in upper case.
 * @param {string} text
 * @returns {string | undefined} The full, lower-case form.
 */
export function fullUUID(text) {
  const digits = text.trim().toLowerCase().replace(/^(0x|urn:uuid:)|[-{}]/g, "");
  if (/^([\da-f]{4}){1,2}$/.test(digits)) return `${digits.padStart(8, "0")}-0000-1000-8000-00805f9b34fb`;
  return /^[\da-f]{32}$/.test(digits) ? digits.replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-") : undefined;
}
