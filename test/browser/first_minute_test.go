package browser

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheFirstMinute(t *testing.T) {
	scenarios{
		"the demo":                      theDemo,
		"when a device cannot be added": whenADeviceCannotBeAdded,
	}.run(t)
}

func theDemo(t *testing.T, binary string) {
	b, s := launch(t, ""), startServer(t, binary, "--radio", "demo")
	s.signIn(b)
	b.sees("Try the demo")
	b.sees("21.5")
	b.review("demo")
	b.click("Show a live reading")
	b.await(`/7\d bpm\s+just now/.test(document.querySelector(".tiles")?.innerText)`)
	b.review("demo-reading")

	b.click("Play a sample request")
	b.sees("Sample request")
	b.review("demo-request")
	b.click("Allow")
	b.sees("Running now")
	b.click("Devices")
	b.click("Hide these steps")
	b.await(`document.querySelector(".pattern")`)
	b.review("demo-run")
	b.click("Stop")
	b.await(`document.title === "Stop is on · Gattkeeper"`)
	require.Contains(t, s.run("status", "--json"), `"running":[]`)
}

func whenADeviceCannotBeAdded(t *testing.T, binary string) {
	h := newHome(t, binary)
	// These are Chromium's own errors.
	for _, each := range []struct{ message, advice string }{
		{"User cancelled the requestDevice() chooser.", "close its own app"},
		{"User denied the browser permission to scan for Bluetooth devices.", "privacy settings"},
		{"Bluetooth adapter not available.", "Turn it on"},
	} {
		h.text(`navigator.bluetooth.requestDevice = () => Promise.reject(new DOMException("` +
			each.message + `", "NotFoundError"))`)
		h.click("Add a device")
		h.await(`document.querySelector("main [role=alert]")?.textContent.includes("` + each.advice + `")`)
	}

	h.text(`(delete navigator.bluetooth.requestDevice, window.connect = BluetoothRemoteGATTServer.prototype.connect,
		BluetoothRemoteGATTServer.prototype.connect = () => Promise.reject(new Error("Connection attempt failed.")))`)
	h.wanted.Store(motor)
	h.click("Add a device")
	h.sees("It could not be connected. Check that it is on")
	h.review("failed-connection", "article")
	h.text(`BluetoothRemoteGATTServer.prototype.connect = connect`)
	h.sees("In this tab")
}
