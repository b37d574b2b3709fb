package browser

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// The good pump refuses the command flash, and the stuck one its stop. Their profile is testdata/pump.yaml.
const (
	goodPump, stuckPump = "C0:00:00:00:00:01", "C0:00:00:00:00:02"

	pumps = `
devices:
  - id: ` + goodPump + `
    name: Good Pump
    services:
      - uuid: abc0
        characteristics:
          - {uuid: abc2, properties: [notify]}
          - uuid: abc1
            properties: [write]
            replies:
              - {when_prefix: {hex: a503}, characteristic: abc2, hex: ["5a", "010a"]}
              - &accept {characteristic: abc2, hex: ["ff5a", "000a"]}
  - id: ` + stuckPump + `
    name: Stuck Pump
    services:
      - uuid: abc0
        characteristics:
          - {uuid: abc2, properties: [notify]}
          - uuid: abc1
            properties: [write]
            replies: [{when_prefix: {hex: a50100}, characteristic: abc2, hex: ["5a010a"]}, *accept]
`
)

func startPumpServer(t *testing.T, binary string) *server {
	s := startServer(t, binary)
	s.kill()
	require.NoError(t, os.MkdirAll(filepath.Join(s.home, "profiles"), 0o700))
	profile := must(os.ReadFile("testdata/pump.yaml"))
	require.NoError(t, os.WriteFile(filepath.Join(s.home, "profiles", "pump.yaml"), profile, 0o600))
	s.start()
	return s
}

func pumpsInATab(t *testing.T, binary string, scripts ...string) home {
	b := launch(t, "WebBluetooth")
	h := home{adapter: b.emulate(bletest.NewPeripheral(t, pumps)), server: startPumpServer(t, binary)}
	for _, script := range scripts {
		b.inject(script)
	}
	h.server.signIn(b)
	h.agent = h.server.newAgent("Assistant")
	for address, name := range map[string]string{goodPump: "Good Pump", stuckPump: "Stuck Pump"} {
		h.add(address)
		h.click("May control", name)
	}
	h.await(`document.body.innerText.split("Agents can also use").length === 3`)
	return h
}

// drivePumps checks a bridge that has both pumps. received lists what the two have been sent.
func drivePumps(t *testing.T, a agent, received func() []string) {
	a.ok("set_strength", object{"device": "Good Pump", "primary_percent": 20})
	require.Contains(t, a.ok("stop_device", object{"device": "Good Pump"}), `"confirmed":true`)
	require.Contains(t, a.ok("run_command", object{"device": "Good Pump", "command": "beep"}), `"hex":"5a000a"`)
	refusal := a.call("run_command", object{"device": "Good Pump", "command": "flash"})
	require.Regexp(t, `"ok":false.*the device refused it: the valve is jammed`, refusal)
	// These CRCs were worked out apart from Gattkeeper.
	require.Equal(t, []string{"a501020000c825", "a501000001a825", "a502000202e9", "a503000392e9"}, received())

	a.ok("set_strength", object{"device": "Stuck Pump", "primary_percent": 20})
	refusal = a.call("stop_device", object{"device": "Stuck Pump"})
	require.Regexp(t, `"ok":false.*the device refused it: the valve is jammed`, refusal)
	require.Equal(t, []string{"a501020000c825", "a501000001a825"}, received()[4:6])
	require.Contains(t, a.call("set_strength", object{"device": "Stuck Pump", "primary_percent": 20}), "unconfirmed")
	for _, frame := range received()[5:] {
		require.Regexp(t, "^a50100", frame)
	}
}

func TestFramesAndRepliesInATab(t *testing.T) {
	all := scenarios{"with every feature": func(t *testing.T, binary string) {
		h := pumpsInATab(t, binary)
		drivePumps(t, h.agent, h.peripheral.WrittenHex)
		h.sees("Its stop is unconfirmed")
	}}
	for _, feature := range []string{"wide-fields", "crcs", "replies"} {
		all["without "+feature] = func(t *testing.T, binary string) {
			h := pumpsInATab(t, binary, `{
				const send = WebSocket.prototype.send;
				WebSocket.prototype.send = function (text) { send.call(this, text.replace(',"`+feature+`"', "")); };
			}`)
			refusal := h.agent.call("set_strength", object{"device": "Good Pump", "primary_percent": 20})
			require.Contains(t, refusal, "need the feature "+feature)
			require.Empty(t, h.peripheral.Writes())
		}
	}
	all.run(t)
}

// It needs no browser, and is here so that both kinds of bridge pass the same checks.
func TestFramesAndRepliesThroughAGateway(t *testing.T) {
	s := startPumpServer(t, testenv.Gattkeeper(t))
	itsHome := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(itsHome, "pumps.yaml"), []byte("log: writes.jsonl"+pumps), 0o600))
	gateway := s.command("gateway", "--radio", "sim:pumps.yaml", "--server", "http://"+s.address)
	gateway.Dir = itsHome
	gateway.Env = []string{
		"HOME=" + itsHome,
		"GATTKEEPER_TOKEN=" + s.run("token", "create", "--role", "bridge", "--name", "pi"),
	}
	require.NoError(t, gateway.Start())
	defer func() {
		// The stuck pump's stop is written off first, or the gateway's guardian would keep trying it after the test.
		s.kill()
		writeOff := s.command("arm", "--turned-off-by-hand")
		writeOff.Env = []string{"HOME=" + itsHome}
		assert.NoError(t, writeOff.Run())
		assert.NoError(t, gateway.Process.Signal(syscall.SIGTERM))
		assert.NoError(t, gateway.Wait())
	}()

	a := s.newAgent("Assistant")
	var ids []string
	bletest.Eventually(t, "the gateway offers both pumps", func() bool {
		ids = regexp.MustCompile(`C0:00:00:00:00:0\d@\w+`).FindAllString(a.call("ble_scan", object{"timeout": 1}), -1)
		return len(ids) >= 2
	})
	for _, id := range ids {
		s.run("grant", id, "control")
	}
	drivePumps(t, a, func() (received []string) {
		for line := range bytes.Lines(must(os.ReadFile(filepath.Join(itsHome, "writes.jsonl")))) {
			var write sim.Write
			if json.Unmarshal(line, &write) == nil { // the last line may be half written
				received = append(received, write.Hex)
			}
		}
		return received
	})
}

func TestAPageThatCannotBeFetchedIsTriedAgain(t *testing.T) {
	b := launch(t, "")
	s := startServer(t, testenv.Gattkeeper(t))
	s.signIn(b)
	s.kill()
	b.click("Activity")
	b.sees("This page could not be fetched")
	s.start()
	b.sees("Who did what, and why")
}
