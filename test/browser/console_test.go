package browser

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

const (
	band, motor, odd, twin = "C0:00:00:00:00:01", "C0:00:00:00:00:02", "C0:00:00:00:00:03", "C0:00:00:00:00:04"

	undriven = "C0:00:00:00:00:09"

	simulation = `
devices:
  - id: ` + band + `
    name: Pulse Band
    services:
      - {uuid: 180d, characteristics: [{uuid: 2a37, properties: [notify], notify: {every: 10ms, repeat: true, hex: ["0048", "004c", "0047"]}}]}
      - {uuid: 180a, characteristics: [{uuid: 2a24, properties: [read, write], text: a-private-reading}, {uuid: 2a25, properties: [read], text: "1"}]}
      - {uuid: abcd, characteristics: [{uuid: abce, properties: [read], text: hidden}]}
  - {id: "` + motor + `", name: ST462A, services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}
  - {id: "` + twin + `", name: ST462A, services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}
  - {id: "` + undriven + `", name: BT05, services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}
  - {id: "` + odd + `", name: "<img src=x>\u202eab", services: [{uuid: 180f, characteristics: [{uuid: 2a19, properties: [read], hex: "50"}]}]}
`
	vibrate = "55030000010100"
)

var (
	stopFrames = []string{"55140000000000", "55090000000000", "55030000000000", "550400000000aa"}
	// A program's stop has the running output's off frame first.
	vibrateStop = []string{stopFrames[2], stopFrames[0], stopFrames[1], stopFrames[3]}
	suckStop    = []string{stopFrames[3], stopFrames[0], stopFrames[1], stopFrames[2]}
)

// home is an owner with the console open, and their assistant.
type home struct {
	*adapter
	server *server
	agent  agent
}

func newHome(t *testing.T, binary string, scripts ...string) home {
	b := launch(t, "WebBluetooth")
	h := home{adapter: b.emulate(bletest.NewPeripheral(t, simulation)), server: startServer(t, binary)}
	for _, script := range scripts {
		b.inject(script)
	}
	h.server.signIn(b)
	h.agent = h.server.newAgent("Assistant")
	return h
}

func (h home) allowMotor() {
	h.add(motor)
	h.click("May control", "ST462A")
	h.sees("Agents can also use")
}

func (h home) startMotor(seconds float64) (awaitStop func()) {
	h.t.Helper()
	return h.awaitingStop(func() {
		h.agent.ok(
			"set_strength",
			object{
				"device":           "ST462A",
				"primary_percent":  20,
				"duration_seconds": seconds,
				"reason":           "You asked for a gentle minute",
			},
		)
	})
}

// awaitingStop returns a check that the stop has followed what start began, and nothing else.
func (h home) awaitingStop(start func()) (awaitStop func()) {
	h.t.Helper()
	before := len(h.peripheral.Writes())
	start()
	before += slices.Index(h.peripheral.WrittenHex()[before:], vibrate)
	return func() {
		h.t.Helper()
		bletest.Eventually(
			h.t,
			"the stop arrives",
			func() bool { return slices.Contains(h.peripheral.WrittenHex()[before:], stopFrames[3]) },
		)
		written := h.peripheral.WrittenHex()[before:]
		first := slices.IndexFunc(written, func(hex string) bool { return slices.Contains(stopFrames, hex) })
		require.Equal(h.t, []string{vibrate}, slices.Compact(slices.Clone(written[:first])))
		require.Subset(h.t, stopFrames, written[first:])
	}
}

func (h home) requireLatched() {
	h.t.Helper()
	require.Contains(
		h.t,
		h.agent.call("set_strength", object{"device": "ST462A", "primary_percent": 20}),
		`"lock":"stop"`,
	)
}

func (h home) arm() {
	h.click("Arm again")
	h.seesNo("Stop is on")
}

// scenarios are tests of the built binary, by name.
type scenarios map[string]func(t *testing.T, binary string)

