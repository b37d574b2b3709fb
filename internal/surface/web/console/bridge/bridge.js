import { note, storagePrefix } from "../account.js";
import { api } from "../api.js";
import { clock } from "./clock.js";
import { handOverStops } from "./closing.js";
import { Device } from "./device.js";
import { Latch } from "./latch.js";
import { nextTicket, Output } from "./output.js";
import { Failure, leaseMs, messageOf } from "./protocol.js";
import { moveRecord, readRecord, unheldIDs } from "./records.js";
import { Socket } from "./socket.js";
import { isPhone } from "./support.js";

const features = ["discovery", "batches", "programs", "lease", "events", "wide-fields", "crcs", "replies",
  "descriptor-writes"];
const renewEveryMs = 1000;
const changesDevice = ["write", "frames", "run"];

/** This tab as a bridge. It fires "change" when its own state changes, and "stale" when the server's does. */
export class Bridge extends EventTarget {
  /** @type {Map<string, Device>} */
  devices = new Map();
  /** @type {Output[]} The devices that have a record, and that no tab holds. */
  absent = [];
  socket = new Socket({
    opened: () => this.#opened(),
    lost: () => this.#lost(),
    received: (command, reply) => this.#received(command, reply),
  });
  latch = new Latch(() => this.#stopForOwner(), () => this.#changed(), this.socket.send);
  #announced = "";
  /** @type {number | undefined} When the oldest unanswered renewal was sent. */
  #askedAt;
  #renewing = false;
  /** Every ticket below it came over a socket that has been lost. */
  #oldestTicket = 0;
  /** @type {Promise<WakeLockSentinel | undefined> | undefined} */
  #wakeLock;
  /** @type {Map<string, (value?: unknown) => void>} */
  #unlocks = new Map();

  constructor() {
    super();
    document.addEventListener("freeze", () => this.#endAllForUnload("hidden"));
    document.addEventListener("visibilitychange", () => {
      if (document.hidden && isPhone) this.#endAll("hidden");
      this.#wakeLock = undefined; // hiding the page releases it
      this.#changed();
    });
    addEventListener("pagehide", () => this.#endAllForUnload("closed"));
    addEventListener("beforeunload", (event) => {
      if (this.#outputs().some(({ mayBeOn }) => mayBeOn)) event.preventDefault();
    });
    addEventListener("storage", () => this.#changed());
    void this.socket.dial();
    this.#restore().catch(() => {}); // the owner can still choose them again
    this.#changed();
  }

  /**
   * Shows the browser's chooser. Only the services named here can ever be seen.
   * @param {string[]} services
   */
  async choose(services) {
    const handle = await navigator.bluetooth.requestDevice({ acceptAllDevices: true, optionalServices: services });
    await this.release(handle.id); // choosing it again may have revealed more of it
    note(`account of ${handle.id}`, storagePrefix);
    const device = this.#hold(handle);
    device.chosen = true;
    return device;
  }

  /** Reconnects to this account's devices that the browser remembers, unless another tab holds them. */
  async #restore() {
    const { held = [] } = (await navigator.locks?.query()) ?? {};
    for (const handle of (await navigator.bluetooth?.getDevices?.()) ?? []) {
      const isOurs = (localStorage.getItem(`account of ${handle.id}`) ?? "") === storagePrefix;
      if (isOurs && !held.some(({ name }) => name === handle.id) && !this.devices.has(handle.id)) this.#hold(handle);
    }
  }

  /** @param {BluetoothDevice} handle */
  #hold(handle) {
    const device = new Device(handle, this.socket.send, () => this.#changed());
    this.devices.set(device.id, device);
    const until = new Promise((unlock) => this.#unlocks.set(device.id, unlock));
    navigator.locks?.request(device.id, { mode: "shared" }, () => until).catch(() => {}); // it only informs other tabs
    void device.connect();
    this.#changed();
    return device;
  }

  /**
   * Hands each record that was left under an earlier id to the device that the owner says it is.
   * @param {{id: string, earlier_ids?: string[]}[]} listed
   */
  adoptRecords(listed) {
    for (const { device: { id } } of this.absent) {
      const now = listed.find(({ earlier_ids: ids }) => ids?.some((each) => each.split("@")[0] === id.toUpperCase()));
      const device = now && [...this.devices.values()].find(({ registeredAs }) => registeredAs === now.id);
      if (!device) continue;
      moveRecord(id, device.id);
      if (device.link) device.output.linkUp();
      this.#changed();
    }
  }

  /**
   * @param {string} id
   * @param {boolean} [forget] Whether the browser should forget its permission too.
   */
  async release(id, forget = false) {
    const device = this.devices.get(id);
    if (!device) return;
    await device.release();
    this.devices.delete(id);
    this.#unlocks.get(id)?.();
    this.#changed();
    if (forget) await device.handle.forget?.();
  }

  #outputs() {
    return [...this.devices.values()].map(({ output }) => output);
  }

  /** @param {Relay.Ending} why */
  #endAll(why) {
    for (const output of this.#outputs()) output.end(why);
  }

  /**
   * Ends everything when the page is closed or frozen, and may never run again.
   * @param {Relay.Ending} why
   */
  #endAllForUnload(why) {
    this.#endAll(why);
    handOverStops(this.#outputs());
  }

  #stopForOwner() {
    for (const output of this.#outputs()) output.stopForOwner();
    void this.#findAbsent(true);
  }

  /**
   * Rebuilds absent from storage, since any tab may have changed a record or taken a device over.
   * @param {boolean} [pressed] Whether the owner has just pressed Stop.
   */
  async #findAbsent(pressed = false) {
    const ids = await unheldIDs();
    const changed = () => void this.dispatchEvent(new Event("change"));
    this.absent = ids.filter((id) => !this.devices.has(id)).flatMap((id) => {
      const { record } = readRecord(id);
      // That stop was sent, and its page then closed the link on purpose.
      if (record?.phase === "unacknowledged") return [];
      return new Output({ id, name: record?.name ?? "", report: () => false, changed });
    });
    // What a raw write started is owed its stop from now on, even if the owner arms before the device is back.
    for (const output of [...this.#outputs(), ...this.absent]) {
      if (output.state.phase === "untimed" && (pressed || this.latch.on)) output.stopForOwner();
    }
    changed();
  }

  #opened() {
    this.#announced = "";
    this.#changed();
    void this.latch.deliver();
  }

  #lost() {
    this.#askedAt = undefined;
    this.#oldestTicket = nextTicket();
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
      void this.#findAbsent();
    });
  }

