//go:build unix

package main

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
)

const workflowsBench = `
log: writes.jsonl
devices:
  - id: C0:00:00:00:00:01
    name: WoHand
    services:
      - uuid: cba20d00-224d-11e6-9fb8-0002a5d5c51b
        characteristics:
          - {uuid: &replies cba20003-224d-11e6-9fb8-0002a5d5c51b, properties: [notify]}
          - uuid: cba20002-224d-11e6-9fb8-0002a5d5c51b
            properties: [write]
            replies: {hex: 01ff00, characteristic: *replies}
  - id: C0:00:00:00:00:02
    name: Board
    firmware: {version: 1.0.0, restart: 10ms}
    services: {uuid: 180a, characteristics: {uuid: 2a26, properties: [read]}}
`

func TestAWorkflowsCommandsAndUpdatesRunOnTheServer(t *testing.T) {
	t.Parallel()
	const bot, board, denied = "C0:00:00:00:00:01", "C0:00:00:00:00:02", 2
	in := newInstallation(t)
	save := func(name, text string) { require.NoError(t, os.WriteFile(in.path(name), []byte(text), 0o600)) }
	workflow := func(device, steps string) string {
		return "{name: w, device: '" + device + "', policy: {allow_write: true, confirm_device: '" + device + "'}, " +
			"steps: [{id: look, action: inspect}, {id: change, dangerous: true, requires: look, " + steps + "]}"
	}
	save("devices.yaml", workflowsBench)
	save("press.yaml", workflow(bot, "action: command, command: press, expect: {decoded: {status: ok}}}"))
	save("update.yaml", workflow(board, "action: firmware, image: app.bin}, "+
		"{id: version, action: read, characteristic: 2a26, expect: {contains_utf8: 1.1.0}}"))
	token := in.newToken("agent")
	save("token", token)
	save("app.bin", string(mcuboot.Sample(mcuboot.Version{Major: 1, Minor: 1}, 4096)))
	in.run(0, "grant", bot, "control", "--max-percent", "0")
	in.run(0, "grant", board, "write", "--unlock", "firmware")
	in.startServer(in.command("serve", "--tools", "diagnostics,control,firmware"))
	client := strings.Fields("--server " + in.origin + " --token-file token --data-dir client run --allow-write")
	run := func(exitCode int, args ...string) string {
		return in.run(exitCode, append(client, args...)...)
	}

	require.Contains(t, run(denied, "press.yaml"), "the cap is 0%")
	require.Empty(t, in.received(bot))
	in.run(0, "grant", bot, "control", "--max-percent", "50")
	run(0, "press.yaml", "--repeat", "2")
	require.Equal(t, []string{"570100", "570100"}, in.received(bot))
	require.Contains(t, run(0, "update.yaml"), "confirmed")

	// A link that the server closes is no disconnect by the device.
	save(
		"nap.yaml",
		"{name: w, device: Board, steps: {id: nap, action: sleep, duration: 20, expect: {disconnect: true}}}",
	)
	napping := in.command(append(client, "nap.yaml")...)
	output, err := napping.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, napping.Start())
	lines := bufio.NewScanner(output)
	require.True(t, lines.Scan(), "its heading says that it has connected")
	in.callTool(token, "ble_session_close", map[string]any{"device": board})
	require.True(t, lines.Scan())
	require.Contains(t, lines.Text(), "FAIL  nap  device_unavailable")
	require.Error(t, napping.Wait())
}
