// How the page runs and stops a device, judged by what the peripheral received.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

import { frame, openPage, Peripheral, Storage } from "./page.js";

// An ST462A's frames. Each stop is in the order that the server gives it while that output runs.
const vibrate = "55030000010100";
const suck = "550400000119aa";
const plainStop = ["55140000000000", "55090000000000", "55030000000000", "550400000000aa"];
const vibrateStop = ["55030000000000", "55140000000000", "55090000000000", "550400000000aa"];
const suckStop = ["550400000000aa", "55140000000000", "55090000000000", "55030000000000"];

const frames = (list) => list.map((hex) => frame(hex));
const programOf = (on, stop, more) => ({
  steps: [{ frames: [frame(on)] }], deadlineMs: 60_000, stop: frames(stop), guarded: true, ...more,
});
const sucking = programOf(suck, suckStop);
const vibrating = programOf(vibrate, vibrateStop);
const records = (storage) => Object.keys(storage).filter((key) => key.startsWith("owed stop: "));

/** Opens a page whose device runs a program, and has received nothing since. */
async function running(program = sucking) {
  const page = await openPage();
  assert.equal((await page.run(program)).ok, true);
  page.device.received.length = 0;
  return page;
}

async function pressAndArm(page) {
  page.bridge.latch.press();
  await page.pass(1000);
  await page.bridge.latch.arm({ deliveries: page.bridge.latch.deliveries });
}

test("the record is stored before the first frame, and goes when the stop is acknowledged", async () => {
  const page = await openPage();
  const setItem = page.storage.setItem.bind(page.storage);
  const receivedAtSave = [];
  Object.defineProperty(page.storage, "setItem", {
    value(key, value) {
      receivedAtSave.push(page.device.received.length);
      setItem(key, value);
    },
  });
  await page.run({ ...sucking, durationMs: 500 });
  assert.deepEqual([receivedAtSave, records(page.storage)], [[0], ["owed stop: motor"]]);
  await page.pass(1000);
  assert.deepEqual([page.device.received, records(page.storage)], [[suck, ...suckStop], []]);
  assert.deepEqual(page.server.messages.filter(({ type }) => type === "ended").map(({ why }) => why), ["time"]);
});

for (const [name, start] of Object.entries({
  "a program": (page) => page.run(sucking),
  "a harmless program": (page) => page.run({ ...sucking, guarded: false }),
  "a raw write": (page) => page.writeRaw(suck, frames(plainStop)),
})) {
  test(`with storage that cannot be written, ${name} does not start`, async () => {
    const page = await openPage();
    page.storage.fill();
    const result = await start(page);
    await page.pass(5000);
    assert.match(result.error, /storage/);
    assert.ok(!page.device.received.includes(suck));
    assert.deepEqual([page.output.run, page.output.unconfirmed], [undefined, false]);
  });
}

test("storage that fills during a run ends it at the next program, with its own off frame first", async () => {
  const page = await running();
  page.storage.fill();
  assert.equal((await page.run(vibrating)).ok, false);
  assert.deepEqual(page.device.received, suckStop);
});

test("Stop holds, and is delivered later, with storage that cannot be written", async () => {
  const page = await running();
  page.storage.fill();
  page.server.reachable = false;
  page.bridge.latch.press();
  await page.pass(500);
  assert.deepEqual([page.device.received, page.bridge.latch.undelivered], [suckStop, true]);
  page.server.reachable = true;
  await page.pass(1000);
  assert.deepEqual([page.server.status.owner_stopped, page.bridge.latch.on], [true, true]);
});

const badChecksum = frame(suck, { checksum: { kind: "crc8", from: 0, to: 6, at: 6 } });

for (const text of ["{", "", "null", "{}", '{"name":"ST462A","frames":[]}', JSON.stringify({ frames: [badChecksum] })]) {
  test(`the unreadable record ${JSON.stringify(text.slice(0, 30))} is a stop that is owed`, async () => {
    const page = await openPage({ storage: new Storage({ "owed stop: motor": text }) });
    assert.equal(page.output.unconfirmed, true);
    assert.equal((await page.ask({ type: "connect" })).ok, true);
    assert.equal((await page.run(sucking)).ok, false);
    assert.deepEqual([page.device.received, page.storage["owed stop: motor"]], [[], text]);

    assert.equal((await page.ask({ type: "stop", frames: frames(plainStop) })).ok, true);
    assert.equal((await page.run(sucking)).ok, true);
    assert.deepEqual(page.device.received, [...plainStop, suck]);
  });
}

test("an unreadable record of an absent device is shown, hinders no other, and goes at the owner's word", async () => {
  const page = await openPage({ storage: new Storage({ "owed stop: gone": "{" }) });
  assert.equal((await page.run(sucking)).ok, true);
  assert.deepEqual(page.bridge.absent.map((output) => [output.device.id, output.unconfirmed]), [["gone", true]]);
  page.bridge.absent[0].confirmOff();
  assert.deepEqual(records(page.storage), ["owed stop: motor"]);
});