func (all scenarios) run(t *testing.T) {
	testenv.Require(t, "chromium")
	binary := testenv.Gattkeeper(t)
	for name, test := range all {
		t.Run(name, func(t *testing.T) { test(t, binary) })
	}
}

func TestConsole(t *testing.T) {
	scenarios{
		"reading, writing and capturing": readingWritingAndCapturing,
		"each way that an output stops":  eachWayThatAnOutputStops,
		"slow page timers":               slowPageTimers,
		"a phone with Bluefy's quirks":   aPhoneWithQuirks,
		"a reload":                       aReload,
		"a write that hangs":             aWriteThatHangs,
		"a reload during a write":        aReloadDuringAWrite,
		"what may be running":            whatMayBeRunning,
		"a device with no known stop":    aDeviceWithNoKnownStop,
	}.run(t)
}

func readingWritingAndCapturing(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.sees("No devices yet")
	h.review("empty")
	require.Contains(t, h.agent.call("read_bluetooth_device", object{"characteristic": "2a24"}), "no connected device")
	h.add(band)
	model := object{"device": "Pulse Band", "service": "180a", "characteristic": "2a24"}
	require.Contains(t, h.agent.call("read_bluetooth_device", model), "guard_denied")
	h.sees("An agent asks to read Pulse Band")
	h.review("request")
	h.click("Allow")
	h.sees("Agents can read")
	require.Contains(t, h.agent.ok("read_bluetooth_device", model), "a-private-reading")

	model["value_hex"] = "01ff"
	require.Contains(t, h.agent.call("write_bluetooth_device", model), "writes are not enabled")
	h.click("Allow…")
	require.Empty(t, h.peripheral.Writes())
	h.click("Allow it")
	h.sees("send it raw writes")
	h.agent.ok("write_bluetooth_device", model)
	require.Equal(t, []string{"01ff"}, h.peripheral.WrittenHex())

	heartRate := object{"device": "Pulse Band", "characteristic": "2a37"}
	require.Contains(t, h.agent.ok("read_bluetooth_device", heartRate), `"heart_rate"`)
	activity := h.peripheral.Activity(band)
	require.Contains(t, h.agent.ok("read_bluetooth_device", heartRate), `"age_ms"`)
	require.Equal(t, activity, h.peripheral.Activity(band), "the second came from the cache")
	h.text(
		`(window.sent = [], window.send = WebSocket.prototype.send, WebSocket.prototype.send = function (m) { sent.push([performance.now(), m]); send.call(this, m); })`,
	)
	h.await(`sent.length >= 4`)
	require.Equal(
		t,
		"true",
		h.text(
			`sent.filter(([, m]) => m.includes('"value"')).every(([at], i, all) => i === 0 || at - all[i - 1][0] >= 495)`,
		),
		"100 Hz costs two messages a second",
	)
	require.Contains(
		t,
		h.agent.ok("ble_subscribe", object{"device": "Pulse Band", "characteristic": "2a37", "count": 50}),
		`"notification_count":50,"dropped_count":0`,
	)

	slowest := object{"device": "Pulse Band", "reading": "heart_rate", "below": 72}
	require.Contains(t, h.agent.ok("watch_device", slowest), `"ended_by":"condition"`)

	require.Contains(t, h.agent.ok("ble_inspect", object{"device": "Pulse Band"}), `"partial":true`)
	require.Contains(
		t,
		h.agent.call("ble_read", object{"device": "Pulse Band", "characteristic": "abce"}),
		"More services",
	)
	h.agent.ok("ble_capture", object{"device": "Pulse Band", "output": "tab.blea.jsonl", "observe_duration": 0.2})
	local, file := filepath.Join(h.server.home, "local.blea.jsonl"), filepath.Join(h.server.home, "sim.yaml")
	require.NoError(t, os.WriteFile(file, []byte(simulation), 0o600))
	h.server.run("capture", "--radio", "sim:"+file, "--device", band, "--output", local, "--observe-duration", "0.2")
	changes := h.server.run(
		"diff",
		local,
		filepath.Join(h.server.home, "default", "tab.blea.jsonl"),
		"--allow-different-devices",
		"--json",
	)
	require.Contains(t, changes, `"not_compared":["characteristic Serial Number String (2a25)","service abcd"`)
	require.NotRegexp(t, `"path":"[^"]*(abcd|abce|2a25)`, changes)

	h.click("Pulse Band")
	h.sees("Partial view")
	h.sees("bpm")
	h.await(`document.querySelector(".chart .line").getAttribute("d").split("L").length > 2`)
	h.review("device-access", ".halves")
	h.click("Read Model Number String")
	h.sees("01ff · just now")
	h.review("device")
	h.review("explorer", "section:has(.cards)")
	h.click("Devices")
	h.add(odd)
	require.Equal(t, "<img src=x>ab", h.text(`[...document.querySelectorAll("article h2")].at(-1).textContent`))
	h.click("Activity")
	h.sees("Record it in a file: tab.blea.jsonl")
	for _, reading := range []string{"a-private-reading", "612d70726976617465", "heart_rate"} {
		require.NotContains(t, string(h.server.stored()), reading)
	}
}

