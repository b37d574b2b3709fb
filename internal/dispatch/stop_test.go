package dispatch

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stops"
)

func TestTheStopsOfTwoInstancesKeepWhatEitherCouldNotCheck(t *testing.T) {
	answer := func(device, note string) *stops.Result {
		return &stops.Result{
			Outcome: results.Outcome{OK: true},
			Stopped: []results.StopReport{{Device: device, Confirmed: true}},
			Notes:   []string{note},
		}
	}
	merged := mergeStops(answer("one", "first note"), answer("two", "second note"))
	require.Len(t, merged.Stopped, 2)
	require.ElementsMatch(t, []string{"first note", "second note"}, merged.Notes)
}
