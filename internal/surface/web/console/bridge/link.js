import { clock } from "./clock.js";
import { Failure, fullUUID, linkLost, messageOf, toHex } from "./protocol.js";
import { Queue } from "./queue.js";
import { Replies } from "./replies.js";
import { Runner } from "./runner.js";
import { Batches, Latest } from "./values.js";

/**
 * @typedef {object} Subscription
 * @property {string} mode It is "none" while the server wants no values.
 * @property {Replies} [replies] If it is set, the subscription lasts as long as the table, so that no stop waits for it.
 * @property {(value: DataView) => void} take
 * @property {() => void} mute
 * @property {() => void} close
 * @property {DataView[]} [duringRead] Events that came while the characteristic was being read.
 * @property {DataView} [lastRead]
 */

/** An operation that takes this long has jammed the connection, and would hold up a stop. */
const stuckAfterMs = 12_000;

/** @type {[keyof BluetoothCharacteristicProperties, string][]} */
const propertyWords = [
  ["read", "read"], ["write", "write"], ["writeWithoutResponse", "write-without-response"],
  ["notify", "notify"], ["indicate", "indicate"], ["broadcast", "broadcast"],
  ["authenticatedSignedWrites", "authenticated-signed-writes"],
  ["reliableWrite", "reliable-write"], ["writableAuxiliaries", "writable-auxiliaries"],
];

/**
 * Bluefy may give no flags. Every operation is then allowed, since only trying shows which work.
 * @param {BluetoothRemoteGATTCharacteristic} characteristic
 */
function propertiesOf({ properties }) {
  const words = propertyWords.filter(([flag]) => properties?.[flag]).map(([, word]) => word);
  return words.length > 0 ? words : ["read", "write", "write-without-response", "notify"];
}

/** @param {{uuid: string}} attribute */
const uuidOf = ({ uuid }) => fullUUID(uuid) ?? uuid;

const staleTable = () => new Failure("the characteristic is from an earlier table", "protocol_error", "table");

let lastRef = 0;

