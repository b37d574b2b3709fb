// The page's journal: a record in localStorage of each device that may be on, which outlasts the page.
import { storagePrefix } from "../account.js";
import { checkFrames } from "./frame.js";

const prefix = `${storagePrefix}owed stop: `;

/** Lists the devices that have a record. */
export function recordedIDs() {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
  } catch {
    return []; // each device then finds its own record unreadable
  }
}

/**
 * @param {string} id
 * @returns {{record?: StopRecord, unreadable?: true}} It has neither if there is no record.
 */
export function readRecord(id) {
  try {
    const text = localStorage.getItem(prefix + id);
    if (text === null) return {};
    const record = JSON.parse(text);
    checkFrames(record.frames);
    const isWhole = typeof record.name === "string" && (record.frames.length > 0 || record.benign === true);
    return isWhole ? { record } : { unreadable: true };
  } catch {
    return { unreadable: true };
  }
}

/**
 * @param {string} id
 * @param {StopRecord | undefined} record With none, the device's record is removed.
 * @returns {boolean} Whether storage took the change.
 */
export function writeRecord(id, record) {
  try {
    if (record) localStorage.setItem(prefix + id, JSON.stringify(record));
    else localStorage.removeItem(prefix + id);
    return true;
  } catch {
    return false;
  }
}

/** Lists the records of the devices that no tab holds. A tab has a lock named after each of its devices. */
export async function unheldIDs() {
  const locks = await navigator.locks?.query().catch(() => undefined);
  return recordedIDs().filter((id) => !locks?.held?.some(({ name }) => name === id));
}

/**
 * Finds a record that an earlier page may have left for this device. After a reload a browser may give a device a new
 * id, so the record is matched by name and characteristics. It stays where it is, since it may be another unit's.
 * @param {{name: string}} device
 * @param {(frame: Relay.Frame) => unknown} takes Whether the device has the frame's characteristic.
 */
export async function findLikelyRecord({ name }, takes) {
  const records = (await unheldIDs()).map((id) => readRecord(id).record);
  return records.find((record) => record?.name === name && !record.benign && record.frames.every(takes));
}

/**
 * Moves a record to the id that the owner says its device has now. Its stop is then owed there.
 * @param {string} from
 * @param {string} to
 */
export function moveRecord(from, to) {
  const { record } = readRecord(from);
  // A record that the new id already has leads to a stop too.
  const isCovered = record && (readRecord(to).record || writeRecord(to, { ...record, phase: undefined }));
  if (isCovered) writeRecord(from, undefined);
}
