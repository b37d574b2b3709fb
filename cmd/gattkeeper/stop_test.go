//go:build unix

package main

import (
	"bytes"
	"encoding/json"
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

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

const (
	vibratorID = "C0:00:00:00:00:01"
	// The frames are those of profiles/svakom-st462a.yaml.
	vibrateAt20 = "55030000010100"
)

var stopFrames = []string{"55030000000000", "55140000000000", "55090000000000", "550400000000aa"}

// desk is an owner's home, with a simulated vibrator that logs what any process sends it.
type desk struct {
	t    testing.TB
	home string
}

func newDesk(t testing.TB) desk {
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	d := desk{t, t.TempDir()}
	require.NoError(t, os.WriteFile(filepath.Join(d.home, "toy.yaml"), []byte(`
log: writes.jsonl
devices:
  - id: "`+vibratorID+`"
    name: ST462A
    services:
      - uuid: ffe0
        characteristics: [{uuid: ffe1, properties: [write, write-without-response]}]
`), 0o600))
	return d
}

// command names the simulation by a relative path, and leads a process group.
func (d desk) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.t.Context(), "gattkeeper", args...)
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + d.home,
		"GATTKEEPER_RADIO=sim:toy.yaml",
		"GORACE=atexit_sleep_ms=0",
	}
	cmd.Dir, cmd.SysProcAttr = d.home, &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (d desk) run(exitCode int, args ...string) string {
	d.t.Helper()
	cmd := d.command(args...)
	output, _ := cmd.CombinedOutput()
	require.Equal(d.t, exitCode, cmd.ProcessState.ExitCode(), "%s: %s", args, output)
	return string(output)
}

// runElsewhere is run from a folder in which the radio setting leads nowhere.
func (d desk) runElsewhere(args ...string) string {
	d.t.Helper()
	cmd := d.command(args...)
	cmd.Dir = d.t.TempDir()
	output, err := cmd.CombinedOutput()
	require.NoError(d.t, err, "%s", output)
	return string(output)
}

// running is a process whose output has reached the device.
type running struct {
	*exec.Cmd
	said *bytes.Buffer
}

func (d desk) start(args ...string) running {
	r := running{
		d.command(append([]string{"set", "--device", vibratorID, "--percent", "20"}, args...)...),
		&bytes.Buffer{},
	}
	r.Stdout, r.Stderr = r.said, r.said
	require.NoError(d.t, r.Start())
	d.awaitAnotherFrame(0)
	return r
}

func (d desk) signal(pid int, signal syscall.Signal) {
	d.t.Helper()
	require.NoError(d.t, syscall.Kill(pid, signal))
}

func (d desk) writes() (writes []sim.Write) {
	log, _ := os.ReadFile(filepath.Join(d.home, "writes.jsonl"))
	for line := range bytes.Lines(log) {
		if bytes.HasSuffix(line, []byte("\n")) {
			var w sim.Write
			require.NoError(d.t, json.Unmarshal(line, &w))
			writes = append(writes, w)
		}
	}
	return writes
}

func (d desk) received() (frames []string) {
	for _, w := range d.writes() {
		frames = append(frames, w.Hex)
	}
	return frames
}

func (d desk) forget() { require.NoError(d.t, os.Truncate(filepath.Join(d.home, "writes.jsonl"), 0)) }

func (d desk) awaitAnotherFrame(after int) {
	d.t.Helper()
	bletest.Eventually(d.t, "a frame arrives", func() bool { return len(d.writes()) > after })
}

func (d desk) awaitStop() {
	d.t.Helper()
	bletest.Eventually(
		d.t,
		"the stop arrives",
		func() bool { return slices.Contains(d.received(), stopFrames[len(stopFrames)-1]) },
	)
}

func (d desk) requireStillRunning() {
	d.t.Helper()
	require.Equal(d.t, []string{vibrateAt20}, slices.Compact(d.received()))
}

// requireRanAndStopped checks that the device has had the output, then the whole stop,
// and nothing else. It returns the first stop frame.
func (d desk) requireRanAndStopped() sim.Write {
	d.t.Helper()
	frames := d.received()
	first := slices.Index(frames, stopFrames[0])
	require.Positive(d.t, first, "it received %v", frames)
	require.Subset(d.t, frames[first:], stopFrames)
	require.Subset(d.t, stopFrames, frames[first:])
	require.Equal(d.t, []string{vibrateAt20}, slices.Compact(frames[:first]))
	return d.writes()[first]
}

// stat returns a process's state and its parent, or nothing if it has ended.
func stat(pid int) (state string, parent int) {
	line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, rest, _ := strings.Cut(string(line), ") ")
	if _, err := fmt.Sscan(rest, &state, &parent); err != nil || state == "Z" {
		return "", 0
	}
	return state, parent
}

