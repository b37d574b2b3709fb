// The official TypeScript clients against the built binary, whose path is in GATTKEEPER.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { Client as Client2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Transport2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Transport1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";

const band = "C0:DE:00:00:00:01";
const board = "C0:DE:00:00:00:03";
const vibrator = "C0:DE:00:00:00:04";
const lamp = "C0:DE:00:00:00:05";
const identity = { name: "typescript", version: "1" };

const clients = {
  "1.x": { make: () => new Client1(identity), Transport: Transport1, send: (c, params, options) => c.callTool(params, undefined, options) },
  "2.x": { make: () => new Client2(identity), Transport: Transport2, send: (c, params, options) => c.callTool(params, options) },
  "2.x on the newest revision": {
    make: () => new Client2(identity, { versionNegotiation: { mode: "auto" } }),
    Transport: Transport2,
    send: (c, params, options) => c.callTool(params, options),
  },
};

for (const [version, { make, Transport, send }] of Object.entries(clients)) {
  test(`client ${version} lists and calls every tool`, async (t) => {
    const home = mkdtempSync(join(tmpdir(), "gattkeeper-"));
    const env = { HOME: home, GATTKEEPER_DATA_DIR: home, GATTKEEPER_RADIO: "demo" };
    const client = make();
    await client.connect(new Transport({ command: process.env.GATTKEEPER, args: ["mcp"], env, cwd: home }));
    t.after(async () => {
      await client.close();
      rmSync(home, { recursive: true });
    });

    const { tools } = await client.listTools();
    const uncalled = new Set(tools.map((tool) => tool.name));
    const call = async (name, args, options) => {
      const result = await send(client, { name, arguments: args }, options);
      const body = JSON.parse(result.content[0].text);
      assert.equal(Boolean(result.isError), !body.ok);
      if (body.ok) {
        const schema = tools.find((tool) => tool.name === name).outputSchema;
        const verdict = new AjvJsonSchemaValidator().getValidator(schema)(result.structuredContent);
        assert.ok(verdict.valid, `${name}: ${verdict.errorMessage}`);
        uncalled.delete(name);
      }
      return body;
    };

    assert.equal((await call("ble_doctor", {})).devices_observed, 6);
    assert.equal((await call("ble_scan", {})).devices[1].decoded[0].fields.temperature.value, 21.5);
    assert.equal((await call("ble_inspect", { device: "Pulse Band" })).profile.services[0].description, "Heart Rate");
    assert.equal((await call("ble_probe", { device: band, include_profile: true })).status, "complete");
    assert.equal((await call("ble_read", { device: band, characteristic: "battery_level" })).decoded.fields.battery_level.value, 87);

    const heartRate = { device: band, characteristic: "2a37", count: 1 };
    const first = await call("ble_subscribe", heartRate);
    const second = await call("ble_subscribe", { ...heartRate, cursor: first.cursor });
    assert.deepEqual([first, second].map((r) => r.notifications[0].decoded.fields.heart_rate.value), [72, 73]);
    assert.equal((await call("ble_observe", { device: band, characteristics: ["2a37", "2a38"], count: 1 })).status, "complete_with_failures");

    const stop = new AbortController();
    await assert.rejects(call("ble_subscribe", { ...heartRate, count: 0, duration: 600 }, { signal: stop.signal, onprogress: () => stop.abort() }));
    assert.ok(stop.signal.aborted, "progress arrived");

    const guards = { device: board, allow_write: true, confirm_device: board };
    const write = { ...guards, characteristic: "nordic_uart_rx", hex_value: "01" };
    const refusal = await call("ble_write", write);
    assert.equal(refusal.reason, "guard_denied");
    execFileSync(process.env.GATTKEEPER, refusal.hint.match(/`gattkeeper (.*)`/)[1].split(" "), { env });
    assert.equal((await call("ble_write", write)).written.hex, "01");

    const uart = { write_characteristic: "nordic_uart_rx", notify_characteristic: "nordic_uart_tx" };
    assert.equal((await call("ble_exchange", { ...guards, ...uart, text_value: "ping", until_text: "pong" })).matched.data.utf8, "pong");
    assert.equal((await call("ble_pair", guards)).method, "just_works");
    assert.equal((await call("ble_session_list", {})).count, 2);

    assert.equal((await call("ble_capture", { device: band, output: "a.blea.jsonl", observe_duration: 0 })).saved, true);
    await call("ble_capture", { device: board, output: "b.blea.jsonl", observe_duration: 0 });
    assert.equal((await call("ble_diff", { before: "a.blea.jsonl", after: "b.blea.jsonl", allow_different_devices: true })).status, "changed");
    const { device } = await call("ble_replay", { evidence: "a.blea.jsonl" });
    assert.equal((await call("ble_read", { device, characteristic: "2a19" })).replay.read_only, true);
    const step = { id: "battery", action: "read", characteristic: "2a19", expect: { decoded: { battery_level: { min: 20 } } } };
    writeFileSync(join(home, "check.yaml"), JSON.stringify({ name: "check", device: band, steps: [step] }));
    assert.equal((await call("ble_run", { workflow: "check", device })).steps[0].ok, true);

    for (const { session_id } of (await call("ble_session_list", {})).sessions) {
      assert.equal((await call("ble_session_close", { session_id })).device.connected, false);
    }

    assert.deepEqual((await call("scan_devices", {})).devices.filter((d) => d.controllable).map((d) => d.identifier), [board, vibrator, lamp]);
    assert.equal((await call("connect_device", { device: "ST462A" })).outputs[0].reachable_steps, 1);
    const denied = await call("set_strength", { primary_percent: 20 });
    execFileSync(process.env.GATTKEEPER, denied.hint.match(/`gattkeeper (.*)`/)[1].split(" "), { env });
    assert.equal((await call("set_strength", { primary_percent: 20, reason: "a test" })).applied[0].level, 1);
    assert.equal((await call("device_status", {})).active_control.reason, "a test");
    assert.equal((await call("set_strength", { primary_percent: 21 })).reason, "guard_denied");
    assert.equal((await call("play_strength_sequence", { primary_values_percent: [20, 0, 20] })).duration_seconds, 3);
    assert.equal((await call("pulse", { low_percent: 0, high_percent: 20 })).duration_seconds, 300);
    assert.equal((await call("set_mode", { mode: 3 })).applied[0].mode, 3);
    assert.equal((await call("play_custom_wave", { output: "suck", values_percent: [0, 20] })).applied[0].level, 51);
    assert.equal((await call("stop_device", {})).stopped[0].confirmed, true);
    assert.equal((await call("disconnect_device", {})).stopped[0].device, vibrator);
    execFileSync(process.env.GATTKEEPER, ["grant", lamp, "control"], { env });
    assert.equal((await call("run_command", { device: lamp, command: "colour", arguments: { colour: "orange" } })).profile, "triones");
    assert.deepEqual((await call("check_signals", { wait_seconds: "0.1" })).signals, []);
    const watched = await call("watch_device", { device: band, reading: "heart_rate", above: 72 });
    assert.deepEqual([watched.ended_by, watched.readings[0].value], ["condition", 73]);
    assert.equal((await call("device_status", { device: band })).link.connections, 2);
    assert.deepEqual([...uncalled], [], "call each tool once, above");
  });
}
