package workflow

import (
	"math"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/judge"
)

// checkKnown fails a replayed step that listened for more than its capture holds, if a notification in the missing part
// could have broken one of its expectations.
func checkKnown(heard *listen.Heard, seen *judge.Tally) error {
	if heard.EndedBy != stream.EndedByNotRecorded || seen.FirstMismatch(heard) != nil {
		return nil
	}
	// The tally already fails any check that a dropped notification could break. So the part that the capture lacks is
	// treated as very many dropped ones.
	atWorst := *heard
	atWorst.DroppedCount = math.MaxInt32 / 2
	unknown := seen.FirstMismatch(&atWorst)
	if unknown == nil {
		return nil
	}
	return notRecorded(unknown.Check, heard.EndReason)
}

func notRecorded(check, why string) error {
	return ble.Errorf(ble.ReplayMiss, "%s cannot be judged: %s", check, why).
		WithHint("Capture the device for at least as long as the step listens, or shorten the step.")
}
