// What the server's radio and its gateways have heard.
import { api } from "./api.js";
import { textOf } from "./controls.js";
import { redraw } from "./model.js";

export const nearby = {
  /** @type {Map<string, Heard>} Each device's latest advertisement, in the order in which they were first heard. */
  heard: new Map(),
  scans: 0,
  problem: "",
};

/** @param {string} id */
export const heardOf = (id) => nearby.heard.get(id.toUpperCase());

/** @param {number} seconds */
export async function scan(seconds) {
  const began = Date.now();
  nearby.scans++;
  redraw();
  try {
    const { devices } = await api("POST", "scan", { timeout: seconds });
    // A device was heard at some time during the scan. Taking its start never makes a value look newer than it is.
    for (const device of devices) nearby.heard.set(device.identifier.toUpperCase(), { ...device, at: began });
    nearby.problem = "";
  } catch (error) {
    nearby.problem = textOf(error);
  }
  nearby.scans--;
  redraw();
}