/** Says that the page's device is the one that had an earlier id. */
async function confirmIdentity(page, earlierID) {
  page.tell({ type: "welcome", devices: [{ id: page.device.id, registeredAs: page.device.id }] });
  page.bridge.adoptRecords([{ id: page.device.id, earlier_ids: [earlierID.toUpperCase()] }]);
  await page.pass(500);
}

for (const [id, kept] of [["motor", []], ["a new id", ["owed stop: motor"]]]) {
  test(`what a raw write started is stopped after a reload, under ${id}`, async () => {
    const before = await openPage();
    assert.equal((await before.writeRaw(suck, frames(plainStop))).ok, true);
    const page = await openPage({ storage: before.storage, device: new Peripheral(id) });
    assert.deepEqual(page.device.received, []);
    page.server.reachable = false;
    page.bridge.latch.press();
    await page.pass(500);
    assert.deepEqual([page.device.received, records(page.storage)], [plainStop, kept]);
  });
}

test("a Stop while a raw write's device is absent is owed, even after arming", async () => {
  const { storage, writeRaw } = await openPage();
  await writeRaw(suck, frames(plainStop));
  await pressAndArm(await openPage({ storage, device: null }));
  assert.deepEqual((await openPage({ storage })).device.received, plainStop);
});

test("a raw write outlasts the socket, and is stopped before its device is let go", async () => {
  const page = await openPage();
  await page.writeRaw(suck, frames(plainStop));
  page.bridge.socket.hangUp();
  await page.pass(2000);
  assert.deepEqual(page.device.received, [suck]);
  page.tell({ type: "revoked" });
  await page.pass(500);
  assert.deepEqual([page.device.received, records(page.storage)], [[suck, ...plainStop], []]);
});

// The released page wrote this, when Stop was pressed with the network down and the device out of range.
const released = JSON.parse(readFileSync(new URL("testdata/released-storage.json", import.meta.url)));

for (const id of ["motor", "a new id"]) {
  test(`the released page's storage opens whole, under ${id}`, async () => {
    const page = await openPage({ storage: new Storage(released), device: new Peripheral(id) });
    assert.deepEqual(page.device.received, plainStop);
    await confirmIdentity(page, "motor");
    assert.deepEqual(records(page.storage), []);
    assert.ok(page.server.calls.includes("POST /api/stop"));
    assert.equal((await page.run(sucking)).cause, "stopped");
  });
}

test("a Stop that the released page had delivered stays on, and is not sent again", async () => {
  const page = await openPage({ storage: new Storage({ stop: "known to the server" }) });
  assert.deepEqual([page.bridge.latch.on, page.server.calls.includes("POST /api/stop")], [true, false]);
});

test("a stop stays owed until the owner says which of two devices of one name is back", async () => {
  const record = released["owed stop: motor"];
  const page = await openPage({ storage: new Storage({ "owed stop: a": record, "owed stop: b": record }) });
  assert.deepEqual([page.device.received, records(page.storage)], [plainStop, ["owed stop: a", "owed stop: b"]]);
  await confirmIdentity(page, "b");
  assert.deepEqual([page.device.received, records(page.storage)], [[...plainStop, ...plainStop], ["owed stop: a"]]);
});

test("the owner's Stop is sent to a device that is thought to be off, however often", async () => {
  const page = await running();
  for (let i = 0; i < 3; i++) await pressAndArm(page);
  assert.deepEqual(page.device.received, [...suckStop, ...suckStop, ...suckStop]);
});

for (const [name, overtake, stop] of [
  ["a stop", (page) => page.ask({ type: "stop", frames: frames(plainStop) }, 0), plainStop],
  ["the loss of its socket", (page) => page.bridge.socket.hangUp(), []],
]) {
  test(`a request that waits for the server's word on Stop is overtaken by ${name}`, async () => {
    const page = await openPage({ storage: new Storage({ stop: "known to the server" }) });
    await Promise.all([page.run(sucking), overtake(page)]);
    await page.pass(500);
    assert.deepEqual([page.device.received, page.bridge.latch.on], [stop, false]);
  });
}

test("a request that comes after a stop waits for it", async () => {
  const page = await running();
  await page.ask({ type: "stop", frames: frames(suckStop) }, 1);
  assert.equal((await page.run(vibrating)).ok, true);
  assert.deepEqual(page.device.received, [...suckStop, vibrate]);
});