func eachWayThatAnOutputStops(t *testing.T, binary string) {
	h := newHome(t, binary)
	h.allowMotor()
	h.agent.ok(
		"play_strength_sequence",
		object{"output": "suck", "primary_values_percent": []int{10, 20, 5}, "step_duration_seconds": 0.5},
	)
	h.sees("its sequence ended")
	require.Equal(
		t,
		slices.Concat([]string{"550400000119aa", "550400000133aa", "55040000010caa"}, suckStop),
		h.peripheral.WrittenHex()[:7],
	)

	awaitStop := h.startMotor(60)
	h.sees("You asked for a gentle minute")
	h.review("running")
	h.click("Less")
	h.sees("Sent “Less”")
	require.Contains(t, h.agent.ok("check_signals", nil), `"name":"less","count":1,"new_count":1`)
	require.Contains(
		t,
		h.agent.ok("set_strength", object{"primary_percent": 20}),
		`"name":"less","count":1,"new_count":0`,
	)
	h.click("Stop")
	awaitStop()
	h.sees("Nothing will resume")
	h.requireLatched()
	h.review("stopped")
	h.arm()

	t.Log("the link goes silent")
	awaitStop = h.startMotor(60)
	h.server.wire.Silence()
	awaitStop()
	bletest.Eventually(
		t,
		"the agent is told",
		func() bool { return strings.Contains(h.agent.call("device_status", nil), `"stop_unconfirmed":true`) },
	)
	h.server.wire.Restore()
	bletest.Eventually(
		t,
		"the stop is confirmed",
		func() bool { return strings.Contains(h.agent.call("device_status", nil), `"stop_unconfirmed":false`) },
	)

	t.Log("Esc with the network down")
	awaitStop = h.startMotor(60)
	h.server.wire.Silence()
	must(chromedp.Run(h.ctx, chromedp.KeyEvent(kb.Escape)))
	h.sees("The server has not been reached yet")
	awaitStop()
	h.server.wire.Restore()
	h.sees("Nothing will resume")
	h.requireLatched()
	h.server.run("arm")
	h.await(`!document.body.innerText.includes("Stop is on") && document.body.innerText.includes("Online")`)

	t.Log("the server is killed")
	awaitStop = h.startMotor(60)
	h.server.kill()
	awaitStop()
	h.sees("Out of touch")
	h.server.start()
	h.sees("Online")
	bletest.Eventually(
		t,
		"what was left is settled",
		func() bool { return strings.Contains(h.server.run("status", "--json"), `"running":[]`) },
	)

	t.Log("the device drops out")
	awaitStop = h.startMotor(60)
	h.mu.Lock()
	require.NoError(t, h.conns[motor].Close(t.Context()))
	h.mu.Unlock()
	awaitStop()
	bletest.Eventually(
		t,
		"the stop is confirmed",
		func() bool { return strings.Contains(h.server.run("status", "--json"), `"running":[]`) },
	)

	t.Log("the page is frozen")
	awaitStop = h.startMotor(60)
	h.closing.Store(true)
	h.text(`document.dispatchEvent(new Event("freeze"))`)
	awaitStop()
	h.sees("hidden or frozen")
	h.closing.Store(false)

	t.Log("what a raw write started")
	h.click("ST462A")
	for _, label := range []string{"Allow raw writes…", "Allow them", "Unlock “raw”…", "Unlock it"} {
		h.click(label)
	}
	h.sees("Unlocked: raw")
	for _, offline := range []bool{false, true} {
		awaitStop = h.awaitingStop(
			func() { h.agent.ok("write_bluetooth_device", object{"characteristic": "ffe1", "value_hex": vibrate}) },
		)
		if offline {
			h.server.wire.Silence()
			h.click("Stop")
		} else {
			h.server.run("stop")
		}
		awaitStop()
		h.server.wire.Restore()
		h.sees("Nothing will resume")
		h.arm()
	}

	t.Log("revocation")
	awaitStop = h.startMotor(60)
	h.click("Remove… ST462A")
	h.click("Remove it")
	awaitStop()
	h.sees("This device is not on your list")
	h.click("Devices")
	h.sees("No devices yet")
}

