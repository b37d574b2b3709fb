// How the messages of docs/relay-protocol.md encode bytes and UUIDs.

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
export function fromHex(hex) {
  const isHex = typeof hex === "string" && /^([\da-f]{2})*$/i.test(hex);
  if (!isHex) throw new Failure("the bytes are not hex", "protocol_error");
  return Uint8Array.from(hex.match(/../g) ?? [], (pair) => parseInt(pair, 16));
}

/** @type {Map<string, (bytes: Uint8Array) => number>} The kinds of checksum. */
const checksums = new Map([
  ["sum", (bytes) => bytes.reduce((a, b) => a + b, 0)],
  ["negated_sum", (bytes) => bytes.reduce((a, b) => a - b, 0)],
  ["xor", (bytes) => bytes.reduce((a, b) => a ^ b, 0)],
]);

/**
 * Returns a frame as it is sent, and throws if any of its bytes cannot be worked out.
 * @param {Relay.Frame} frame
 * @param {number} counter
 */
export function bytesOf({ hex, counterAt, checksum }, counter) {
  const bytes = fromHex(hex);
  /** @type {(offset: number, highest: number) => void} */
  const requireOffset = (offset, highest) => {
    if (Number.isInteger(offset) && offset >= 0 && offset <= highest) return;
    throw new Failure("a frame's counter or checksum lies outside it", "protocol_error");
  };
  if (counterAt !== undefined) {
    requireOffset(counterAt, bytes.length - 1);
    bytes[counterAt] = counter;
  }
  if (checksum) {
    const combine = checksums.get(checksum.kind);
    if (!combine) throw new Failure(`this bridge does not know the checksum ${checksum.kind}`, "protocol_error");
    requireOffset(checksum.to, bytes.length);
    requireOffset(checksum.from, checksum.to);
    requireOffset(checksum.at, bytes.length - 1);
    bytes[checksum.at] = combine(bytes.subarray(checksum.from, checksum.to));
  }
  return bytes;
}

/**
 * Throws unless every frame can be sent, so that a command is refused before any of it has been.
 * @param {Relay.Frame[]} frames
 */
export function checkFrames(frames) {
  for (const frame of frames) bytesOf(frame, 0);
}

/** @param {Relay.Program} program */
export function checkProgram({ prelude, steps, stop, coldStop }) {
  for (const frames of [prelude, ...steps.map((step) => step.frames), stop, coldStop]) checkFrames(frames ?? []);
}

/** @param {DataView} view */
export const toHex = (view) => Array.from(new Uint8Array(view.buffer, view.byteOffset, view.byteLength),
  (byte) => byte.toString(16).padStart(2, "0")).join("");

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
