package browser

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

// heldWrites keeps each write from the browser while window.hang is set, until the test calls release.
const heldWrites = `if (window.BluetoothRemoteGATTCharacteristic) {
	const proto = BluetoothRemoteGATTCharacteristic.prototype, write = proto.writeValueWithResponse;
	proto.writeValueWithResponse = async function (bytes) {
		if (window.hang) await new Promise((resolve) => (window.release = resolve));
		return write.call(this, bytes);
	};
}`

func aWriteThatHangs(t *testing.T, binary string) {
	h := newHome(t, binary, heldWrites)
	h.allowMotor()
	awaitStop := h.startMotor(60)
	h.text("window.hang = true")
	h.await("window.release")
	h.server.wire.Silence()
	h.click("Stop")
	h.sees("Its stop is unconfirmed")
	h.sees("The server has not been reached yet")
	require.NotRegexp(t, `(?i)has sent|stopped|no stop left|nothing is running`, h.text("document.body.innerText"))
	require.NotContains(t, h.peripheral.WrittenHex(), vibrateStop[0])
	h.review("unconfirmed")

	h.text("(window.hang = false, release())")
	awaitStop()
	h.sees("This tab has no stop left to send")
	require.NotContains(t, h.text("document.body.innerText"), "unconfirmed")
}

// busyStack imitates a stack that refuses a write while another is in flight, as one is for the first 80 ms of pagehide.
// It also answers the page's warning about leaving.
const busyStack = `if (window.BluetoothRemoteGATTCharacteristic) {
	const proto = BluetoothRemoteGATTCharacteristic.prototype, write = proto.writeValueWithResponse;
	let busyUntil = 0;
	addEventListener("beforeunload", (event) => event.stopImmediatePropagation());
	addEventListener("pagehide", () => (busyUntil = performance.now() + 80));
	proto.writeValueWithResponse = function (bytes) {
		if (performance.now() >= busyUntil) return write.call(this, bytes);
		return Promise.reject(new DOMException("GATT operation already in progress.", "NetworkError"));
	};
}`

// keepEmulation opens a second tab, since reloading the only page that uses Bluetooth would end the emulation.
func (h home) keepEmulation() *tab {
	second := h.newTab(h.server.origin + "/bridge")
	second.sees("Online")
	h.bringToFront()
	return second
}

func aReloadDuringAWrite(t *testing.T, binary string) {
	h := newHome(t, binary, busyStack)
	h.keepEmulation()
	h.allowMotor()
	h.agent.ok("set_strength", object{"device": "ST462A", "output": "suck", "primary_percent": 20})
	h.closing.Store(true)
	h.inject(`window.reloaded = true`)
	h.text("location.reload()")
	h.await("window.reloaded")

	isStop := func(hex string) bool { return slices.Contains(stopFrames, hex) }
	bletest.Eventually(
		t,
		"a stop frame arrives",
		func() bool { return slices.ContainsFunc(h.peripheral.WrittenHex(), isStop) },
	)
	written := h.peripheral.WrittenHex()
	require.Equal(t, suckStop[0], written[slices.IndexFunc(written, isStop)])
	h.sees("Turn ST462A off by hand")
	h.sees("Add the device again")
	h.await(`document.querySelectorAll("#now .danger").length === 1`)
	h.review("reloaded")
}

// scriptedStatus adds window.extra to the server's status, and notes the calls that answer it. Arming is refused.
const scriptedStatus = `{
	const real = fetch;
	window.calls = [];
	window.fetch = async (url, options) => {
		if (url === "/api/status") return Response.json({ ...(await (await real(url, options)).json()), ...window.extra });
		if (!/^\/api\/(arm|unconfirmed)/.test(url)) return real(url, options);
		calls.push([options.method, url, options.body].join(" ").trim());
		return url === "/api/arm" ? Response.json({ message: "a later Stop is on" }, { status: 409 }) : Response.json({});
	};
	window.serverSays = (extra) => {
		window.extra = extra;
		dispatchEvent(new Event("focus"));
	};
}`

func whatMayBeRunning(t *testing.T, binary string) {
	h := newHome(t, binary, scriptedStatus)
	h.allowMotor()
	h.sees("Nothing is running")
	h.text(`serverSays({ running: [
		{ device: "a", name: "Far Motor", outputs: "a raw write", actor: "Assistant", reason: "A test", untimed: true },
		{ device: "b", name: "Near Motor", outputs: "vibrate 20%", actor: "Assistant", reason: "", remaining_seconds: 600 },
	] })`)
	h.sees("may be running until it is stopped")
	h.await(
		`[...document.querySelectorAll("[role=timer]")].map((e) => e.closest(".row").innerText.includes("Near")) == "true"`,
	)
	h.review("untimed")

	h.text(`serverSays({ running: [
		{ device: "", name: "", stop_unconfirmed: true, problem: "unexpected end of JSON input" },
	] })`)
	h.sees("cannot be read: unexpected end of JSON input")
	require.NotRegexp(t, `(?i)nothing is running|sent again`, h.text("document.body.innerText"))
	h.review("unreadable")
	h.click("They are all off")
	h.await(`calls.at(-1) === "DELETE /api/unconfirmed/unknown"`)

	h.text(`(localStorage.setItem("owed stop: gone", "{"), serverSays({}), dispatchEvent(new StorageEvent("storage")))`)
	h.sees("This browser's record cannot be read")
	h.await(`!document.body.innerText.includes("JSON")`)
	h.click("They are all off")
	h.sees("Nothing is running")

	h.text(`serverSays({ owner_stopped: true, stop_generation: 7 })`)
	h.click("Arm again")
	h.await(`document.getElementById("toast").textContent === "A later Stop is on."`)
	require.Equal(t, `POST /api/arm {"stop_generation":7}`, h.text("calls.at(-1)"))
	h.sees("Nothing will resume")
}

func aDeviceWithNoKnownStop(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.add(undriven)
	write := object{"device": "BT05", "characteristic": "ffe1", "value_hex": "01"}
	for _, wants := range []string{"write raw bytes to", "unlock “raw” on"} {
		require.Contains(t, h.agent.call("write_bluetooth_device", write), "guard_denied")
		h.sees("An agent asks to " + wants + " BT05")
		h.click("Allow…")
		h.click("Allow it")
		h.seesNo("An agent asks")
	}
	h.agent.ok("write_bluetooth_device", write)
	h.sees("knows no stop for it")

	h.text(`document.getElementById("stop").click()`)
	h.sees("Nothing will resume")
	h.sees("knows no stop for it")
	h.review("no-stop-known")
	h.click("It is off")
	h.await(`!document.body.innerText.includes("May be running")`)
	h.arm()
	require.Contains(t, h.server.run("status"), "Nothing is running")
	require.Equal(t, []string{"01"}, h.peripheral.WrittenHex())
}