// guardianOf waits until the process has a child, other than those that are passed over.
func (d desk) guardianOf(parent *exec.Cmd, passOver ...int) (guardian int) {
	d.t.Helper()
	if state, _ := stat(os.Getpid()); state == "" {
		testenv.Missing(d.t, "Linux's /proc")
	}
	bletest.Eventually(d.t, "there is a guardian", func() bool {
		processes, _ := os.ReadDir("/proc")
		return slices.ContainsFunc(processes, func(process os.DirEntry) bool {
			guardian, _ = strconv.Atoi(process.Name())
			_, itsParent := stat(guardian)
			return itsParent == parent.Process.Pid && !slices.Contains(passOver, guardian)
		})
	})
	return guardian
}

func (d desk) awaitState(pid int, wanted string) {
	d.t.Helper()
	bletest.Eventually(d.t, fmt.Sprintf("process %d is in state %q", pid, wanted), func() bool {
		state, _ := stat(pid)
		return state == wanted
	})
}

func (d desk) awaitExit(pid int) { d.t.Helper(); d.awaitState(pid, "") }

func (d desk) freeze(pid int) {
	d.t.Helper()
	d.signal(pid, syscall.SIGSTOP)
	d.awaitState(pid, "T")
}

// killWithItsGuardian leaves the device running, and nobody to stop it.
func (d desk) killWithItsGuardian(r running) {
	guardian := d.guardianOf(r.Cmd)
	d.freeze(guardian)
	require.NoError(d.t, r.Process.Kill())
	require.Error(d.t, r.Wait())
	d.signal(guardian, syscall.SIGKILL)
	d.awaitExit(guardian)
	d.requireStillRunning()
}

// agent is a client of `gattkeeper mcp`, which has started the output. Closing the session only ends its stdin.
func (d desk) agent() (*exec.Cmd, *mcp.ClientSession) {
	d.run(0, "grant", vibratorID, "control")
	server := d.command("mcp")
	stdin, err := server.StdinPipe()
	require.NoError(d.t, err)
	stdout, err := server.StdoutPipe()
	require.NoError(d.t, err)
	require.NoError(d.t, server.Start())
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(d.t.Context(), &mcp.IOTransport{Reader: stdout, Writer: stdin}, nil)
	require.NoError(d.t, err)
	require.Contains(d.t, d.vibrate(session), `"ok":true`)
	return server, session
}

func (d desk) call(session *mcp.ClientSession, tool string, arguments map[string]any) string {
	arguments["device"] = vibratorID
	result, err := session.CallTool(d.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	require.NoError(d.t, err)
	return result.Content[0].(*mcp.TextContent).Text
}

func (d desk) vibrate(session *mcp.ClientSession) string {
	return d.call(session, "set_strength", map[string]any{"primary_percent": 20})
}

func TestAnOutputStopsAtItsDeadline(t *testing.T) {
	d := newDesk(t)
	require.Contains(t, d.run(0, "set", "--device", "ST462A", "--percent", "20", "--duration", "2"), "its time was up")
	d.requireRanAndStopped()
}

func TestAnOutputStopsAtTheEndOfStdin(t *testing.T) {
	d := newDesk(t)
	server, session := d.agent()
	// Frozen, the guardian cannot be the one that sends the stop.
	guardian := d.guardianOf(server)
	d.freeze(guardian)
	require.NoError(t, session.Close())
	require.NoError(t, server.Wait())
	d.requireRanAndStopped()
	d.signal(guardian, syscall.SIGKILL)
}

func TestAnOutputStopsOnASignalBeforeItsProcessExits(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		for surface, start := range map[string]func(desk) *exec.Cmd{
			"set": func(d desk) *exec.Cmd { return d.start().Cmd },
			"mcp": func(d desk) *exec.Cmd { server, _ := d.agent(); return server },
		} {
			t.Run(surface+"/"+signal.String(), func(t *testing.T) {
				d := newDesk(t)
				process := start(d)
				guardian := d.guardianOf(process)
				d.freeze(guardian)
				defer d.signal(guardian, syscall.SIGKILL)
				d.signal(-process.Process.Pid, signal)
				require.EqualError(t, process.Wait(), fmt.Sprint("exit status ", 128+int(signal)))
				d.requireRanAndStopped()
			})
		}
	}
}

func TestTheGuardianStopsAnOutputAfterSIGKILLOfItsProcessGroup(t *testing.T) {
	d := newDesk(t)
	set := d.start()
	guardian := d.guardianOf(set.Cmd)
	d.signal(-set.Process.Pid, syscall.SIGKILL)
	require.EqualError(t, set.Wait(), "signal: killed")
	d.awaitExit(guardian)
	d.requireRanAndStopped()
	require.Contains(t, d.run(0, "status"), "Nothing is running")
}

