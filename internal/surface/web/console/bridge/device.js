import { backoff, clock } from "./clock.js";
import { checkFrames } from "./frame.js";
import { Link } from "./link.js";
import { Output } from "./output.js";
import { Failure, fromHex, linkLost, messageOf } from "./protocol.js";
import { findLikelyRecord } from "./records.js";

/** Web Bluetooth's connect can wait for ever. */
const connectTimeoutMs = 20_000;

/** A device that the owner has chosen. It stays connected, and reconnects, until it is released. */
export class Device {
  /** @type {Link | undefined} */
  link;
  /** @type {string[] | undefined} The device is not announced until these are known. */
  services;
  /** @type {string | undefined} Its id at the server. */
  registeredAs;
  /** Whether the owner has just chosen it, so that it is registered even if they had removed it. */
  chosen = false;
  problem = "";
  #held = true;
  #failures = 0;
  #cancelRetry = () => {};
  /** @type {Promise<void> | undefined} */
  #connecting;
  /** @type {Link | undefined} */
  #opening;
  /** @type {Relay.Frame[] | undefined} The stop for anything that a raw write starts, if the device moves or heats. */
  #rawWriteStop;

  /**
   * @param {BluetoothDevice} handle
   * @param {Relay.Send} send
   * @param {() => void} changed
   */
  constructor(handle, send, changed) {
    this.handle = handle;
    this.id = handle.id;
    this.name = handle.name ?? "";
    /** @type {Relay.Send} */
    this.report = (message) => send({ ...message, deviceId: this.id });
    this.changed = changed;
    this.output = new Output(this);
    handle.addEventListener("gattserverdisconnected", this.#lost);
  }

  /** Never rejects. After a failure, this.problem says why. */
  connect() {
    this.#cancelRetry();
    if (!this.link) this.#connecting ??= this.#open().finally(() => (this.#connecting = undefined));
    return this.#connecting;
  }

  async #open() {
    const { gatt } = this.handle;
    const cancel = clock.after(connectTimeoutMs, () => gatt?.disconnect());
    try {
      if (!gatt) throw new Error("the browser gives no access to it");
      const link = new Link(await gatt.connect(), this.report);
      this.#opening = link;
      cancel();
      await link.discover();
      const likely = await findLikelyRecord(this, link.runner.find);
      if (!this.#held) return gatt.disconnect();
      if (!gatt.connected) throw linkLost();
      this.link = link;
      this.services = [...new Set(link.services.map(({ uuid }) => uuid))];
      this.problem = "";
      this.#failures = 0;
      this.output.linkUp();
      if (likely) this.output.takePrecaution(likely);
      this.report({ type: "deviceState", connected: true });
    } catch (error) {
      cancel();
      this.problem = messageOf(error);
      this.#retry();
    }
    this.changed();
  }

  #retry() {
    this.#cancelRetry();
    if (this.#held) this.#cancelRetry = clock.after(backoff(this.#failures++), () => void this.connect());
  }

  #lost = () => {
    this.#opening?.end();
    if (!this.link) return;
    this.link = undefined;
    this.#rawWriteStop = undefined;
    this.report({ type: "deviceState", connected: false });
    this.output.linkLost();
    this.#retry();
    this.changed();
  };

  /** Stops what is running, and only then disconnects. */
  async release() {
    this.#held = false;
    this.#cancelRetry();
    await this.output.close();
    this.handle.removeEventListener("gattserverdisconnected", this.#lost);
    this.#opening?.end();
    this.link = undefined;
    this.handle.gatt?.disconnect();
  }

  /** Ends everything that the server asked for, once its socket is lost. */
  serverLost() {
    this.link?.queue.discard();
    this.output.end("lease");
    this.link?.unsubscribeAll();
  }

  /** @param {Relay.Frame[]} stop The server sends it ahead of a raw write. It is empty when no stop is known. */
  registerStop(stop) {
    this.#rawWriteStop = stop.length > 0 ? stop : undefined;
  }

  /**
   * Whether a command belongs to the handshake that an owed stop needs. Nothing refuses such a command.
   * @param {Relay.Command} command
   */
  isPartOfStop({ demand }) {
    return demand?.forStop && !demand.guarded && ["stopping", "owed"].includes(this.output.state.phase);
  }

  /**
   * @param {Relay.Command} command
   * @param {number} ticket
   * @param {() => void} permit It throws if the command may no longer begin.
   * @returns {Promise<object | void>} The fields of the result.
   */
  async execute(command, ticket, permit) {
    const { type, ref, frames = [], gapMs = 0 } = command;
    if (type === "stop") return { unacknowledged: await this.output.stop(ticket, frames, gapMs) };
    if (type === "connect") await this.connect();
    const { link } = this;
    if (!link) throw linkLost();
    /** @type {<T>(operation: () => Promise<T>, finalCheck?: () => void) => Promise<T>} */
    const enqueue = (operation, finalCheck = permit) =>
      link.queue.add(() => {
        finalCheck();
        return operation();
      });
    /** @type {(stop?: Relay.Frame[]) => () => void} It returns the final check for each frame. */
    const admitWrite = (stop) => {
      permit();
      const outputPermit = this.output.admitWrite(ticket, stop);
      return () => {
        permit();
        outputPermit();
      };
    };
    const table = () => ({ table: { services: link.services, partial: true } });
    switch (type) {
      case "connect":
        return table();
      case "discover":
        return enqueue(() => link.discover()).then(table);
      case "disconnect":
        return link.unsubscribeAll();
      case "read":
        return { hex: await enqueue(() => link.read(ref)) };
      case "write": {
        const bytes = fromHex(command.hex ?? "");
        return enqueue(() => link.write(ref, bytes, command.response), admitWrite(this.#rawWriteStop));
      }
      case "subscribe":
        return enqueue(() => link.subscribe(ref, command.mode));
      case "unsubscribe":
        return enqueue(() => link.unsubscribe(ref));
      case "frames":
        checkFrames(frames);
        return { hex: await link.runner.send(frames, gapMs, this.isPartOfStop(command) ? {} : { permit: admitWrite() }) };
      case "run":
        permit();
        return this.output.start(ticket, command.programId, command.program, command.expiresAt ?? 0);
      default:
        throw new Failure(`this bridge does not know the command ${type}`, "protocol_error");
    }
  }
}
