//go:build linux

package fleet

import (
	"bufio"
	"io"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// startMotor runs `set` for a minute, and returns once the command has said that the motor is running. That report has
// come through both instances.
func (d desk) startMotor() (command *exec.Cmd, rest func() string) {
	command = d.command("set", "--device", motorID, "--percent", "20", "--duration", "60", "--reason", "a trial")
	pipe, err := command.StdoutPipe()
	require.NoError(d.t, err)
	require.NoError(d.t, command.Start())
	output := bufio.NewReader(pipe)
	first, _ := output.ReadString('\n')
	require.Contains(d.t, first, "for 60 s")
	require.Zero(d.t, d.scene.stoppedAt())
	return command, func() string {
		text, _ := io.ReadAll(output)
		_ = command.Wait()
		return string(text)
	}
}

func TestTheCommandLineDrivesALabsOutputs(t *testing.T) {
	t.Parallel()
	const denied, badSetting = 2, 7
	s := newScene(t, testenv.Gattkeeper(t))
	d := newDesk(t, s)
	d.save("token", s.agent)

	require.Contains(t, d.run(denied, "set", "--device", motorID, "--percent", "21").text, "in the console")
	limited := d.run(badSetting, "set", "--device", motorID, "--percent", "20", "--max-output-percent", "10")
	require.Contains(t, limited.text, "cannot bind a device of the server")
	require.Empty(t, s.received(motorID))

	short := d.run(0, "set", "--device", motorID, "--percent", "20", "--duration", "0.3", "--json")
	require.Equal(t, true, short.at("stopped", "confirmed"), short.text)
	require.Nil(t, short.at("notice"))
	require.Contains(
		t,
		d.run(0, "set", "--device", motorID, "--sequence", "20,0", "--step", "0.1").text,
		"its sequence ended",
	)
	require.Equal(t, vibrate, s.received(motorID)[0].Hex)
	require.NotZero(t, s.stoppedAt())
	require.Contains(t, d.run(0, "status", "--device", motorID).text, "profile svakom-st462a")

	require.Contains(t, d.run(denied, "command", "--device", lampID, "off").text, "needs control access")
	requireOK(t, s.grant(s.owning, lampID, "control"))
	require.Contains(t, d.run(0, "command", "--device", lampID, "off").text, "Sent off")
	require.Equal(t, lampOff, s.received(lampID)[0].Hex)

	command, rest := d.startMotor()
	for _, token := range []string{s.owner, s.agent} {
		d.save("token", token)
		status := d.run(0, "status", "--json")
		require.Equal(t, motorID+s.tag, status.at("running", 0, "device"), status.text)
		require.Equal(t, "a trial", status.at("running", 0, "reason"))
		require.Contains(t, status.at("running", 0, "actor"), "(command line)")
		require.Equal(t, []any{}, status.at("this_machine", "running"))
	}
	since := time.Now()
	require.NoError(t, command.Process.Signal(syscall.SIGINT))
	require.Contains(t, rest(), "Stopped "+motorID)
	s.requireStop(since)

	command, rest = d.startMotor()
	since = time.Now()
	require.NoError(t, command.Process.Kill())
	require.Empty(t, rest())
	s.requireStop(since)

	command, rest = d.startMotor()
	since = time.Now()
	requireOK(t, send(s.other.address, s.owner, "POST /api/stop", nil))
	require.Contains(t, rest(), "pressed Stop")
	require.Zero(t, command.ProcessState.ExitCode())
	s.requireStop(since)
	require.Contains(t, d.run(0, "status").text, "On the server\nStop is on")
	require.Contains(t, d.run(denied, "set", "--device", motorID, "--percent", "20").text, "pressed Stop")
}

func TestProgressCrossesInstances(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.Gattkeeper(t))
	call := toolCall("ble_subscribe", object{"device": boardID, "characteristic": "2a19", "duration": 3})
	call["params"].(object)["_meta"] = object{"progressToken": 1}
	require.Contains(t, send(s.other.address, s.agent, "POST /mcp", call).text, `"message":"Listening"`)
}
