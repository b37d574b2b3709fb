// Replies and handshakes in the page's whole bridge. units.test.js has the cases that its runner shares with Go.
import assert from "node:assert/strict";
import { test } from "node:test";

import { frame, openPage } from "./page.js";

const { service, characteristic } = frame("");
const status = { at: 0, accepted: [0], refused: { 1: "it is jammed" } };
const asking = (hex) => frame(hex, { reply: { service, characteristic, status, withinMs: 2000 } });
const programOf = (more) => ({ steps: [{ frames: [frame("01")] }], deadlineMs: 60_000, guarded: true, ...more });
const send = (page, frames, ms) => page.ask({ type: "frames", frames }, ms);
const refOf = async (page) => (await page.ask({ type: "connect" })).table.services[0].characteristics[0].ref;
const valuesSent = ({ server }) => server.messages.filter(({ type }) => type === "value").length;

test("replies are heard whatever the server subscribes to, and it gets only the values that it asked for", async () => {
  const page = await openPage();
  const ref = await refOf(page);
  page.device.answers = { "02": "00aa" };
  const subscribe = { type: "subscribe", ref, mode: "latest" };
  const steps = [[{ type: "connect" }, 0], [subscribe, 1], [{ type: "unsubscribe", ref }, 1], [subscribe, 2],
    [{ type: "disconnect" }, 2], [{ type: "discover" }, 2]];
  for (const [command, values] of steps) {
    assert.equal((await page.ask(command)).ok, true);
    assert.equal((await send(page, [asking("02")])).hex, "00aa", command.type);
    assert.equal(valuesSent(page), values, command.type);
  }
});

test("a stop is confirmed by its reply after the socket is lost", async () => {
  const page = await openPage();
  page.device.answers = { "00": "00" };
  await page.ask({ type: "subscribe", ref: await refOf(page), mode: "all" });
  await page.run(programOf({ stop: [asking("00")] }));
  page.server.reachable = false;
  page.bridge.socket.hangUp();
  await page.pass(200);
  assert.deepEqual([page.device.received, page.output.state.phase], [["01", "00"], "idle"]);
});

test("a stop that is refused stays owed, and outlasts the page", async () => {
  const page = await openPage();
  page.device.answers = { "00": "01" };
  await page.run(programOf({ stop: [asking("00")] }));
  assert.match((await page.ask({ type: "stop", frames: [asking("00")] }, 500)).error, /refused it: it is jammed/);
  assert.equal(page.output.unconfirmed, true);

  const next = await openPage({ storage: page.storage });
  await next.pass(5000);
  assert.equal(next.output.unconfirmed, true);
  next.device.answers = { "00": "00" };
  await next.pass(3000);
  assert.equal(next.output.state.phase, "idle");
});

test("a value that is read is no reply, and a lost link ends the wait", async () => {
  const page = await openPage();
  const ref = await refOf(page);
  assert.equal(await send(page, [asking("02")]), undefined);
  assert.equal((await page.ask({ type: "read", ref })).hex, "ee");
  page.device.gatt.disconnect();
  await page.pass(1);
  assert.equal(page.server.messages.findLast(({ type }) => type === "result").cause, "link");
});

test("one reply is due at a time, and a stop discards the frames that wait", async () => {
  const page = await openPage();
  for (const hex of ["02", "03", "04"]) await send(page, [asking(hex)]);
  assert.deepEqual(page.device.received, ["02"]);
  await page.pass(2000);
  assert.equal((await page.ask({ type: "stop", frames: [frame("00")] })).ok, true);
  await page.pass(5000);
  assert.deepEqual(page.device.received, ["02", "03", "00"]);
});

test("a stop is sent even if its reply cannot be listened for, and nothing else is", async () => {
  const page = await openPage();
  const unheard = (hex) => frame(hex, { reply: { service, characteristic: service, withinMs: 2000 } });
  assert.equal((await send(page, [unheard("02")])).ok, false);
  assert.equal((await page.ask({ type: "stop", frames: [unheard("00")] }, 300)).ok, false);
  assert.deepEqual(page.device.received, ["00", "00", "00"]);
});

for (const [when, writeMs] of [["after", 10], ["during", 800]]) {
  test(`a stop that may be ignored stays owed until the server's comes ${when} it, on each new link`, async () => {
    const page = await openPage();
    await page.run(programOf({ stop: [frame("00")], coldStop: [frame("00", { mayBeIgnored: true })] }));
    page.device.writeMs = writeMs;
    page.device.gatt.disconnect();
    await page.pass(600);
    assert.deepEqual([page.device.received, page.output.unconfirmed], [["01", "00"], true]);
    assert.equal((await page.ask({ type: "stop", frames: [frame("00")] }, 2000)).ok, true);
    assert.equal((await send(page, [frame("aa")], 1000)).ok, true);
    assert.equal((await page.ask({ type: "stop", frames: [frame("00bb")] }, 1000)).ok, true);
    assert.deepEqual(page.device.received, ["01", "00", "00", "aa", "00bb"]);

    page.device.gatt.disconnect();
    await page.pass(600);
    page.bridge.latch.press();
    await page.pass(1000);
    assert.deepEqual([page.device.received[5], page.output.unconfirmed], ["00", true]);
  });
}

test("the handshake of an owed stop is sent while Stop is on, and nothing else is", async () => {
  const page = await openPage();
  const cold = [frame("00", { mayBeIgnored: true })];
  const handshake = { type: "frames", frames: [frame("aa")], demand: { forStop: true } };
  await page.run(programOf({ stop: [frame("00")], coldStop: cold }));
  page.device.gatt.disconnect();
  await page.pass(600);
  page.bridge.latch.press();
  await page.pass(100);

  assert.equal((await page.ask({ type: "stop", frames: cold })).ok, false);
  assert.equal((await send(page, [frame("bb")])).ok, false);
  assert.equal((await page.ask({ ...handshake, demand: { forStop: true, guarded: true } })).ok, false);
  assert.equal((await page.ask(handshake)).ok, true);
  assert.equal((await page.ask({ type: "stop", frames: [frame("00cc")] })).ok, true);
  assert.equal(page.output.unconfirmed, false);

  assert.equal((await page.ask(handshake)).ok, false, "no stop is owed now");
  assert.deepEqual(page.device.received.filter((hex) => hex !== "00"), ["01", "aa", "00cc"]);
});