func TestAFrozenProcessIsStoppedAndDoesNotResume(t *testing.T) {
	for name, stop := range map[string]func(d desk, guardian int){
		"by its guardian": func(d desk, _ int) { d.awaitStop() },
		"by stop": func(d desk, guardian int) {
			d.signal(guardian, syscall.SIGKILL)
			require.Contains(d.t, d.runElsewhere("stop"), "Stopped "+vibratorID)
		},
		"by stop --device": func(d desk, guardian int) {
			d.signal(guardian, syscall.SIGKILL)
			require.Contains(d.t, d.run(0, "stop", "--device", vibratorID), "Stopped "+vibratorID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			set := d.start()
			guardian := d.guardianOf(set.Cmd)
			d.freeze(set.Process.Pid)
			stop(d, guardian)
			d.requireRanAndStopped()

			d.signal(set.Process.Pid, syscall.SIGCONT)
			d.awaitExit(set.Process.Pid)
			require.NoError(t, set.Wait(), set.said)
			d.requireRanAndStopped()
			d.awaitExit(guardian)
		})
	}
}

func TestAKilledGuardianIsReplaced(t *testing.T) {
	d := newDesk(t)
	set := d.start()
	first := d.guardianOf(set.Cmd)
	d.signal(first, syscall.SIGKILL)
	second := d.guardianOf(set.Cmd, first)
	// Nothing shows when it has been handed the entry, so let two keepalives pass.
	d.awaitAnotherFrame(len(d.writes()) + 1)
	d.requireStillRunning()

	require.NoError(t, set.Process.Kill())
	require.Error(t, set.Wait())
	d.awaitExit(second)
	d.requireRanAndStopped()
}

func TestAGuardianThatIsToldToEndStopsTheOutputFirst(t *testing.T) {
	d := newDesk(t)
	set := d.start()
	guardian := d.guardianOf(set.Cmd)
	d.awaitAnotherFrame(len(d.writes()))
	d.signal(guardian, syscall.SIGTERM)
	d.awaitExit(guardian)
	d.awaitExit(set.Process.Pid)
	require.NoError(t, set.Wait(), set.said)
	d.requireRanAndStopped()
}

func TestNoGuardianOutlivesItsOutput(t *testing.T) {
	d := newDesk(t)
	server, session := d.agent()
	guardian := d.guardianOf(server)
	require.Contains(t, d.call(session, "stop_device", map[string]any{}), `"confirmed":true`)
	d.awaitExit(guardian)
	require.Equal(
		t,
		append([]string{vibrateAt20}, stopFrames...),
		slices.Compact(d.received()),
		"a guardian that was released sends nothing",
	)

	d.forget()
	require.Contains(t, d.vibrate(session), `"ok":true`)
	guardian = d.guardianOf(server)
	require.NoError(t, session.Close())
	require.NoError(t, server.Wait())
	d.awaitExit(guardian)
	require.Equal(t, append([]string{vibrateAt20}, stopFrames...), slices.Compact(d.received()))
}

func TestStopReachesAProcessInAnotherDirectory(t *testing.T) {
	d := newDesk(t)
	set := d.start("--reason", "a test")
	require.Regexp(t, vibratorID+` +ST462A +vibrate 20% mode 1 +\d+ s +cli +a test`, d.runElsewhere("status"))
	require.Contains(t, d.runElsewhere("stop"), "Stopped "+vibratorID)
	d.requireRanAndStopped()
	require.NoError(t, set.Wait())
	require.Contains(t, set.said.String(), "the owner pressed Stop")
	d.requireRanAndStopped()
}

func TestStopWithAMistakeStillStopsARunningOutput(t *testing.T) {
	for name, args := range map[string][]string{
		"flag":  {"--now", "stop", "--data-dir", "kept"},
		"radio": {"stop", "--device", vibratorID, "--radio", "sim:absent.yaml", "--data-dir", "kept"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			set := d.start("--data-dir", "kept")
			output, err := d.command(args...).CombinedOutput()
			require.Error(t, err)
			require.Contains(t, string(output), "Stopped "+vibratorID)
			d.requireRanAndStopped()
			require.NoError(t, set.Wait())
		})
	}
}

