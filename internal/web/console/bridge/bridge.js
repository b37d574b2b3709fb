import { api } from "../api.js";
import { clock } from "./clock.js";
import { Device } from "./device.js";
import { Latch } from "./latch.js";
import { Failure, leaseMs, messageOf } from "./protocol.js";
import { Socket } from "./socket.js";
import { isPhone } from "./support.js";

/** @import { Command, Ending, Send } from "./protocol.js" */

const features = ["discovery", "batches", "programs", "lease", "events"];
const renewEveryMs = 1000;
const changesDevice = ["write", "frames", "run"];

/** This tab as a radio. It fires "change" when its own state changes, and "stale" when the server's has. */
export class Bridge extends EventTarget {
  /** @type {Map<string, Device>} */
  devices = new Map();
  socket = new Socket({ opened: () => this.#opened(), lost: () => this.#lost(), received: (command, reply) => this.#received(command, reply) });
  latch = new Latch(() => this.#endAll("stop"), () => this.#changed());
  #announced = "";
  /** @type {number | undefined} When the oldest unanswered renewal was sent. */
  #askedAt;
  #renewing = false;
  /** @type {Promise<WakeLockSentinel | undefined> | undefined} */
  #wakeLock;
  /** @type {Map<string, (value?: unknown) => void>} */
  #unlocks = new Map();

  constructor() {
    super();
    document.addEventListener("freeze", () => this.#endAll("hidden"));
    document.addEventListener("visibilitychange", () => {
      if (document.hidden && isPhone) this.#endAll("hidden");
      this.#wakeLock = undefined; // hiding the page releases it
      this.#changed();
    });
    addEventListener("pagehide", () => this.devices.forEach(({ output }) => output.stopAtOnce()));
    addEventListener("beforeunload", (event) => [...this.devices.values()].some(({ output }) => output.owed) && event.preventDefault());
    void this.socket.dial();
    this.#restore().catch(() => {}); // the owner can still choose them again
  }

  /**
   * Shows the browser's chooser. Only the services named here can ever be seen.
   * @param {string[]} services
   */
  async choose(services) {
    const handle = await navigator.bluetooth.requestDevice({ acceptAllDevices: true, optionalServices: services });
    await this.letGo(handle.id); // choosing it again may have revealed more of it
    this.#hold(handle);
  }

  /** Takes back what the browser remembers, unless another tab has it. */
  async #restore() {
    const { held = [] } = (await navigator.locks?.query()) ?? {};
    for (const handle of (await navigator.bluetooth?.getDevices?.()) ?? []) {
      if (!held.some(({ name }) => name === handle.id) && !this.devices.has(handle.id)) this.#hold(handle);
    }
  }

  /** @param {BluetoothDevice} handle */
  #hold(handle) {
    const device = new Device(handle, this.socket.send, () => this.#changed());
    this.devices.set(device.id, device);
    const until = new Promise((unlock) => this.#unlocks.set(device.id, unlock));
    navigator.locks?.request(device.id, { mode: "shared" }, () => until).catch(() => {}); // it only tells other tabs
    void device.connect();
    this.#changed();
  }

  /**
   * @param {string} id
   * @param {boolean} [forget] Whether the browser should forget its permission too.
   */
  async letGo(id, forget = false) {
    const device = this.devices.get(id);
    if (!device) return;
    await device.letGo();
    this.devices.delete(id);
    this.#unlocks.get(id)?.();
    this.#changed();
    if (forget) await device.handle.forget?.();
  }

  /** @param {Ending} why */
  #endAll(why) {
    for (const { output } of this.devices.values()) output.end(why);
  }

  #opened() {
    this.#announced = "";
    this.#changed();
    void this.latch.deliver();
  }

  #lost() {
    this.#askedAt = undefined;
    for (const device of this.devices.values()) device.serverLost();
    this.#changed();
  }

  #changed() {
    // The latch calls this before the fields below it exist.
    queueMicrotask(() => {
      this.#announce();
      this.#keepAwake();
      if (!this.#renewing) this.#renew();
      this.dispatchEvent(new Event("change"));
    });
  }

  #announce() {
    const known = [...this.devices.values()].filter(({ services }) => services);
    const list = JSON.stringify(known.map(({ id, services }) => [id, services]));
    const devices = known.map(({ id, name, services, link }) => ({ id, name, services: services?.slice(0, 64), connected: link !== undefined }));
    if (list !== this.#announced && this.socket.send({ type: "hello", at: clock.now(), features, devices })) this.#announced = list;
  }

  #keepAwake() {
    if (this.devices.size > 0 && !document.hidden) {
      this.#wakeLock ??= navigator.wakeLock?.request("screen").catch(() => undefined); // a low battery refuses it
    } else {
      void this.#wakeLock?.then((lock) => lock?.release());
      this.#wakeLock = undefined;
    }
  }

  #renew() {
    this.#renewing = [...this.devices.values()].some(({ output }) => output.busy);
    if (this.#askedAt !== undefined && clock.now() - this.#askedAt > leaseMs) this.socket.hangUp();
    if (this.#renewing && this.socket.send({ type: "renew", at: clock.now() })) this.#askedAt ??= clock.now();
    if ((this.#renewing ||= this.#askedAt !== undefined)) clock.after(renewEveryMs, () => this.#renew());
  }

  /**
   * @param {Command} command
   * @param {Send} reply
   */
  #received(command, reply) {
    switch (command.type) {
      case "lease":
        this.#askedAt = undefined;
        return this.devices.forEach(({ output }) => output.renew(command.at, command.programs ?? []));
      case "welcome":
        for (const { id, registeredAs } of command.devices ?? []) {
          const device = this.devices.get(id);
          if (device) device.registeredAs = registeredAs;
        }
        return void this.dispatchEvent(new Event("stale"));
      case "entrust":
        return this.devices.get(command.deviceId)?.output.entrust(command.frames ?? []);
      case "changed":
        return void this.dispatchEvent(new Event("stale"));
      case "revoked":
      case "released":
        return void this.letGo(command.deviceId, command.type === "revoked");
      default:
        if (command.correlationId) void this.#answer(command, reply);
    }
  }

  /**
   * @param {Command} command
   * @param {Send} reply
   */
  async #answer(command, reply) {
    const device = this.devices.get(command.deviceId);
    let result;
    try {
      if (!device) throw new Failure("this tab does not hold the device", "device_unavailable", "link");
      const stops = device.output.stops;
      // The owner may have armed again somewhere else.
      if (changesDevice.includes(command.type) && this.latch.on) await this.latch.follow(() => api("GET", "status"));
      result = { ok: true, ...(await device.obey(command, () => this.#permit(command, device.output.stops !== stops))) };
    } catch (error) {
      result = { ok: false, error: messageOf(error), ...(error instanceof Failure && { reason: error.reason, cause: error.cause }) };
    }
    device?.link?.batches.flush(); // a reply that came before the acknowledgement stays before it
    reply({ type: "result", correlationId: command.correlationId, ...result });
  }

  /**
   * @param {Command} command
   * @param {boolean} overtaken
   */
  #permit({ type, expiresAt = Infinity }, overtaken) {
    if (clock.now() > expiresAt) throw new Failure("it arrived too late, and was not sent", "cancelled");
    if (!changesDevice.includes(type)) return;
    if (this.latch.on) throw new Failure("the owner has pressed Stop", "guard_denied", "stopped");
    if (overtaken) throw new Failure("a stop came after it, so it was not sent", "cancelled");
    if (type === "run" && isPhone && document.hidden) throw new Failure("the page is hidden on a phone, which would suspend it", "guard_denied");
  }
}
