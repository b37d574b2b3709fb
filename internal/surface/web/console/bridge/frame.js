// Checks a frame, and fills in its counter and checksum. It follows internal/format/program/frame.go.
import { Failure, fromHex } from "./protocol.js";

const maxFrame = 512;
const maxReplyWaitMs = 8000;
/** It bounds a message that is put together from fragments. */
export const maxMessage = 4096;

/**
 * Returns the bytes of a number. Any higher bits are dropped, as when a counter wraps.
 * @param {number} number
 * @param {Relay.Layout} [layout]
 */
export function encode(number, layout) {
  const bytes = Array.from({ length: sizeOf(layout) }, (_, i) => (number >>> (8 * i)) & 0xff);
  return layout?.bigEndian ? bytes.reverse() : bytes;
}

/** @param {Relay.Layout} [layout] */
export const sizeOf = (layout) => layout?.size || 1;

/** @type {(number: number, width: number) => number} It reverses the order of the lowest bits. */
const mirror = (number, width) => parseInt([...number.toString(2).padStart(width, "0")].reverse().join(""), 2);

/** @type {(bytes: Uint8Array, parameters: Relay.CRC) => number} */
function crcOf(bytes, { width, poly, init = 0, reflected, xorOut = 0 }) {
  // The register is kept in the top bits, so that every width shifts out of bit 31.
  const unused = 32 - width;
  let register = init << unused;
  for (const byte of bytes) {
    register ^= (reflected ? mirror(byte, 8) : byte) << 24;
    for (let bit = 0; bit < 8; bit++) register = (register << 1) ^ (register >>> 31 ? poly << unused : 0);
  }
  return (reflected ? mirror(register >>> unused, width) : register >>> unused) ^ xorOut;
}

/** @type {Map<string, (bytes: Uint8Array, parameters: Relay.CRC) => number>} The kinds of checksum. */
const checksums = new Map([
  ["sum", (bytes) => bytes.reduce((a, b) => a + b, 0)],
  ["negated_sum", (bytes) => bytes.reduce((a, b) => a - b, 0)],
  ["xor", (bytes) => bytes.reduce((a, b) => a ^ b, 0)],
  ["crc", crcOf],
]);

/**
 * Returns a frame as it is sent. It must have passed checkFrames.
 * @param {Relay.Frame} frame
 * @param {number} count
 */
export function bytesOf({ hex, counterAt, counter, checksum }, count) {
  const bytes = fromHex(hex);
  if (counterAt !== undefined) bytes.set(encode(count, counter), counterAt);
  if (checksum) {
    const { kind, from, to, at, crc } = checksum;
    bytes.set(encode(Number(checksums.get(kind)?.(bytes.subarray(from, to), crc)), checksum), at);
  }
  return bytes;
}

/** @type {(number: number, lowest: number, highest: number) => boolean} */
const inRange = (number, lowest, highest) => Number.isInteger(number) && number >= lowest && number <= highest;

/** @type {(layout: Relay.Layout | undefined, at: number, room: number) => boolean} */
const fits = (layout, at, room) => inRange(layout?.size ?? 0, 0, 4) && inRange(at, 0, room - sizeOf(layout));

/** @param {Relay.Checksum} checksum */
function isKnown({ kind, crc }) {
  if (kind !== "crc") return checksums.has(kind);
  const { width, poly, init = 0, xorOut = 0 } = crc ?? {};
  return [8, 16, 24, 32].includes(width) && poly > 0 && [poly, init, xorOut].every((n) => inRange(n, 0, 2 ** width - 1));
}

/** @param {Relay.Reply} reply */
function isValidReply({ starts = "", ends = "", prefix = "", length, sequenceAt = 0, status, withinMs }) {
  [starts, ends, prefix].forEach(fromHex);
  const offsets = [sequenceAt, status?.at ?? 0, length?.plus ?? 0];
  return withinMs > 0 && withinMs <= maxReplyWaitMs && offsets.every((at) => inRange(at, 0, maxMessage - 1)) &&
    Array.isArray(status?.accepted ?? []) && (!length || fits(length, length.at, maxMessage));
}

/**
 * Throws unless every frame can be sent, so that a command is refused before any of it has been.
 * @param {Relay.Frame[]} frames
 */
export function checkFrames(frames) {
  for (const { hex, counterAt, counter, checksum, reply } of frames) {
    const size = fromHex(hex).length;
    if (checksum && !isKnown(checksum)) {
      throw new Failure(`this bridge does not know the checksum ${checksum.kind}`, "protocol_error");
    }
    const isValid = size <= maxFrame &&
      (counterAt === undefined || fits(counter, counterAt, size)) &&
      (!checksum || fits(checksum, checksum.at, size)) &&
      (!checksum || (inRange(checksum.to, 1, size) && inRange(checksum.from, 0, checksum.to - 1))) &&
      (!reply || (isValidReply(reply) && fits(counter, 0, size)));
    if (!isValid) throw new Failure("a frame is too long, or has an offset outside it", "protocol_error");
  }
}

/** @param {Relay.Program} program It returns every frame that the program may send on its own link. */
export const framesOf = ({ prelude, steps, stop }) =>
  [...(prelude ?? []), ...steps.flatMap(({ frames }) => frames ?? []), ...(stop ?? [])];
