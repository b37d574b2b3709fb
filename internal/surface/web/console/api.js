import { key } from "../assets/key.js";

/**
 * The parts of schemas/openapi.json that the console reads.
 *
 * @typedef {{name: string, class: string, steps: number, reachable_steps: number, drivable: boolean}} OutputStatus
 * @typedef {{time: string, reason: string, confirmed: boolean, unacknowledged?: boolean}} StopReport
 * @typedef {{fields?: Record<string, {value?: unknown, unit?: string, missing?: string}>, error?: string}} Decoded
 *
 * @typedef {object} Registered
 * @property {string} id
 * @property {string} name
 * @property {string} access
 * @property {boolean} connected
 * @property {number} max_percent
 * @property {number} max_duration_seconds
 * @property {string[]} unlock
 * @property {string[]} [locks]
 * @property {OutputStatus[]} [outputs]
 * @property {string} [via]
 * @property {string} [profile]
 * @property {{profile: string, name: string, confirmed: boolean}} [assumed_model]
 * @property {StopReport} [last_stop]
 * @property {{access: string, unlock: string[], by?: string, reason?: string}} [request]
 *
 * @typedef {object} Running
 * @property {string} [device] A record that cannot be read may name none.
 * @property {string} name
 * @property {string} outputs
 * @property {string} actor
 * @property {string} reason
 * @property {boolean} stop_unconfirmed
 * @property {number} remaining_seconds
 * @property {boolean} [untimed] It took a raw write, and has had no stop since.
 * @property {boolean} [no_stop_known] Only the owner can turn it off.
 * @property {string} [problem] Why its record cannot be read.
 *
 * @typedef {{id: string, name: string, tenant: string, mcp_url: string, csrf_token?: string}} Session
 */

const timeoutMs = 40_000;

/** Fires "signedout" when the server no longer knows this browser. */
export const account = new EventTarget();

/** @type {Promise<Session> | undefined} */
let asked;

/** @returns {Promise<Session>} */
export function session() {
  asked ??= request("GET", "session", key()).catch((error) => {
    asked = undefined;
    throw error;
  });
  return asked;
}

/**
 * Calls the REST API, and throws an error that is fit to show.
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @returns {Promise<any>}
 */
export const api = async (method, path, body) => request(method, path, (await session()).csrf_token ?? key(), body);

/**
 * @param {string} method
 * @param {string} path
 * @param {string} token
 * @param {object} [body]
 */
async function request(method, path, token, body) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), timeoutMs);
  const headers = { "X-CSRF-Token": token, "Content-Type": "application/json" };
  let response, answer;
  try {
    // keepalive lets a stop outlive a page that is closing.
    response = await fetch(`/api/${path}`, {
      method, headers, body: body && JSON.stringify(body), signal: controller.signal, keepalive: path === "stop",
    });
    answer = await response.json();
  } catch (cause) {
    throw new Error("The server cannot be reached.", { cause });
  } finally {
    clearTimeout(timer);
  }
  if (response.status === 403) asked = undefined; // signing in from another tab replaces the CSRF token
  if (response.status === 401) account.dispatchEvent(new Event("signedout"));
  if (response.ok) return answer;
  const { message, hint = "", reason } = answer;
  throw new Error(`${message[0].toUpperCase()}${message.slice(1)}. ${hint}`.trim(), { cause: reason });
}

/** @param {{id: string}} device */
export const pathOf = ({ id }) => `devices/ble/${encodeURIComponent(id)}`;
