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

/** @param {ArrayBufferView} view */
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
