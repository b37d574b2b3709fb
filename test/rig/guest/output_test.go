//go:build rigguest

package guest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
)

// The frames of profiles/svakom-st462a.yaml.
const vibrateAt20 = "55030000010100"

// runSeconds is the duration of an output that is left to end by itself. An output's time is already running while the
// guardian starts, which may take up to five seconds. On a busy emulated machine, a shorter output could end before its
// first frame is sent.
const runSeconds = "6"

var stopFrames = []string{"55030000000000", "55140000000000", "55090000000000", "550400000000aa"}

func isStop(hex string) bool { return slices.Contains(stopFrames, hex) }

// vibrator is a peripheral that a shipped profile drives, and its owner.
type vibrator struct {
	*peripheral
	owner user
}

func serveVibrator(t *testing.T) vibrator {
	v := vibrator{serve(t, bletest.NewPeripheral(t, `
devices:
  - id: "`+bletest.ReferenceID+`"
    name: ST462A
    services:
      - uuid: ffe0
        characteristics: [{uuid: ffe1, properties: [write, write-without-response]}]
`)), newUser(t)}
	v.nameInTable("ST462A")
	t.Cleanup(func() { v.nameInTable("") })
	return v
}

// nameInTable sets the Device Name characteristic, which a central's bluetoothd shows in
// place of the advertised name once it has connected. Empty is the adapter's own.
func (v vibrator) nameInTable(name string) {
	v.must(peripheralAdapter, propertiesInterface+".Set", "org.bluez.Adapter1", "Alias", dbus.MakeVariant(name))
}

// start leaves `set` running, as the leader of a process group.
func (v vibrator) start() *exec.Cmd {
	set := v.owner.command("set", "--device", peripheralAddress, "--timeout", "30", "--percent", "20")
	set.Stderr, set.SysProcAttr.Setpgid = os.Stderr, true
	require.NoError(v.t, set.Start())
	v.awaitFrames(1)
	// bluetoothd goes on advertising while it is connected, which small devices do not.
	v.must(
		peripheralAdapter,
		"org.bluez.LEAdvertisingManager1.UnregisterAdvertisement",
		dbus.ObjectPath("/advertisement"),
	)
	return set
}

func (v vibrator) awaitFrames(count int) {
	v.t.Helper()
	bletest.Eventually(v.t, "the output's frame arrives", func() bool { return len(v.device.Writes()) >= count })
}

func (v vibrator) isStopped() bool {
	written := v.device.WrittenHex()
	return !slices.ContainsFunc(stopFrames, func(frame string) bool { return !slices.Contains(written, frame) })
}

// requireRanAndStopped checks that the device has had the output, then the whole stop,
// and nothing else. It returns the first stop frame.
func (v vibrator) requireRanAndStopped() sim.Write {
	v.t.Helper()
	bletest.Eventually(v.t, "every stop frame has arrived", v.isStopped)
	written := v.device.WrittenHex()
	first := slices.IndexFunc(written, isStop)
	require.Equal(v.t, []string{vibrateAt20}, slices.Compact(written[:first]))
	require.Subset(v.t, stopFrames, written[first:])
	return v.device.Writes()[first]
}

func (v vibrator) requireStoppedBeforeTheLinkCloses() {
	v.t.Helper()
	bletest.Eventually(v.t, "the link is down", func() bool { return !v.sees("Connected") })
	require.True(v.t, v.isStopped(), "it received only %v", v.device.WrittenHex())
}

// stat returns a process's state and its parent, or nothing if it has gone.
func stat(pid string) []string {
	line, _ := os.ReadFile("/proc/" + pid + "/stat")
	_, rest, _ := strings.Cut(string(line), ") ")
	return strings.Fields(rest)
}

func guardianOf(t *testing.T, parent *exec.Cmd) int {
	processes, err := filepath.Glob("/proc/[0-9]*")
	require.NoError(t, err)
	for _, path := range processes {
		if fields := stat(filepath.Base(path)); len(fields) > 1 && fields[1] == strconv.Itoa(parent.Process.Pid) {
			pid, err := strconv.Atoi(filepath.Base(path))
			require.NoError(t, err)
			return pid
		}
	}
	t.Fatal("the output has no guardian")
	return 0
}

func awaitExit(t *testing.T, pid int) {
	t.Helper()
	bletest.Eventually(t, fmt.Sprint("process ", pid, " ends"), func() bool {
		fields := stat(strconv.Itoa(pid))
		return len(fields) == 0 || fields[0] == "Z"
	})
}

func TestOutputStopsAtItsDeadline(t *testing.T) {
	v := serveVibrator(t)
	result := v.owner.on(0, "set", "--percent", "20", "--duration", runSeconds)
	require.Equal(t, "its time was up", result.at("stopped", "reason"))
	v.requireRanAndStopped()
}

func TestOutputStopsAtTheEndOfStdin(t *testing.T) {
	v := serveVibrator(t)
	v.owner.run(0, "grant", peripheralAddress, "control")
	server := v.owner.command("mcp")
	stdin, err := server.StdinPipe()
	require.NoError(t, err)
	stdout, err := server.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	// A CommandTransport would follow the end of stdin with signals.
	session, err := mcp.NewClient(&mcp.Implementation{Name: "rig"}, nil).
		Connect(t.Context(), &mcp.IOTransport{Reader: stdout, Writer: stdin}, nil)
	require.NoError(t, err)
	result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
		Name:      "set_strength",
		Arguments: map[string]any{"device": peripheralAddress, "timeout": 30, "primary_percent": 20},
	})
	require.NoError(t, err)
	require.False(t, result.IsError, result.Content[0])
	v.awaitFrames(1)

	require.NoError(t, stdin.Close())
	v.requireStoppedBeforeTheLinkCloses()
	require.NoError(t, server.Wait())
	v.requireRanAndStopped()
}

