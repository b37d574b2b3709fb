//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// onSmallDisk runs a script whose data directory is on a disk of its own, once an output has reached the device.
func (d desk) onSmallDisk(script string) string {
	d.t.Helper()
	if exec.CommandContext(d.t.Context(), "unshare", "-Urm", "mount", "-t", "tmpfs", "none", d.home).Run() != nil {
		testenv.Missing(d.t, "`unshare`, and leave to mount a disk in a user namespace")
	}
	const setUp = `
		export GATTKEEPER_DATA_DIR=$HOME/data
		mkdir -p data/outputs
		mount -t tmpfs -o size=256k,nr_inodes=64 none data/outputs
		gattkeeper set --device ST462A --percent 20 > set.log 2>&1 &
		until [ -s writes.jsonl ]; do sleep 0.02; done
	`
	cmd := exec.CommandContext(d.t.Context(), "unshare", "-Urm", "sh", "-c", setUp+script+"\nwait")
	cmd.Env, cmd.Dir = d.command().Env, d.home
	output, err := cmd.CombinedOutput()
	require.NoError(d.t, err, "%s", output)
	return string(output)
}

func TestAReadOnlyDiskEndsWhatRuns(t *testing.T) {
	for _, stop := range []string{"stop", "stop --device ST462A"} {
		t.Run(stop, func(t *testing.T) {
			d := newDesk(t)
			said := d.onSmallDisk(`
				until mount -o remount,ro data/outputs; do sleep 0.02; done
				gattkeeper ` + stop + `
				gattkeeper set --device ST462A --percent 20 --duration 1`)
			require.Contains(t, said, "Stopped "+vibratorID)
			require.Contains(t, said, "read-only file system")
			require.NotContains(t, said, "Stop is on.")
			d.requireRanAndStopped()
		})
	}
}

func TestStopOnAFullDiskSaysWhatItStopped(t *testing.T) {
	for name, c := range map[string]struct{ fill, says string }{
		"no room for bytes": {"cat /dev/zero > data/outputs/filler", "Stop is on."},
		"no room for files": {"i=0; while touch data/outputs/filler$i; do i=$((i+1)); done", "Stop is not on."},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			said := d.onSmallDisk(c.fill + "\ngattkeeper stop")
			require.Contains(t, said, "Stopped "+vibratorID)
			require.Contains(t, said, c.says)
			d.requireRanAndStopped()
		})
	}
}

func TestStopAndStatusFindAProcessWithAnotherDataDirectory(t *testing.T) {
	d := newDesk(t)
	set := d.start("--data-dir", "theirs")
	require.Regexp(
		t,
		"(?s)"+vibratorID+" +ST462A +vibrate 20%.*data directory "+filepath.Join(d.home, "theirs"),
		d.run(0, "status"),
	)
	require.Contains(
		t,
		d.run(0, "revoke", vibratorID),
		"running with the data directory "+filepath.Join(d.home, "theirs"),
	)
	require.Contains(t, d.run(0, "stop", "--device", "ST462A"), "Stopped "+vibratorID)
	require.NoError(t, set.Wait())
	d.requireRanAndStopped()
	require.NotContains(t, d.run(0, "revoke", vibratorID), "data directory")

	d.forget()
	set = d.start("--data-dir", "theirs")
	stop := d.command("stop")
	stop.Env = append(stop.Env, "XDG_DATA_HOME="+t.TempDir(), "XDG_STATE_HOME="+t.TempDir())
	said, err := stop.CombinedOutput()
	require.NoError(t, err)
	require.Contains(t, string(said), "Stopped "+vibratorID)
	require.NoError(t, set.Wait())
	d.run(0, "status", "--data-dir", "made again")
	require.NoError(t, os.RemoveAll(filepath.Join(d.home, "made again")))
	for _, dir := range []string{"theirs", "never used", "made again"} {
		require.Contains(
			t,
			d.run(2, "set", "--device", vibratorID, "--percent", "20", "--data-dir", dir),
			"the owner has pressed Stop",
		)
	}
	d.requireRanAndStopped()

	d.run(0, "arm")
	d.run(0, "set", "--device", vibratorID, "--percent", "20", "--duration", "1", "--data-dir", "theirs")
}

func TestNothingMovesWhereStopCouldNotFindIt(t *testing.T) {
	d := newDesk(t)
	require.NoError(t, os.WriteFile(filepath.Join(d.home, ".local"), nil, 0o600))
	require.Contains(
		t,
		d.run(7, "set", "--device", vibratorID, "--percent", "20", "--data-dir", "data"),
		"could not find this process",
	)
	require.Empty(t, d.received())
	for _, command := range []string{"status", "stop"} {
		require.Contains(t, d.run(0, command, "--data-dir", "data"), "another data directory cannot be found")
	}
}

func TestALivingProcessSendsTheStopThatADeadOneOwes(t *testing.T) {
	d := newDesk(t)
	server, session := d.agent()
	d.call(session, "disconnect_device", map[string]any{})
	d.forget()
	set := d.start()
	guardian := d.guardianOf(set.Cmd)
	d.freeze(guardian)
	require.NoError(t, set.Process.Kill())
	require.Error(t, set.Wait())
	d.signal(guardian, syscall.SIGKILL)

	d.awaitStop()
	require.NoError(t, session.Close())
	require.NoError(t, server.Wait())
	d.requireRanAndStopped()
}

func TestAFrozenGuardianIsReplaced(t *testing.T) {
	for name, next := range map[string]func(renew func()){
		"at a renewal": func(renew func()) { renew() },
		"by itself":    func(func()) {},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			server, session := d.agent()
			frozen := d.guardianOf(server)
			d.freeze(frozen)
			next(func() { require.Contains(t, d.vibrate(session), `"ok":true`) })
			d.awaitExit(frozen)
			fresh := d.guardianOf(server, frozen)
			require.Equal(t, []string{vibrateAt20}, slices.Compact(d.received()))

			require.NoError(t, server.Process.Kill())
			require.Error(t, server.Wait())
			d.awaitExit(fresh)
			d.requireRanAndStopped()
		})
	}
}

func TestAnOldDataDirectoryThatCannotBeUsedIsReportedUntilTheOwnersWord(t *testing.T) {
	d := newDesk(t)
	d.run(0, "devices", "--data-dir", "old")
	require.NoError(t, os.WriteFile(filepath.Join(d.home, "old", "outputs"), nil, 0o600))
	require.Regexp(
		t,
		"(?s)Stop unconfirmed.*data directory "+filepath.Join(d.home, "old")+".*Stop is on",
		d.run(4, "stop"),
	)
	d.run(0, "arm", "--turned-off-by-hand")
	require.Contains(t, d.run(0, "stop"), "Nothing was running.")
}

func TestAFullDiskEndsTheRecordingAndNotTheCommand(t *testing.T) {
	d := newDesk(t)
	said := d.onSmallDisk(`
		gattkeeper stop --device ST462A
		mkdir small
		mount -t tmpfs -o size=4k none small
		echo '{devices: [{id: flood, services: [{uuid: ffe0, characteristics: [
			{uuid: ffe1, properties: [notify], notify: {counter: 200}}]}]}]}' | tr -d '\t' > flood.yaml
		gattkeeper subscribe --radio sim:flood.yaml -d flood -c ffe1 --count 200 --record small/a.pcapng > /dev/null
		echo "exit code $?"
		gattkeeper log show small/a.pcapng`)
	require.Contains(t, said, "the recording has ended early")
	require.Contains(t, said, "exit code 0")
	require.Contains(t, said, "cut short")
}
