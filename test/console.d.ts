// The types that the console's JSDoc shares. Only the type checker reads this file.

/**
 * An element's attributes, its on… handlers, and an input's value. An element is identified by its key, or else by its
 * place among its siblings. If `is` changes, it counts as another element.
 */
type Props = Record<string, any>;
type View = { tag: string; props: Props; children: Child[] };
type Child = View | string | false | 0 | undefined | null | Child[];

/** What is running, or may be. */
interface Run {
  key: string;
  /** A run is unheard if it was timed when the server was last in touch. */
  kind: "timed" | "unheard" | "untimed" | "stopping" | "unconfirmed";
  name: string;
  device?: Rest.Device;
  /** What the server says of it. */
  entry?: Rest.Running;
  /** What this browser knows of it. */
  output?: import("../internal/surface/web/console/bridge/output.js").Output;
}

/** One of the console's screens. */
interface Page {
  view(runs: Run[]): Child;
  /** argument is the rest of the address. */
  enter(argument: string, left: AbortSignal): void;
  /** It is called when something has changed at the server. */
  reload?(): void;
}

type Heard = Rest.Advertisement & { at: number };
type Point = { at: number; value: number };

interface Clock {
  /** Milliseconds, above zero and never running backwards. */
  now(): number;
  /** It returns a function that cancels the timer. */
  after(ms: number, act: () => void): () => void;
  /** It waits without yielding, and is only for a page that is closing or freezing. */
  block(ms: number): void;
}

/** What a Socket tells of its life. */
interface Listener {
  opened(): void;
  lost(): void;
  received(command: Relay.Command, reply: Relay.Send): void;
}

/** A characteristic, as a Runner uses it. */
interface Endpoint {
  withResponse: boolean;
  withoutResponse: boolean;
  write(bytes: Uint8Array<ArrayBuffer>, response: boolean): Promise<void>;
  /** It is set once listen has subscribed. */
  replies?: import("../internal/surface/web/console/bridge/replies.js").Replies;
  listen(): Promise<import("../internal/surface/web/console/bridge/replies.js").Replies>;
}

/** What can end a Runner's frames early. */
interface Turn {
  signal?: AbortSignal;
  /** The final check on each frame. It throws to refuse. */
  permit?: () => void;
}

/** A device, as its Output sees it. */
interface Holder {
  id: string;
  name: string;
  link?: import("../internal/surface/web/console/bridge/link.js").Link;
  registeredAs?: string;
  report: Relay.Send;
  changed: () => void;
}

/** A record in the page's journal. With only a name and frames, it is an owed stop for a device that moves or heats. */
interface StopRecord {
  name: string;
  /** The stop for a new link. */
  frames: Relay.Frame[];
  benign?: boolean;
  phase?: "untimed" | "unacknowledged";
}

/** The parts of schemas/openapi.json that the console reads. */
declare namespace Rest {
  type Session = { id: string; account: string; mcp_url: string; demo?: boolean; csrf_token?: string };
  type Limits = { access: string; max_percent: number; max_duration_seconds: number };
  type Earlier = Limits & { id: string; nickname?: string; last_seen: string; may_be_running?: boolean };
  type Request = { id: string; access: string; unlock: string[]; by?: string; reason?: string; time: string };

  interface Device extends Limits {
    id: string;
    name: string;
    nickname?: string;
    connected: boolean;
    away?: boolean;
    via?: string;
    unlock: string[];
    locks?: string[];
    outputs?: Output[];
    commands?: Command[];
    requests?: Request[];
    may_be?: Earlier[];
    earlier_ids?: string[];
    last_seen?: string;
    profile?: string;
    gateway_limits?: Limits;
    eased?: { max_percent: number };
    assumed_model?: { name: string; confirmed: boolean };
    last_stop?: { time: string; reason: string; confirmed: boolean; unacknowledged?: boolean };
  }

  interface Output {
    name: string;
    class: string;
    steps: number;
    modes: number;
    reachable_steps: number;
    lock?: string;
    drivable: boolean;
  }

  interface Command {
    name: string;
    description: string;
    arguments: { name: string; type: string; required: boolean; min?: number; max?: number; choices?: string[] }[];
  }