  /** Sends hello if the devices or their services have changed since the last one. */
  #announce() {
    const known = [...this.devices.values()].filter(({ services }) => services);
    const list = JSON.stringify(known.map(({ id, services }) => [id, services]));
    if (list === this.#announced) return;
    const devices = known.map(({ id, name, services, link, chosen }) =>
      ({ id, name, services: services?.slice(0, 64), connected: link !== undefined, resumed: !chosen }));
    const sent = this.socket.send({ type: "hello", at: clock.now(), features, devices });
    if (sent) this.#announced = list;
  }

  #keepAwake() {
    if (this.devices.size > 0 && !document.hidden) {
      this.#wakeLock ??= navigator.wakeLock?.request("screen").catch(() => undefined); // a low battery refuses it
    } else {
      void this.#wakeLock?.then((lock) => lock?.release());
      this.#wakeLock = undefined;
    }
  }

  /** Asks for a new lease each second while an output is busy, and hangs up if the server stops answering. */
  #renew() {
    this.#renewing = this.#outputs().some(({ busy }) => busy);
    if (this.#askedAt !== undefined && clock.now() - this.#askedAt > leaseMs) this.socket.hangUp();
    if (this.#renewing) {
      const sent = this.socket.send({ type: "renew", at: clock.now() });
      if (sent) this.#askedAt ??= clock.now();
    }
    this.#renewing ||= this.#askedAt !== undefined;
    if (this.#renewing) clock.after(renewEveryMs, () => this.#renew());
  }

  /**
   * @param {Relay.Command} command
   * @param {Relay.Send} reply
   */
  #received(command, reply) {
    switch (command.type) {
      case "lease":
        this.#askedAt = undefined;
        return this.devices.forEach(({ output }) => output.renew(command.at, command.programs ?? []));
      case "welcome":
        for (const { id, registeredAs } of command.devices ?? []) {
          const device = this.devices.get(id);
          if (device) Object.assign(device, { registeredAs, chosen: false });
        }
        return void this.dispatchEvent(new Event("stale"));
      case "stopped":
        return this.latch.delivered();
      case "entrust":
        return this.devices.get(command.deviceId)?.registerStop(command.frames ?? []);
      case "changed":
        void this.#findAbsent(); // another tab may have closed, which only the server learns
        return void this.dispatchEvent(new Event("stale"));
      case "revoked":
      case "released":
        return void this.release(command.deviceId, command.type === "revoked");
      default:
        if (command.correlationId) void this.#answer(command, reply);
    }
  }

  /**
   * @param {Relay.Command} command
   * @param {Relay.Send} reply
   */
  async #answer(command, reply) {
    const device = this.devices.get(command.deviceId);
    const ticket = nextTicket();
    let result;
    try {
      if (!device) throw new Failure("this tab does not hold the device", "device_unavailable", "link");
      if (changesDevice.includes(command.type)) {
        // The owner may have armed again somewhere else.
        if (this.latch.on) await this.latch.follow(() => api("GET", "status"));
        // A request that came after a stop goes after it.
        if (device.output.state.phase === "stopping") await device.output.awaitStop();
      }
      result = { ok: true, ...(await device.execute(command, ticket, () => this.#permit(command, ticket))) };
    } catch (error) {
      const details = error instanceof Failure && { reason: error.reason, cause: error.cause };
      result = { ok: false, error: messageOf(error), ...details };
    }
    device?.link?.batches.flush(); // notifications that came before this result are sent before it
    reply({ type: "result", correlationId: command.correlationId, ...result });
  }

  /**
   * @param {Relay.Command} command
   * @param {number} ticket
   */
  #permit({ type, expiresAt = Infinity }, ticket) {
    if (clock.now() > expiresAt) throw new Failure("it arrived too late, and was not sent", "cancelled");
    if (!changesDevice.includes(type)) return;
    if (this.latch.on) throw new Failure("the owner has pressed Stop", "guard_denied", "stopped");
    if (ticket < this.#oldestTicket) throw new Failure("its socket was lost, so it was not sent", "cancelled");
    if (type === "run" && isPhone && document.hidden) {
      throw new Failure("the page is hidden on a phone, which would suspend it", "guard_denied");
    }
  }
}
