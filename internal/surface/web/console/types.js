// The parts of schemas/openapi.json that the console reads. Only the type checker loads this file.

/**
 * @typedef {{id: string, account: string, mcp_url: string, demo?: boolean, csrf_token?: string}} Session
 * @typedef {{fields?: Record<string, {value?: unknown, unit?: string, missing?: string}>, error?: string}} Decoded
 * @typedef {{hex: string, best_effort_text: string, decoded?: Decoded, age_ms?: number}} Value
 * @typedef {{id: string, access: string, unlock: string[], by?: string, reason?: string, time: string}} Request
 * @typedef {{access: string, max_percent: number, max_duration_seconds: number}} Limits
 * @typedef {Limits & {id: string, nickname?: string, last_seen: string, may_be_running?: boolean}} Earlier
 * @typedef {{name: string, class: string, steps: number, modes: number, reachable_steps: number, lock?: string,
 *   drivable: boolean}} Output
 * @typedef {{name: string, description: string, arguments: {name: string, type: string, required: boolean,
 *   min?: number, max?: number, choices?: string[]}[]}} Command
 * @typedef {{levels: number[], steps: number, step_seconds: number, loop: boolean, elapsed_seconds: number,
 *   capped: boolean}} Pattern
 *
 * @typedef {Limits & {id: string, name: string, nickname?: string, connected: boolean, away?: boolean, via?: string,
 *   unlock: string[], locks?: string[], outputs?: Output[], commands?: Command[], requests?: Request[],
 *   may_be?: Earlier[], earlier_ids?: string[], last_seen?: string, profile?: string, eased?: {max_percent: number},
 *   assumed_model?: {name: string, confirmed: boolean},
 *   last_stop?: {time: string, reason: string, confirmed: boolean, unacknowledged?: boolean}}} Device
 *
 * @typedef {{device?: string, name: string, outputs: string, actor: string, reason: string, remaining_seconds: number,
 *   stop_unconfirmed: boolean, untimed?: boolean, no_stop_known?: boolean, problem?: string, data_dir?: string,
 *   pattern?: Pattern}} Running
 */
export {};
