import { api } from "../api.js";
import { backoff, clock } from "./clock.js";

const pingEveryMs = 20_000;
const answerWithinMs = 10_000;
/** Past this many unsent bytes, values are counted as dropped. */
const largestBacklog = 1 << 20;

/** The relay's WebSocket, opened again whenever it is lost. */
export class Socket {
  /** @type {WebSocket | undefined} */
  #current;
  #failures = 0;
  #cancelTimer = () => {};
  #dialling = false;
  hasOpened = false;

  /** @param {Listener} listener */
  constructor(listener) {
    this.listener = listener;
    addEventListener("online", () => void this.dial());
    document.addEventListener("visibilitychange", () => {
      if (!document.hidden) void this.dial();
    });
  }

  get open() {
    return this.#current?.readyState === WebSocket.OPEN;
  }

  /** @type {Relay.Send} */
  send = (message) => {
    const isValue = "type" in message && (message.type === "value" || message.type === "values");
    if (!this.#current || !this.open || (isValue && this.#current.bufferedAmount > largestBacklog)) return false;
    this.#current.send(JSON.stringify(message));
    return true;
  };

  async dial() {
    if (this.#current || this.#dialling) return;
    this.#dialling = true;
    try {
      const { ticket } = await api("POST", "devices/ble/ws-ticket");
      this.#listenTo(new WebSocket(`${location.origin.replace("http", "ws")}/api/devices/ble/bridge?ticket=${ticket}`));
    } catch {
      this.hangUp();
    } finally {
      this.#dialling = false;
    }
  }

  /** Treats the socket as lost at once, since closing a dead one takes minutes. */
  hangUp() {
    this.#current?.close();
    this.#current = undefined;
    this.#schedule(backoff(this.#failures++), () => void this.dial());
    this.listener.lost();
  }

  /** @param {WebSocket} socket */
  #listenTo(socket) {
    this.#current = socket;
    const isCurrent = () => this.#current === socket;
    this.#schedule(answerWithinMs, () => this.hangUp());
    socket.onopen = () => {
      this.hasOpened = true;
      if (isCurrent()) this.listener.opened();
    };
    socket.onclose = () => {
      if (isCurrent()) this.hangUp();
    };
    socket.onmessage = ({ data }) => {
      if (!isCurrent()) return;
      const command = JSON.parse(data);
      if (command.type === "welcome" || command.type === "pong") this.#healthy();
      // Reply only on the socket that asked, because a new socket numbers its commands from the start.
      this.listener.received(command, (message) => isCurrent() && this.send(message));
    };
  }

  #healthy() {
    this.#failures = 0;
    this.#schedule(pingEveryMs, () => {
      this.send({ type: "ping", at: clock.now() });
      this.#schedule(answerWithinMs, () => this.hangUp());
    });
  }

  /**
   * @param {number} ms
   * @param {() => void} act
   */
  #schedule(ms, act) {
    this.#cancelTimer();
    this.#cancelTimer = clock.after(ms, act);
  }
}
