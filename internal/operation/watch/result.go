package watch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/follow"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

func (w *watching) conclude(withCursor bool) *Result {
	state := w.reader.State()
	result := &Result{
		Device:       w.device.ID(),
		Name:         w.reader.Found().Device.ShownName(),
		EndedBy:      w.ending,
		EndReason:    w.endReason,
		Stopped:      w.stopped[:min(len(w.stopped), mostStops)],
		DroppedCount: w.dropped,
		Notes:        w.notes(state),
		IsEmpty:      len(state.Latest) == 0 && len(state.Followed)+len(state.Problems) > 0,
	}
	if told := w.told; told != nil {
		result.OwnerStopped, result.Eased = told.OwnerStopped, told.Eased
		if told.HasNewSignal() && withCursor || w.ending == EndedBySignal {
			result.Signals = told.Signals
		}
	}
	if withCursor {
		result.Cursor = w.reader.Cursor(w.known).String()
		if w.ending == EndedByCondition {
			result.WaitingCount = w.reader.Waiting()
		}
	}
	readings := w.readings(state)
	result.Readings = results.Fit(w.call.BudgetBeside(result), readings)
	if left := len(readings) - len(result.Readings); left > 0 {
		result.Notes = append(result.Notes, fmt.Sprintf("%d more readings did not fit. Ask for one by name.", left))
	}
	return result
}

// mostStops bounds the stops that a result lists.
const mostStops = 20

// readings lists those that have a value, and the one that was asked for even if it has none.
func (w *watching) readings(state follow.State) (readings []Reading) {
	for _, followed := range state.Followed {
		if w.subject != "" && followed.Name != w.subject {
			continue
		}
		latest, hasValue := state.Latest[followed.Name]
		covered := w.tally[followed.Name]
		switch {
		case covered == nil && !hasValue && w.subject == "":
			continue
		case covered == nil && !hasValue:
			readings = append(readings, Reading{Name: followed.Name, Missing: "no value has come yet"})
			continue
		case covered == nil:
			covered = &statistics{latest: latest.Field, at: latest.At}
		case latest.Position < w.reader.Position():
			covered.at = latest.At // an advertised value may have been heard again since
		}
		reading := covered.reading()
		if !w.device.IsRecording() && !covered.at.IsZero() {
			reading.AgeSeconds = new(results.Seconds(time.Since(covered.at)))
		}
		readings = append(readings, reading)
	}
	return readings
}

func (w *watching) notes(state follow.State) (notes []string) {
	const mostProblems = 8
	note := func(format string, args ...any) { notes = append(notes, fmt.Sprintf(format, args...)) }
	for _, problem := range state.Problems[:min(len(state.Problems), mostProblems)] {
		note("For %s: %s.", problem.About, ble.StorableText(problem.Err.Message))
	}
	neverCame := slices.DeleteFunc(state.Silent, func(name string) bool { return state.Latest[name].Name != "" })
	switch {
	case len(state.Followed)+len(state.Problems) == 0:
		note("It has no readings in a known format.")
	case len(neverCame) > 0 && w.subject == "" && state.Down == nil:
		note("No value has come yet for %s.", strings.Join(neverCame, ", "))
	case w.isStale(state):
		note("It has sent nothing new lately: see age_seconds.")
	}
	if state.NoLink != nil && w.subject == "" && ble.AsError(state.NoLink).Reason != ble.DeviceUnavailable {
		note("It took no link just now, so these are its advertised readings. Name any other to try for longer.")
	}
	if state.MayBeOld {
		note("It is connected, and most devices then stop advertising, so advertised readings may be old.")
	}
	if w.losses > 0 && (w.ending != EndedByDisconnect || w.losses > 1) {
		note("The link was down %s, and nothing was heard meanwhile. Last, %s.",
			english.Plural(w.losses, "time", ""), ble.AsError(w.lastLoss).Message)
	}
	if link := w.call.History().Of(w.device.ID()); w.losses > 0 && link != nil && link.Losses > 0 {
		note("%s", link.Suggests)
	}
	isFollowed := w.call.Caller.KeepListening && !w.device.IsRecording()
	if w.ending == EndedByDisconnect && isFollowed && !errors.Is(state.Down, ble.ErrClosed) {
		note("It is being reconnected, until the cursor expires or the device is released.")
	}
	return notes
}

// isStale reports whether the device has had values, and none of them is recent, although no link is down.
func (w *watching) isStale(state follow.State) bool {
	for _, latest := range state.Latest {
		if latest.IsRecent {
			return false
		}
	}
	return len(state.Latest) > 0 && state.Down == nil && !w.device.IsRecording()
}

// describeStop says only that a stop was sent. The audit log, from which a watch learns of stops, does not say whether
// the device could acknowledge it.
func describeStop(stop results.StopReport) string {
	if !stop.Confirmed {
		return fmt.Sprintf("stop unconfirmed: %s may still be running, so turn it off by hand", stop.Device)
	}
	return fmt.Sprintf("%s was sent its stop: %s", stop.Device, stop.Reason)
}
