package browser

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

func TestTheConsoleNamesAnAssumedModel(t *testing.T) {
	testenv.Require(t, "chromium")
	const shortName = `devices: {id: "` + motor + `", name: "116", services: {uuid: ffe0, characteristics: {uuid: ffe1, properties: write}}}`
	b := launch(t, "WebBluetooth")
	h := home{adapter: b.emulate(bletest.NewPeripheral(t, shortName)), server: startServer(t, testenv.Gattkeeper(t))}
	h.server.signIn(b)
	h.agent = h.server.newAgent("Assistant")
	h.add(motor)
	h.sees("assumed to be the model SVAKOM (second protocol)")

	request := object{"primary_percent": 20, "duration_seconds": 1}
	require.Contains(t, h.agent.call("set_strength", request), "guard_denied")
	h.await(`document.querySelector(".request")?.textContent.includes("SVAKOM (second protocol)")`)
	require.Empty(t, h.peripheral.Writes())
	h.click("Allow")
	h.sees("Agents can also use")
	h.agent.ok("set_strength", request)
	require.Equal(t, "550303000102", h.peripheral.WrittenHex()[0])
}