  interface Running {
    device?: string;
    name: string;
    outputs: string;
    actor: string;
    reason: string;
    remaining_seconds: number;
    stop_unconfirmed: boolean;
    untimed?: boolean;
    no_stop_known?: boolean;
    problem?: string;
    data_dir?: string;
    pattern?: Pattern;
  }

  interface Pattern {
    levels: number[];
    steps: number;
    step_seconds: number;
    loop: boolean;
    elapsed_seconds: number;
    capped: boolean;
  }

  interface Advertisement {
    identifier: string;
    name: string | null;
    rssi: number | null;
    via?: string;
    service_uuids: string[];
    decoded?: Decoded[];
  }

  type Field = { value?: unknown; unit?: string; missing?: string };
  type Decoded = { fields?: Record<string, Field>; error?: string };
  type Value = { hex: string; best_effort_text: string; decoded?: Decoded; age_ms?: number };

  interface Latest {
    selector: string;
    description?: string;
    notifies: boolean;
    value?: Value;
    time?: string;
    problem?: string;
  }

  type Attribute = { uuid: string; description: string | null };
  type Characteristic = Attribute & { selector: string; properties: string[] };
  type Table = { services: (Attribute & { characteristics: Characteristic[] })[]; partial_note?: string };

  interface Entry {
    id: number;
    time: string;
    actor: string;
    device: string;
    device_name?: string;
    action: string;
    problem?: string;
    reason: string;
    outcome: string;
  }

  type Log = { entries: Entry[]; next_before: number | null };
  type Link = { id: string; url: string; qr: string[]; session_ends: string };

  interface Token {
    id: string;
    name: string;
    role: string;
    kind: string;
    browser?: string;
    made_by?: string;
    created: string;
    last_used: string | null;
    expires: string | null;
    lapses: string | null;
  }
}

/** The messages of docs/relay-protocol.md. */
declare namespace Relay {
  type Place = { service: string; characteristic: string };
  type Layout = { size?: number; bigEndian?: boolean };
  type CRC = { width: number; poly: number; init?: number; reflected?: boolean; xorOut?: number };

  interface Frame extends Place {
    hex: string;
    response?: boolean;
    counterAt?: number;
    counter?: Layout;
    checksum?: Checksum;
    reply?: Reply;
    pauseMs?: number;
    mayBeIgnored?: boolean;
  }

  interface Checksum extends Layout {
    kind: "sum" | "negated_sum" | "xor" | "crc";
    from: number;
    to: number;
    at: number;
    /** Only the kind crc has it. */
    crc: CRC;
  }

  interface Reply extends Place {
    starts?: string;
    ends?: string;
    length?: Layout & { at: number; plus?: number };
    prefix?: string;
    sequenceAt?: number;
    status?: { at: number; accepted: number[] | null; refused?: Record<number, string> };
    withinMs: number;
  }

  interface Program {
    prelude?: Frame[];
    preludeGapMs?: number;
    steps: { frames: Frame[]; holdMs?: number }[];
    loop?: boolean;
    keepaliveMs?: number;
    gapMs?: number;
    durationMs?: number;
    deadlineMs: number;
    stop: Frame[] | null;
    coldStop?: Frame[];
    guarded?: boolean;
    staysAsSet?: boolean;
  }

  /** A message from the server. Its type says which fields it has. */
  interface Command {
    type: string;
    correlationId: string;
    deviceId: string;
    demand?: { guarded?: boolean; forStop?: boolean };
    ref: number;
    hex: string;
    response: boolean;
    mode: "latest" | "all";
    expiresAt?: number;
    frames?: Frame[];
    gapMs?: number;
    programId: string;
    program: Program;
    at: number;
    programs?: string[];
    devices?: { id: string; registeredAs: string }[];
  }

  interface Attribute {
    uuid: string;
    ref?: number;
    properties?: string[];
    characteristics?: Attribute[];
    descriptors?: Attribute[];
  }

  type Value = { ref: number; hex: string; ts: number; dropped?: number };

  /** It returns false if the message was not taken. */
  type Send = (message: object) => boolean;
  type Ending = "time" | "stop" | "lease" | "hidden" | "closed" | "failure";
}
