package journal

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

const device = "C0:00:00:00:00:0A"

// newJournal's folder does not exist yet, as on a first run.
func newJournal(t *testing.T) Journal { return Journal{Dir: filepath.Join(t.TempDir(), "outputs")} }

func acquire(t *testing.T, j Journal, id string) *Lock {
	lock, err := j.Acquire(id)
	require.NoError(t, err)
	if lock != nil {
		t.Cleanup(lock.Release)
	}
	return lock
}

func TestADeviceHasOneLockHoweverItIsSpelt(t *testing.T) {
	j := newJournal(t)
	require.False(t, j.Locked(device))
	lock := acquire(t, j, device)
	require.True(t, j.Locked("c0:00:00:00:00:0a"))
	require.Nil(t, acquire(t, j, "c0:00:00:00:00:0a"))
	require.NotNil(t, acquire(t, j, "../any id/of another device"))

	lock.Release()
	require.False(t, j.Locked(device))
	require.NotNil(t, acquire(t, j, device))
}

func TestALateStopLeavesTheNextEntryAlone(t *testing.T) {
	j := newJournal(t)
	acquire(t, j, device)
	earlier, later := Entry{Token: "1", Device: device}, Entry{Token: "2", Device: device}
	require.NoError(t, j.Record(earlier))
	require.NoError(t, j.Record(later))

	require.NoError(t, j.RequestStop(earlier))
	j.Settle(earlier)
	require.False(t, j.StopRequested(later))
	require.True(t, j.Pending(later))
	j.Settle(later)
	require.False(t, j.Pending(later))
}

func TestARequestToStopWaitsForTheProcessThatHasTheDevice(t *testing.T) {
	j := newJournal(t)
	lock := acquire(t, j, device)
	e, other := Entry{Token: "1", Device: device}, Entry{Token: "2", Device: "another"}
	require.NoError(t, j.RequestStop(e))
	require.NoError(t, j.RequestStop(other))
	require.True(t, j.StopRequested(e))

	lock.Release()
	require.False(t, j.StopRequested(e))
	require.True(t, j.StopRequested(other))
}

func TestACorruptEntryIsReportedAndHidesNoOther(t *testing.T) {
	j := newJournal(t)
	acquire(t, j, device)
	e := Entry{Token: "1", Device: device}
	require.NoError(t, j.Record(e))
	require.NoError(t, os.WriteFile(filepath.Join(j.Dir, "0.json"), []byte(`{"tok`), 0o600))
	entries, err := j.Entries()
	require.ErrorContains(t, err, "0.json")
	require.Equal(t, []Entry{e}, entries)
}

func TestALatchThatCannotBeReadIsOn(t *testing.T) {
	j := newJournal(t)
	require.False(t, j.Latched())
	require.NoError(t, j.Arm())
	require.NoError(t, os.WriteFile(j.Dir, nil, 0o600))
	require.Error(t, j.Latch())
	// Windows reports a file in place of a folder as an absent path.
	require.Equal(t, runtime.GOOS != "windows", j.Latched())
}