test("a stop that cannot be acknowledged is sent again only if the link is lost soon after", async () => {
  for (const [lostAfterMs, expected] of [[1000, [...suckStop, ...suckStop]], [33_000, suckStop]]) {
    const device = new Peripheral();
    Object.assign(device.properties, { write: false, writeWithoutResponse: true });
    const page = await openPage({ device });
    await page.run(sucking);
    assert.equal((await page.ask({ type: "stop", frames: frames(suckStop) })).unacknowledged, true);
    await page.pass(lostAfterMs);
    device.gatt.disconnect();
    await page.pass(2000);
    assert.deepEqual(device.received, [suck, ...expected]);
  }
});

test("a stop behind a write that hangs is unconfirmed within 2 s, and arrives on the next link", async () => {
  const page = await running({ ...sucking, keepaliveMs: 200 });
  page.device.writeMs = Infinity;
  await page.pass(200);
  page.server.reachable = false;
  page.bridge.latch.press();
  let shown = false;
  page.bridge.addEventListener("change", () => (shown = page.output.unconfirmed));
  await page.pass(1999);
  assert.deepEqual([page.device.received, shown], [[suck], true]);
  page.device.writeMs = 10;
  await page.pass(15_000);
  assert.deepEqual([page.device.received, shown], [[suck, ...suckStop], false]);
});

test("a stop that takes 1.5 s a write delivers every frame, and ends confirmed", async () => {
  const page = await running();
  page.device.writeMs = 1500;
  page.bridge.latch.press();
  await page.pass(5999);
  assert.deepEqual([page.output.unconfirmed, records(page.storage).length], [true, 1]);
  await page.pass(10);
  assert.deepEqual([page.device.received, page.output.unconfirmed, records(page.storage)], [suckStop, false, []]);
});

for (const event of ["pagehide", "freeze"]) {
  for (const [name, before] of Object.entries({
    "the link is quiet": async () => {},
    "a write is in flight": (page) => page.pass(101),
    "a stop already waits behind a write": async (page) => {
      await page.pass(101);
      page.bridge.latch.press();
    },
  })) {
    test(`on ${event} the running output's off frame goes first, when ${name}`, async () => {
      const page = await running({ ...sucking, keepaliveMs: 190 });
      page.device.writeMs = 45;
      await before(page);
      page.device.received.length = 0;
      page.fire(event);
      // Nothing is awaited, since the page gets no further turn.
      assert.deepEqual([...new Set(page.device.received)], suckStop);
      assert.deepEqual(records(page.storage), ["owed stop: motor"]);
    });
  }
}

test("the running output's off frame goes first in the server's stop, whatever order that has", async () => {
  const page = await running();
  assert.equal((await page.ask({ type: "stop", frames: frames(plainStop) })).ok, true);
  assert.deepEqual(page.device.received, suckStop);
});

test("the running output's off frame goes first after a raw write was announced", async () => {
  const page = await running();
  assert.equal((await page.writeRaw(vibrate, frames(plainStop))).ok, false);
  await pressAndArm(page);
  assert.deepEqual(page.device.received, suckStop);
});

test("the running output's off frame goes first while the next program has yet to turn it off", async () => {
  const page = await running();
  await page.run({ ...vibrating, prelude: [frame(suckStop[0])], preludeGapMs: 1000 });
  await pressAndArm(page);
  assert.deepEqual(page.device.received, suckStop);
});

test("a new link, and a new page, get the cold stop in its own order", async () => {
  const coldStop = [...suckStop, suckStop[0]];
  const page = await running({ ...sucking, coldStop: frames(coldStop) });
  const storage = new Storage(page.storage);
  page.device.gatt.disconnect();
  await page.pass(2000);
  assert.deepEqual(page.device.received, coldStop);
  assert.deepEqual((await openPage({ storage })).device.received, coldStop);
});

test("a server's stop with other frames follows the one that is on its way", async () => {
  const page = await running(programOf(suck, [suckStop[0]]));
  page.bridge.latch.press();
  assert.equal((await page.ask({ type: "stop", frames: frames(plainStop) })).ok, true);
  assert.deepEqual(page.device.received, [suckStop[0], ...plainStop]);
});

test("a stop with no frames leaves a harmless program as it is, and stops one that moves", async () => {
  for (const [guarded, expected] of [[false, []], [true, suckStop]]) {
    const page = await running({ ...sucking, guarded });
    assert.equal((await page.ask({ type: "stop" })).ok, true);
    assert.deepEqual([page.device.received, page.output.run, records(page.storage)], [expected, undefined, []]);
  }
});

test("a harmless program that has no stop runs, and is owed nothing when its link is lost", async () => {
  const page = await running({ ...sucking, guarded: false, stop: null });
  page.device.gatt.disconnect();
  assert.equal(page.output.unconfirmed, false);
  await page.pass(2000);
  assert.deepEqual([page.device.received, records(page.storage)], [[], []]);
});

