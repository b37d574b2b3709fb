package journal

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const device = "C0:00:00:00:00:0A"

func newJournal(t testing.TB) *Journal { return New(filepath.Join(t.TempDir(), "outputs"), nil) }

func claim(t *testing.T, j *Journal, id string) (*Slot, error) {
	slot := j.Slot(id)
	t.Cleanup(slot.Release)
	return slot, slot.Claim()
}

func TestADeviceHasOneLockHoweverItIsSpeltOrReached(t *testing.T) {
	ours := newJournal(t)
	theirs := New(ours.Dir, nil)
	require.False(t, theirs.Slot(device).Elsewhere())
	slot, err := claim(t, ours, device)
	require.NoError(t, err)
	require.False(t, slot.Elsewhere())
	require.True(t, theirs.Slot("c0:00:00:00:00:0a").Elsewhere())
	_, err = claim(t, theirs, "c0:00:00:00:00:0a")
	require.ErrorIs(t, err, ErrLocked)
	_, err = claim(t, ours, device+"@shed")
	require.ErrorIs(t, err, ErrOtherRoute)
	_, err = claim(t, ours, "../any id/of another device")
	require.NoError(t, err)

	slot.Release()
	_, err = claim(t, theirs, device)
	require.NoError(t, err)
}

func TestALateStopLeavesTheNextRecordAlone(t *testing.T) {
	j := newJournal(t)
	slot, earlier, later := j.Slot(device), Record{Token: "1", Device: device}, Record{Token: "2", Device: device}
	require.NoError(t, slot.Save(earlier))
	require.NoError(t, New(j.Dir, nil).Slot(device).Save(later))
	require.NoError(t, slot.SaveStopped(earlier, false))
	require.Equal(t, &later, slot.Find())
	require.Equal(t, NoProof, j.ProofOf(later))
	require.NoError(t, slot.SaveStopped(later, false))
	require.Nil(t, slot.Find())
	require.Equal(t, Delivered, j.ProofOf(later))
}

func TestTheLogTellsOfLaterStopsByOtherProcesses(t *testing.T) {
	ours := newJournal(t)
	theirs := New(ours.Dir, nil)
	require.NoError(t, theirs.LogStop(device))
	place, err := ours.StopsLogged()
	require.NoError(t, err)
	stopped := func(id string) bool {
		since, err := ours.StoppedSince(place, id)
		require.NoError(t, err)
		return since
	}
	require.NoError(t, ours.LogStop(device))
	require.NoError(t, theirs.LogStop("another"))
	require.Equal(t, []bool{false, true}, []bool{stopped(device), stopped("another")})
	require.NoError(t, theirs.LogStop(EveryDevice))
	require.True(t, stopped(device))

	require.NoError(t, os.Remove(ours.stopsPath()))
	_, err = ours.StoppedSince(place, device)
	require.ErrorContains(t, err, "replaced")
}

func TestARecordThatCannotBeReadIsListedAndHidesNoOther(t *testing.T) {
	for _, damage := range []string{`{"tok`, ``, `{}`, `null`} {
		j := newJournal(t)
		whole := Record{Token: "1", Device: "another"}
		require.NoError(t, j.save(whole))
		require.NoError(t, os.WriteFile(j.path(device, recordSuffix), []byte(damage), 0o600))
		require.ErrorContains(t, j.find(device).Unreadable, key(device))
		require.Len(t, j.List(), 2)
		require.Contains(t, j.List(), whole)
		require.NoError(t, j.ClearUnreadable())
		require.Equal(t, []Record{whole}, j.List())
	}
}

func TestOverlappingCommandsAreCountedOnce(t *testing.T) {
	var m Meter
	start := time.Now()
	for _, at := range []time.Duration{0, 1, 1, 2, 10} {
		m.Charge(2*time.Second, start.Add(at*time.Second))
	}
	require.Equal(t, 6*time.Second, m.Spent(start.Add(41*time.Second)))
	require.Zero(t, m.Spent(start.Add(42*time.Second)), "the rest starts when the last one ends")
}

func TestDamagedUsageCountsAsSpent(t *testing.T) {
	j := newJournal(t)
	require.NoError(t, j.saveUsage(device, &Usage{}))
	require.NoError(t, os.WriteFile(j.usagePath(device), []byte("{"), 0o600))
	used, err := j.loadUsage(device)
	require.NoError(t, err)
	require.Greater(t, used.Running.Spent(used.Running.OffSince), 24*time.Hour)
	require.Zero(t, used.Running.Spent(used.Running.OffSince.Add(RestPeriod)))
}

func FuzzRecord(f *testing.F) {
	f.Add(
		[]byte(
			`{"token":"1","device":"d","stop":[{"service":"ffe0","characteristic":"ffe1","hex":"00","counterAt":0}]}`,
		),
	)
	f.Add([]byte(`[null,{"token":"1","device":"d"}]`))
	f.Fuzz(func(t *testing.T, content []byte) {
		j := newJournal(t)
		require.NoError(t, j.makeDir())
		require.NoError(t, os.WriteFile(j.path(device, recordSuffix), content, 0o600))
		found := j.find(device)
		require.NotNil(t, found, "whatever it holds, it is not taken for no record")
		for _, r := range []*Record{found, decodeRow(device, string(content), 0)} {
			if r != nil && r.Unreadable == nil {
				for _, frame := range r.Stop {
					require.Len(t, frame.Bytes(1), len(frame.Value))
				}
			}
		}
	})
}
