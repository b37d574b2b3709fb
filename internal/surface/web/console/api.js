import { key } from "../assets/key.js";
import { accountID } from "./account.js";

/** Fires "refused", with the detail "signed out" or "other account", when the server does not take this tab's calls. */
export const account = new EventTarget();

/** @type {Promise<Rest.Session> | undefined} */
let asked;

/** @returns {Promise<Rest.Session>} */
export function session() {
  asked ??= request("GET", "session", key()).catch((error) => {
    asked = undefined;
    throw error;
  });
  return asked;
}

/**
 * Calls the REST API, and throws an error that is fit to show. It returns the JSON, or a Blob for a file.
 * @type {(method: string, path: string, body?: object, timeoutMs?: number) => Promise<any>}
 */
export async function api(method, path, body, timeoutMs) {
  return request(method, path, (await session()).csrf_token ?? key(), body, timeoutMs);
}

/** @type {(method: string, path: string, token: string, body?: object, timeoutMs?: number) => Promise<any>} */
async function request(method, path, token, body, timeoutMs = 40_000) {
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), timeoutMs);
  const headers = { "X-CSRF-Token": token, "X-Gattkeeper-Account": accountID, "Content-Type": "application/json" };
  let response, answer;
  try {
    // keepalive lets a stop outlive a page that is closing.
    response = await fetch(`/api/${path}`, {
      method, headers, body: body && JSON.stringify(body), signal: controller.signal, keepalive: path === "stop",
    });
    answer = await (response.ok && path.startsWith("audit.csv") ? response.blob() : response.json());
  } catch (cause) {
    throw new Error("The server did not answer. Check your network, and that Gattkeeper is running.", { cause });
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return answer;
  const { message, hint = "", reason, details } = answer;
  const isOtherAccount = details?.problem === "other_account";
  // Signing in from another tab replaces the session, and its CSRF token.
  if (isOtherAccount || response.status === 401 || response.status === 403) asked = undefined;
  if (isOtherAccount || response.status === 401) {
    account.dispatchEvent(new CustomEvent("refused", { detail: isOtherAccount ? "other account" : "signed out" }));
  }
  const text = `${message[0].toUpperCase()}${message.slice(1)}. ${hint}`.trim();
  throw new Error(text, { cause: details?.problem ?? reason });
}

/** @param {{id: string}} device */
export const pathOf = ({ id }) => `devices/ble/${encodeURIComponent(id)}`;