func TestTheLatchSurvivesRestartsUntilArm(t *testing.T) {
	d := newDesk(t)
	server, session := d.agent()
	d.run(0, "stop")
	d.requireRanAndStopped()
	require.Contains(t, d.vibrate(session), `"reason":"guard_denied"`)
	require.NoError(t, server.Process.Kill())
	require.Error(t, server.Wait())

	require.Contains(t, d.run(2, "set", "--device", vibratorID, "--percent", "20"), "the owner has pressed Stop")
	d.run(0, "arm")
	d.requireRanAndStopped()

	d.forget()
	d.run(0, "set", "--device", vibratorID, "--percent", "20", "--duration", "2")
	d.requireRanAndStopped()
}

func TestWhatADeadProcessAndGuardianLeftIsStopped(t *testing.T) {
	for name, next := range map[string]func(desk){
		"by the next start":       func(d desk) { d.run(0, "scan") },
		"by one on another radio": func(d desk) { d.runElsewhere("scan", "--radio", "demo") },
		"by status": func(d desk) {
			said := d.runElsewhere("status")
			require.Regexp(d.t, "(?s)stop unconfirmed.*Stopped "+vibratorID+": it had been left running", said)
		},
		"by stop": func(d desk) { d.runElsewhere("stop"); d.run(0, "arm") },
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.killWithItsGuardian(d.start())
			next(d)
			d.requireRanAndStopped()
			require.Contains(t, d.run(0, "status"), "Nothing is running")

			d.forget()
			d.run(0, "set", "--device", vibratorID, "--percent", "20", "--duration", "2")
			d.requireRanAndStopped()
		})
	}
}

func TestAnOutputBegunOverALeftoverFollowsItsStopAndIsNotCutShort(t *testing.T) {
	d := newDesk(t)
	d.killWithItsGuardian(d.start())
	d.forget()
	require.Contains(
		t,
		d.run(0, "set", "--device", vibratorID, "--percent", "20", "--duration", "2"),
		"its time was up",
	)
	require.Equal(t, slices.Concat(stopFrames, []string{vibrateAt20}, stopFrames), slices.Compact(d.received()))
}

func TestAStopThatCannotBeDeliveredIsUnconfirmed(t *testing.T) {
	d := newDesk(t)
	d.killWithItsGuardian(d.start())
	simulation := filepath.Join(d.home, "toy.yaml")
	require.NoError(t, os.Rename(simulation, simulation+".away"))
	require.Contains(t, d.run(4, "stop"), "Stop unconfirmed: turn "+vibratorID+" off by hand")
	d.requireStillRunning()

	require.NoError(t, os.Rename(simulation+".away", simulation))
	require.Contains(t, d.run(0, "stop"), "Stopped "+vibratorID)
	d.requireRanAndStopped()
}

func TestASecondProcessStartsNoSecondProgram(t *testing.T) {
	d := newDesk(t)
	set := d.start()
	require.Contains(
		t,
		d.run(2, "set", "--device", vibratorID, "--output", "lick", "--percent", "20"),
		"another Gattkeeper process",
	)
	require.Contains(t, d.run(0, "status", "--device", vibratorID), "Running vibrate 20%")
	d.awaitAnotherFrame(len(d.writes()))
	d.requireStillRunning()

	d.run(0, "stop", "--device", vibratorID)
	require.NoError(t, set.Wait())
	d.requireRanAndStopped()
	require.NotContains(t, d.run(0, "status"), "Stop is on")
}

func TestTheOwnersNewLimitsStopAnAgentsOutput(t *testing.T) {
	for _, args := range [][]string{{"revoke", vibratorID}, {"grant", vibratorID, "control", "--max-percent", "10"}} {
		t.Run(args[0], func(t *testing.T) {
			d := newDesk(t)
			server, session := d.agent()
			d.run(0, args...)
			d.awaitStop()
			require.Contains(t, d.vibrate(session), `"reason":"guard_denied"`)
			require.NoError(t, session.Close())
			require.NoError(t, server.Wait())
			d.requireRanAndStopped()
		})
	}
}

// The delay runs from the kill to the time in the device's log, which is in whole milliseconds.
func BenchmarkGuardianStopAfterSIGKILL(b *testing.B) {
	var delays []time.Duration
	for b.Loop() {
		d := newDesk(b)
		set := d.start()
		guardian, killed := d.guardianOf(set.Cmd), time.Now().Truncate(time.Millisecond)
		d.signal(-set.Process.Pid, syscall.SIGKILL)
		require.Error(b, set.Wait())
		d.awaitExit(guardian)
		arrived, err := time.Parse(time.RFC3339, d.requireRanAndStopped().Time)
		require.NoError(b, err)
		delays = append(delays, arrived.Sub(killed))
	}
	slices.Sort(delays)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(delays[len(delays)/2].Milliseconds()), "median-ms")
	b.ReportMetric(float64(delays[len(delays)-1].Milliseconds()), "worst-ms")
}