func TestOutputStopsOnASignal(t *testing.T) {
	for name, signal := range map[string]syscall.Signal{"SIGTERM": syscall.SIGTERM, "SIGINT": syscall.SIGINT} {
		t.Run(name, func(t *testing.T) {
			v := serveVibrator(t)
			set := v.start()
			require.NoError(t, set.Process.Signal(signal))
			v.requireStoppedBeforeTheLinkCloses()
			require.EqualError(t, set.Wait(), fmt.Sprint("exit status ", 128+int(signal)))
			v.requireRanAndStopped()
		})
	}
}

func TestOutputStopsAfterSIGKILLOfItsProcessGroup(t *testing.T) {
	v := serveVibrator(t)
	set := v.start()
	guardian, killed := guardianOf(t, set), time.Now()
	require.NoError(t, syscall.Kill(-set.Process.Pid, syscall.SIGKILL))
	require.EqualError(t, set.Wait(), "signal: killed")

	awaitExit(t, guardian)
	arrived, err := time.Parse(time.RFC3339, v.requireRanAndStopped().Time)
	require.NoError(t, err)
	t.Logf("the first stop frame arrived %v after SIGKILL", arrived.Sub(killed).Round(time.Millisecond))
	require.Empty(t, v.owner.run(0, "status").at("running"))
}

func TestOutputStopsOnTheOwnersStop(t *testing.T) {
	v := serveVibrator(t)
	set := v.start()
	require.Equal(t, true, v.owner.run(0, "stop").at("stopped", 0, "confirmed"))
	v.requireRanAndStopped()
	require.NoError(t, set.Wait())

	require.Equal(t, "guard_denied", v.owner.on(2, "set", "--percent", "20").at("reason"))
	v.requireRanAndStopped()
}

func TestOutputLeftByADeadProcessAndGuardianIsStoppedByTheNextStart(t *testing.T) {
	v := serveVibrator(t)
	set := v.start()
	guardian := guardianOf(t, set)
	// Frozen, the guardian cannot act on the first death, and is not replaced.
	require.NoError(t, syscall.Kill(guardian, syscall.SIGSTOP))
	require.NoError(t, set.Process.Kill())
	require.Error(t, set.Wait())
	require.NoError(t, syscall.Kill(guardian, syscall.SIGKILL))
	awaitExit(t, guardian)

	require.True(t, v.sees("Connected"), "the link outlives the process, so the device does not advertise")
	require.NotContains(t, v.device.WrittenHex(), stopFrames[0])

	// Any command sends it, even one that needs no radio.
	require.Equal(t, true, v.owner.run(0, "status").at("running", 0, "stop_unconfirmed"))
	v.requireRanAndStopped()
	require.Empty(t, v.owner.run(0, "status").at("running"))

	require.True(t, v.sees("Connected"))
	before := len(v.device.Writes())
	v.owner.run(0, "set", "--device", "ST462A", "--timeout", "30", "--percent", "20", "--duration", runSeconds)
	bletest.Eventually(t, "it has run and stopped again", func() bool {
		again := v.device.WrittenHex()[before:]
		return slices.Contains(again, vibrateAt20) && isStop(again[len(again)-1])
	})
}

func TestOutputKeepsItsLinkAndDeviceFromAnotherProcess(t *testing.T) {
	v := serveVibrator(t)
	set := v.start()

	require.Equal(t, "vibrate 20% mode 1", v.owner.on(0, "status").at("active_control", "outputs"))
	refusal := v.owner.on(2, "set", "--output", "lick", "--percent", "20")
	require.Contains(t, refusal.at("message"), "another Gattkeeper process")

	v.awaitFrames(len(v.device.Writes()) + 1)
	require.Equal(t, []string{vibrateAt20}, slices.Compact(v.device.WrittenHex()))

	require.NoError(t, set.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, set.Wait(), "exit status 143")
	v.requireRanAndStopped()
}

// The process that opened a link would otherwise close it as it leaves.
func TestOutputKeepsALinkThatAnotherProcessOpened(t *testing.T) {
	v := serveVibrator(t)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "rig"}, nil).
		Connect(t.Context(), &mcp.CommandTransport{Command: v.owner.command("mcp")}, nil)
	require.NoError(t, err)
	result, err := session.CallTool(
		t.Context(),
		&mcp.CallToolParams{
			Name:      "connect_device",
			Arguments: map[string]any{"device": peripheralAddress, "timeout": 30},
		},
	)
	require.NoError(t, err)
	require.False(t, result.IsError, result.Content[0])
	set := v.start()

	require.NoError(t, session.Close())
	v.awaitFrames(len(v.device.Writes()) + 1)
	require.Equal(t, []string{vibrateAt20}, slices.Compact(v.device.WrittenHex()))

	require.NoError(t, set.Process.Signal(syscall.SIGTERM))
	require.EqualError(t, set.Wait(), "exit status 143")
	v.requireRanAndStopped()
}