const sum = { kind: "sum", from: 0, to: 6, at: 6 };
for (const [name, bad] of Object.entries({
  "an unknown checksum": badChecksum,
  "a checksum named after a property of every object": frame(suck, { checksum: { ...sum, kind: "toString" } }),
  "a checksum that goes past the end": frame(suck, { checksum: { ...sum, at: 7 } }),
  "a checksum that covers too much": frame(suck, { checksum: { ...sum, to: 8 } }),
  "a checksum that begins before the start": frame(suck, { checksum: { ...sum, from: -1 } }),
  "a checksum that runs backwards": frame(suck, { checksum: { ...sum, from: 4, to: 2 } }),
  "a counter past the end": frame(suck, { counterAt: 7 }),
  "bytes that are not hex": frame("55zz"),
})) {
  test(`nothing is sent of a command that has a frame with ${name}`, async () => {
    const page = await openPage();
    const list = [frame(vibrate), bad];
    const results = [await page.ask({ type: "frames", frames: list }), await page.ask({ type: "stop", frames: list })];
    for (const part of ["prelude", "stop", "coldStop"]) results.push(await page.run({ ...sucking, [part]: list }));
    results.push(await page.run({ ...sucking, steps: [{ frames: [frame(suck)], holdMs: 10 }, { frames: list }] }));
    results.push(await page.writeRaw(suck, list));
    assert.deepEqual(page.device.received, []);
    assert.deepEqual(results.map(({ reason }) => reason), Array(7).fill("protocol_error"));
  });
}

test("a stop whose frames are refused still ends the program, with the program's own stop", async () => {
  const page = await running();
  assert.equal((await page.ask({ type: "stop", frames: [badChecksum] })).reason, "protocol_error");
  assert.deepEqual(page.device.received, suckStop);
});

test("arming names the Stop that was shown, or after a press of its own one that was fetched since", async () => {
  const { bridge, server, pass } = await openPage();
  const armWith = async (generation, deliveries) => {
    await bridge.latch.arm({ generation, deliveries });
    return server.calls.at(-1);
  };
  server.status.stop_generation = 8;
  assert.equal(await armWith(7, 0), 'POST /api/arm {"stop_generation":7}');
  assert.equal(await armWith(0, 0), 'POST /api/arm {"stop_generation":0}');
  assert.equal(await armWith(undefined, 0), "POST /api/arm");
  bridge.latch.press();
  await pass(10);
  assert.equal(await armWith(7, 0), 'POST /api/arm {"stop_generation":8}');
  assert.equal(bridge.latch.on, false);
});

const linux = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/145.0.0.0 Safari/537.36";
const on = (system) => linux.replace("X11; Linux x86_64", system);
const chromeOS = on("X11; CrOS x86_64 14541.0.0");
const mac = on("Macintosh; Intel Mac OS X 10_15_7");

for (const [name, expected, userAgent, platform, maxTouchPoints, hinted] of [
  ["an Android phone", true, on("Linux; Android 10; K"), "Linux armv81", 5, "Android"],
  ["Android asking for the desktop site", true, linux, "Linux armv81", 5, "Linux"],
  ["Android asking for the desktop site, on a monitor", true, linux, "Linux armv81", 0, "Linux"],
  ["Android that passes for ChromeOS", true, chromeOS, "Linux x86_64", 0, "Android"],
  ["Linux with a touch screen, which may be Android", true, linux, "Linux x86_64", 5, "Linux"],
  ["an iPad", true, mac, "MacIntel", 5],
  ["an unknown system", true, "Mozilla/5.0", "", 0],
  ["Linux", false, linux, "Linux x86_64", 0, "Linux"],
  ["ChromeOS", false, chromeOS, "Linux x86_64", 0, "Chrome OS"],
  ["a Mac", false, mac, "MacIntel", 0, "macOS"],
  ["Windows with a touch screen", false, on("Windows NT 10.0; Win64; x64"), "Win32", 10, "Windows"],
]) {
  test(`${name} is taken for a ${expected ? "phone" : "computer"}`, async () => {
    globalThis.navigator = { userAgent, platform, maxTouchPoints, userAgentData: hinted && { platform: hinted } };
    // The query makes Node evaluate the module afresh.
    const { isPhone } = await import(`../../internal/surface/web/console/bridge/support.js?${encodeURIComponent(name)}`);
    assert.equal(isPhone, expected);
  });
}

test("a stop with no frames ends a program that came before it and is still waiting", async () => {
  const page = await running();
  page.device.writeMs = 300;
  page.tell({ type: "stop", correlationId: "a", frames: sucking.stop });
  page.tell({ type: "run", correlationId: "b", programId: "late", expiresAt: 1e9, program: vibrating });
  page.tell({ type: "stop", correlationId: "c", frames: [] });
  await page.pass(2500);
  assert.deepEqual([page.device.received, page.output.state.phase], [suckStop, "idle"]);
});