/** One GATT connection. After it ends, its objects are of no further use. */
export class Link {
  queue = new Queue();
  runner = new Runner(this.queue, clock, (place) => this.#endpoint(place));
  /** @type {Relay.Attribute[]} */
  services = [];
  #ended = new AbortController();
  /** @type {Map<number, BluetoothRemoteGATTCharacteristic>} */
  #characteristics = new Map();
  /** @type {Map<number, BluetoothRemoteGATTDescriptor>} */
  #descriptors = new Map();
  /** @type {Map<number, Subscription>} */
  #subscriptions = new Map();

  /**
   * @param {BluetoothRemoteGATTServer} server
   * @param {Relay.Send} report It sends a message about this device.
   */
  constructor(server, report) {
    this.server = server;
    this.report = report;
    this.batches = new Batches(clock, (values) => report({ type: "values", values }));
  }

  end() {
    this.#ended.abort();
    this.#forgetSubscriptions();
  }

  async discover() {
    /** @type {<T>(list: () => Promise<T[]>) => Promise<T[]>} Web Bluetooth reports an empty list as an error. */
    const all = (list) => this.#attempt(() => list().catch((error) =>
      error?.name === "NotFoundError" || typeof error === "number" ? [] : Promise.reject(error)));
    const services = /** @type {Relay.Attribute[]} */ ([]);
    const characteristics = new Map();
    const descriptors = new Map();
    for (const service of await all(() => this.server.getPrimaryServices())) {
      /** @type {Relay.Attribute[]} */
      const rows = [];
      for (const characteristic of await all(() => service.getCharacteristics())) {
        const ref = ++lastRef;
        characteristics.set(ref, characteristic);
        const found = await all(async () => characteristic.getDescriptors?.() ?? []);
        const below = found.map((descriptor) => {
          descriptors.set(++lastRef, descriptor);
          return { uuid: uuidOf(descriptor), ref: lastRef };
        });
        rows.push({ uuid: uuidOf(characteristic), ref, properties: propertiesOf(characteristic), descriptors: below });
      }
      services.push({ uuid: uuidOf(service), characteristics: rows });
    }
    this.#forgetSubscriptions();
    this.services = services;
    this.#characteristics = characteristics;
    this.#descriptors = descriptors;
  }

  /** @param {number} ref */
  async read(ref) {
    const attribute = this.#descriptors.get(ref) ?? this.#characteristic(ref);
    const subscription = this.#subscriptions.get(ref);
    if (!subscription) return toHex(await this.#attempt(() => attribute.readValue()));
    // A read fires the same event as a notification, but with the same DataView that it resolves to.
    const heard = /** @type {DataView[]} */ ([]);
    subscription.duringRead = heard;
    try {
      subscription.lastRead = await this.#attempt(() => attribute.readValue());
      return toHex(subscription.lastRead);
    } finally {
      subscription.duringRead = undefined;
      heard.forEach(subscription.take);
    }
  }

  /**
   * @param {number} ref
   * @param {Uint8Array<ArrayBuffer>} bytes
   * @param {boolean} response
   */
  write(ref, bytes, response) {
    const descriptor = this.#descriptors.get(ref);
    if (descriptor) return this.#attempt(() => descriptor.writeValue(bytes));
    const characteristic = this.#characteristic(ref);
    // Bluefy may have only the oldest method, which chooses the kind itself.
    const write = response ? characteristic.writeValueWithResponse : characteristic.writeValueWithoutResponse;
    return this.#attempt(() => (write ?? characteristic.writeValue).call(characteristic, bytes));
  }

  /**
   * A second call only changes the mode.
   * @param {number} ref
   * @param {string} mode
   */
  async subscribe(ref, mode) {
    const earlier = this.#subscriptions.get(ref);
    if (earlier) {
      earlier.mode = mode;
      return;
    }
    const characteristic = this.#characteristic(ref);
    const place = { service: uuidOf(characteristic.service), characteristic: uuidOf(characteristic) };
    const latest = new Latest(clock, (value) => this.report({ type: "value", ...place, ...value }));
    const listener = () => {
      if (characteristic.value) subscription.take(characteristic.value);
    };
    /** @type {Subscription} */
    const subscription = {
      mode,
      take: (view) => {
        const sender = subscription.mode === "all" ? this.batches : latest;
        if (subscription.duringRead) return void subscription.duringRead.push(view);
        if (view === subscription.lastRead) return;
        if (subscription.mode !== "none") sender.add({ ref, hex: toHex(view), ts: clock.now() });
        subscription.replies?.hear(view);
      },
      mute: () => {
        subscription.mode = "none";
        latest.close();
      },
      close: () => {
        characteristic.removeEventListener("characteristicvaluechanged", listener);
        subscription.mute();
        subscription.replies?.lose(this.#ended.signal.aborted ? linkLost() : staleTable());
        this.#subscriptions.delete(ref);
      },
    };
    // Some devices send before they confirm the subscription.
    characteristic.addEventListener("characteristicvaluechanged", listener);
    this.#subscriptions.set(ref, subscription);
    await this.#attempt(() => characteristic.startNotifications()).catch((error) => {
      subscription.close();
      throw error;
    });
  }

  /** @param {number} ref */
  async unsubscribe(ref) {
    const subscription = this.#subscriptions.get(ref);
    if (subscription?.replies) return subscription.mute();
    subscription?.close();
    await this.#attempt(() => this.#characteristic(ref).stopNotifications());
  }

  /** Ends the server's subscriptions when it is done with the device, which stays connected. */
  unsubscribeAll() {
    this.batches.flush();
    for (const [ref, subscription] of this.#subscriptions) {
      subscription.mute();
      if (subscription.replies) continue;
      subscription.close();
      const stop = async () => {
        if (!this.#subscriptions.has(ref)) await this.unsubscribe(ref);
      };
      this.queue.add(stop).catch(() => {}); // at worst its values are ignored
    }
  }

  #forgetSubscriptions() {
    this.batches.flush();
    for (const subscription of this.#subscriptions.values()) subscription.close();
  }

  /** @param {number} ref */
  async #listenForReplies(ref) {
    if (!this.#subscriptions.has(ref)) await this.subscribe(ref, "none");
    const subscription = this.#subscriptions.get(ref);
    if (!subscription) throw linkLost();
    subscription.replies = new Replies();
    return subscription.replies;
  }

  /** @param {number} ref */
  #characteristic(ref) {
    const characteristic = this.#characteristics.get(ref);
    if (!characteristic) throw staleTable();
    return characteristic;
  }

  /** @param {Relay.Place} place */
  #endpoint(place) {
    const inService = this.services.filter(({ uuid }) => uuid === place.service)
      .flatMap((service) => service.characteristics ?? []);
    const matches = inService.filter(({ uuid }) => uuid === place.characteristic);
    if (matches.length !== 1) return undefined;
    const { ref = 0, properties = [] } = matches[0];
    return {
      withResponse: properties.includes("write"),
      withoutResponse: properties.includes("write-without-response"),
      write: this.write.bind(this, ref),
      replies: this.#subscriptions.get(ref)?.replies,
      listen: () => this.#listenForReplies(ref),
    };
  }

  /**
   * Runs one operation. It ends with the connection, even if the browser never answers.
   * @template T
   * @param {() => Promise<T>} operation
   * @returns {Promise<T>}
   */
  async #attempt(operation) {
    const { signal } = this.#ended;
    if (signal.aborted) throw linkLost();
    const cancel = clock.after(stuckAfterMs, () => this.server.disconnect());
    let abandon = () => {};
    try {
      return await new Promise((resolve, reject) => {
        abandon = reject;
        signal.addEventListener("abort", abandon);
        operation().then(resolve, reject);
      });
    } catch (error) {
      throw this.#explain(error);
    } finally {
      cancel();
      signal.removeEventListener("abort", abandon);
    }
  }

  /** @param {unknown} error */
  #explain(error) {
    const name = error instanceof Error ? error.name : "";
    if (error instanceof Failure) return error;
    if (this.#ended.signal.aborted || !this.server.connected) return linkLost();
    if (name === "InvalidStateError") {
      this.report({ type: "servicesChanged" });
      return new Failure(messageOf(error), "protocol_error", "table");
    }
    const denied = name === "SecurityError" || name === "NotAllowedError";
    return new Failure(messageOf(error), denied ? "permission_denied" : "protocol_error");
  }
}