func slowPageTimers(t *testing.T, binary string) {
	h := newHome(
		t,
		binary,
		`for (const name of ["setTimeout", "setInterval"]) { const real = window[name]; window[name] = (act, ms) => real(act, Math.max(ms, 60000)); }`,
	)
	h.allowMotor()
	// With the server cut off, only the page can send the keepalive and the stop.
	awaitStop := h.startMotor(2)
	h.server.wire.Silence()
	awaitStop()
	h.server.wire.Restore()
	require.Equal(t, slices.Concat([]string{vibrate, vibrate}, vibrateStop), h.peripheral.WrittenHex()[:6])

	// It outlasts its first lease only if the page renews that.
	h.sees("Online")
	h.startMotor(5)()
	h.await(`document.body.innerText.includes("its time was up") && !document.body.innerText.includes("RUNNING NOW")`)
}

const bluefy = `
	for (const { prototype } of [BluetoothRemoteGATTService, BluetoothRemoteGATTCharacteristic]) {
		const { get } = Object.getOwnPropertyDescriptor(prototype, "uuid");
		Object.defineProperty(prototype, "uuid", { get() { return get.call(this).slice(4, 8).toUpperCase(); } });
	}
	Object.defineProperty(BluetoothRemoteGATTCharacteristic.prototype, "properties", { get: () => ({}) });
	for (const name of ["writeValueWithResponse", "writeValueWithoutResponse", "getDescriptors"]) delete BluetoothRemoteGATTCharacteristic.prototype[name];
	window.hide = (hidden) => {
		Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
		document.dispatchEvent(new Event("visibilitychange"));
	};`

func aPhoneWithQuirks(t *testing.T, binary string) {
	h := newHome(t, binary, bluefy, `Object.defineProperty(navigator, "userAgent", { value: "iPhone Bluefy" })`)
	h.allowMotor()
	awaitStop := h.startMotor(60)
	h.text("hide(true)")
	awaitStop()
	require.Contains(t, h.agent.call("set_strength", object{"primary_percent": 20}), `"ok":false`)
	awaitStop()
}

func aReload(t *testing.T, binary string) {
	h := newHome(t, binary)
	second := h.keepEmulation()
	h.allowMotor()
	awaitStop := h.startMotor(60)

	h.server.kill()
	awaitStop()
	h.click("Stop")
	second.sees("The server has not been reached yet")
	h.inject(`window.reloaded = true`)
	h.server.start()
	h.open(h.server.origin + "/bridge")
	h.await("window.reloaded")
	h.sees("Nothing will resume")
	h.requireLatched()
	h.arm()
}
