// The page's real bridge in Node and in fake time, between a scripted server and a scripted peripheral.
import { fakeClock } from "./clock.js";

const define = (name, value) => Object.defineProperty(globalThis, name, { value, configurable: true, writable: true });

define("Worker", class extends EventTarget {});
define("location", { origin: "http://console.test", hash: "" });
define("document", { getElementsByName: () => [], forms: [] });
define("addEventListener", () => {});
define("localStorage", undefined);
define("navigator", { userAgent: "Mozilla/5.0 (Windows NT 10.0; Win64; x64)", platform: "Win32", maxTouchPoints: 0 });
const { clock } = await import("../../internal/surface/web/console/bridge/clock.js");
const { Bridge } = await import("../../internal/surface/web/console/bridge/bridge.js");

const service = "0000ffe0-0000-1000-8000-00805f9b34fb";
const characteristic = "0000ffe1-0000-1000-8000-00805f9b34fb";

/** A frame for the peripheral's one characteristic. */
export const frame = (hex, more = {}) => ({ service, characteristic, hex, response: true, ...more });

/** A localStorage that can be made full. As in a browser, its own keys are those of its items. */
export class Storage {
  #full = false;

  constructor(items = {}) {
    Object.assign(this, items);
  }

  fill() {
    this.#full = true;
  }

  getItem(key) {
    return Object.hasOwn(this, key) ? this[key] : null;
  }

  setItem(key, value) {
    if (this.#full) throw new DOMException("The quota has been exceeded.", "QuotaExceededError");
    this[key] = value;
  }

  removeItem(key) {
    delete this[key];
  }
}

/** A BluetoothDevice behind a stack that refuses a write while another is under way. */
export class Peripheral extends EventTarget {
  name = "ST462A";
  /** The hex of every write that the stack took. */
  received = [];
  /** How long each write takes from now on. Infinity hangs it. */
  writeMs = 10;
  inRange = true;
  properties = { write: true };
  /** The hex that it notifies, if it is subscribed to, 20 ms after each write of a key. */
  answers = {};
  isSubscribed = false;
  #busyUntil = 0;
  #only;

  constructor(id = "motor") {
    super();
    this.id = id;
    const write = (bytes) => this.#write(bytes);
    const only = Object.assign(new EventTarget(), {
      uuid: characteristic,
      service: { uuid: service },
      properties: this.properties,
      writeValue: write,
      readValue: async () => this.#show("ee"),
      startNotifications: async () => (this.isSubscribed = true),
      stopNotifications: async () => (this.isSubscribed = false),
    });
    this.#only = only;
    this.gatt = {
      connected: false,
      connect: async () => {
        if (!this.inRange) throw new Error("Connection attempt failed.");
        this.#busyUntil = 0;
        return Object.assign(this.gatt, { connected: true });
      },
      disconnect: () => {
        this.gatt.connected = false;
        this.isSubscribed = false;
        this.dispatchEvent(new Event("gattserverdisconnected"));
      },
      getPrimaryServices: async () => [{ uuid: service, getCharacteristics: async () => [only] }],
    };
  }

  /** As in a browser, a read fires the same event as a notification. */
  #show(hex) {
    this.#only.value = new DataView(Uint8Array.from(Buffer.from(hex, "hex")).buffer);
    this.#only.dispatchEvent(new Event("characteristicvaluechanged"));
    return this.#only.value;
  }

  async #write(bytes) {
    if (clock.now() < this.#busyUntil) throw new DOMException("GATT operation already in progress.", "NetworkError");
    this.#busyUntil = clock.now() + this.writeMs;
    this.received.push(Buffer.from(bytes).toString("hex"));
    const answer = this.answers[this.received.at(-1)];
    if (answer) clock.after(20, () => this.isSubscribed && this.#show(answer));
    await new Promise((done) => clock.after(this.writeMs, done));
  }
}

/**
 * Loads the page. Whatever page there was before gets no further turn, as after a reload.
 * @param {{storage?: Storage, device?: Peripheral | null}} [options] The browser remembers the device, if there is one.
 */
export async function openPage({ storage = new Storage(), device = new Peripheral() } = {}) {
  const time = fakeClock(1);
  const window = new EventTarget();
  const document = Object.assign(new EventTarget(), { hidden: false });
  const server = { reachable: true, status: { owner_stopped: false, running: [] }, calls: [], messages: [] };
  let socket;
  let programs = [];
  const tell = (message) => socket.onmessage({ data: JSON.stringify(message) });

  Object.assign(clock, time);
  define("addEventListener", window.addEventListener.bind(window));
  define("document", document);
  define("localStorage", storage);
  navigator.bluetooth = { getDevices: async () => (device ? [device] : []) };
  define("fetch", async (url, { method, body }) => {
    if (!server.reachable) throw new TypeError("Failed to fetch");
    server.calls.push([method, url, body].join(" ").trim());
    if (url === "/api/stop") server.status.owner_stopped = true;
    if (url === "/api/arm") server.status.owner_stopped = false;
    return { ok: true, status: 200, json: async () => ({ ...server.status }) };
  });
  define("WebSocket", class {
    static OPEN = 1;
    readyState = 1;

    constructor() {
      socket = this;
      time.after(0, () => this.onopen());
    }

    send(text) {
      if (!server.reachable) return;
      const message = JSON.parse(text);
      server.messages.push(message);
      if (message.type === "renew") time.after(1, () => tell({ type: "lease", at: message.at, programs }));
      if (message.type === "hello" || message.type === "ping") time.after(1, () => tell({ type: "pong" }));
    }

    close() {}
  });

  const bridge = new Bridge();
  await time.pass(100);
  let commands = 0;

  /** Sends a command and lets ms pass. It returns the result, if that has come by then. */
  async function ask(command, ms = 100) {
    const correlationId = String(++commands);
    tell({ deviceId: device.id, correlationId, expiresAt: time.now() + 3000, ...command });
    await time.pass(ms);
    return server.messages.find((message) => message.correlationId === correlationId);
  }

  return {
    bridge,
    device,
    storage,
    server,
    ask,
    pass: time.pass,
    get output() {
      return bridge.devices.get(device.id).output;
    },
    tell: (message) => tell({ deviceId: device.id, ...message }),
    fire: (name) => (name === "freeze" ? document : window).dispatchEvent(new Event(name, { cancelable: true })),
    run(program, ms) {
      programs = [`program ${commands}`];
      return ask({ type: "run", programId: programs[0], program }, ms);
    },
    /** Makes a raw write, as the server does to a device that moves. */
    async writeRaw(hex, stop) {
      const { table } = await ask({ type: "connect" });
      tell({ type: "entrust", deviceId: device.id, frames: stop });
      return ask({ type: "write", ref: table.services[0].characteristics[0].ref, hex, response: true });
    },
  };
}
