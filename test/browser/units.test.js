// The parts of the page that need no browser, in fake time.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { bytesOf, checkFrames } from "../../internal/surface/web/console/bridge/frame.js";
import { fromHex, fullUUID, toHex } from "../../internal/surface/web/console/bridge/protocol.js";
import { Queue } from "../../internal/surface/web/console/bridge/queue.js";
import { Replies } from "../../internal/surface/web/console/bridge/replies.js";
import { Runner } from "../../internal/surface/web/console/bridge/runner.js";
import { initial, next, permits, refuses } from "../../internal/surface/web/console/bridge/state.js";
import { Batches, Latest } from "../../internal/surface/web/console/bridge/values.js";
import { fakeClock } from "./clock.js";

const casesIn = (file) =>
  JSON.parse(readFileSync(new URL(`../../internal/format/program/testdata/${file}`, import.meta.url)));

test("the state machine makes every transition that the Go one does", () => {
  const table = JSON.parse(readFileSync(new URL("../../internal/safety/output/rules/testdata/transitions.json", import.meta.url)));
  assert.ok(table.length > 0);
  for (const row of table) {
    // The table leaves out what is zero or false. A frozen state shows that the function is pure.
    const state = Object.freeze({ ...initial, ...row.state });
    const asks = ["start", "write"].includes(row.event.kind);
    const got = { ...next(state, row.event), refusal: asks ? refuses(state, row.event) : "" };
    const expected = { state: { ...initial, ...row.next }, effects: row.effects ?? [], refusal: row.refusal ?? "" };
    assert.deepEqual(got, expected, `${JSON.stringify(row)} gave ${JSON.stringify(got)}`);
  }
});

test("a frame is permitted only once its record is saved, and until a stop overtakes it", () => {
  const state = { ...initial, phase: "untimed", linked: true, revision: 2, saved: 1, oldest: 5 };
  assert.deepEqual([permits(state, 5, 1), permits(state, 5, 2), permits(state, 4, 1)], [true, false, false]);
});

// The Go runner passes the same cases. The device takes 200 ms for each write.
for (const { name, program, cutAtMs, received, endsMs } of casesIn("cases.json")) {
  test(name, async () => {
    const [clock, control, writes] = [fakeClock(), new AbortController(), []];
    const write = (bytes) => {
      writes.push(`${clock.now()}:${Buffer.from(bytes).toString("hex")}`);
      return new Promise((done) => clock.after(200, done));
    };
    const runner = new Runner(new Queue(), clock, () => ({ withResponse: true, withoutResponse: false, write }));
    clock.after(cutAtMs, () => control.abort());
    let [began, ended] = [0, undefined];
    const played = runner.play(program, { signal: control.signal }, () => began++)
      .catch((error) => assert.equal(error, control.signal.reason))
      .then(() => runner.stop(program.stop ?? [], program.gapMs ?? 0))
      .then(() => (ended = clock.now()));
    await Promise.all([played, clock.runOut()]);
    assert.deepEqual([writes.join(" "), ended, began], [received, endsMs, 1]);
  });
}

for (const { name, frame, count = 0, sent } of casesIn("frames.json")) {
  test(name, () => {
    if (!sent) return assert.throws(() => checkFrames([frame]), { reason: "protocol_error" });
    checkFrames([frame]);
    assert.equal(toHex(bytesOf(frame, count)), sent);
  });
}

// The device takes each write at once, and notifies its answers 100 ms later.
for (const { name, answers, command, program, stop, stopAtMs, ...expected } of casesIn("replies.json")) {
  test(name, async () => {
    const [clock, replies, writes] = [fakeClock(), new Replies(), []];
    const write = async (bytes) => {
      writes.push(`${clock.now()}:${toHex(bytes)}`);
      clock.after(100, () => answers[toHex(bytes)]?.forEach((hex) => replies.hear(fromHex(hex))));
    };
    const runner = new Runner(new Queue(), clock, () => ({ withResponse: true, write, replies }));
    const outcomeOf = (work) => work.then((hex) => `ok ${hex || ""}`.trim(), (error) => `${error.reason}: ${error.message}`);
    const turn = { signal: new AbortController().signal };
    const result = outcomeOf(program ? runner.play(program, turn, () => {}) : runner.send(command ?? [], 0, turn));
    const stopIsDue = stopAtMs ? new Promise((done) => clock.after(stopAtMs, done)) : result;
    const stopResult = stopIsDue.then(() => outcomeOf(runner.stop(stop ?? [], 0)));
    await clock.runOut();
    assert.equal(writes.join(" "), expected.received);
    assert.match(await result, new RegExp(expected.result ?? "^ok$"));
    assert.match(await stopResult, new RegExp(expected.stopResult ?? "^ok$"));
  });
}

test("100 values a second become two messages a second, and the last arrives", async () => {
  const [clock, sent] = [fakeClock(), []];
  const latest = new Latest(clock, (value) => sent.push([clock.now(), value.hex]));
  for (let i = 0; i < 200; i++) clock.after(10 * i + 1, () => latest.add({ hex: i }));
  await clock.runOut();
  assert.deepEqual(sent.map(([at]) => at), [1, 501, 1001, 1501, 2001]);
  assert.equal(sent.at(-1)[1], 199);
});

test("values that the socket does not take are counted", async () => {
  const [clock, sent] = [fakeClock(), []];
  const batches = new Batches(clock, (values) => (clock.now() < 100 || clock.now() > 300) && sent.push(...values));
  for (let i = 0; i < 500; i++) clock.after(i, () => batches.add({ ref: 1, hex: i }));
  await clock.runOut();
  let expected = 0;
  for (const { hex, dropped = 0 } of sent) assert.equal(hex, (expected += dropped + 1) - 1);
  assert.ok(expected === 500 && sent.length < 400);
});

test("UUIDs as people and Bluefy spell them", () => {
  for (const text of ["FFF5", " 0xfff5", "0000fff5", "{0000FFF5-0000-1000-8000-00805F9B34FB}", "0000fff500001000800000805f9b34fb"]) {
    assert.equal(fullUUID(text), "0000fff5-0000-1000-8000-00805f9b34fb");
  }
  assert.equal(fullUUID("fff"), undefined);
});
