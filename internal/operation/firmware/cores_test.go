package firmware_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
)

// These tests are of devices with two images, and of those that list them in other ways than the simulator.

const twoImages, wholeAnswers = ", images: 2", ", mtu: 517"

// listing changes each list of images that the board gives.
func listing(change func([]smp.Slot) []smp.Slot) func(smp.Packet) any {
	return func(answer smp.Packet) any {
		var state smp.State
		if answer.Group != smp.ImageGroup || answer.ID != smp.ReadState.ID || answer.Decode(&state) != nil {
			return unchanged(answer)
		}
		return smp.State{Slots: change(state.Slots)}
	}
}

var hidingTheSecondCore = listing(func(slots []smp.Slot) []smp.Slot {
	return slices.DeleteFunc(slots, func(s smp.Slot) bool { return s.Image == 1 && s.Active })
})

func (l lab) uploadAndMark(file []byte) {
	for _, i := range must(l, firmware.Upload, firmware.UploadRequest{Request: request, Source: source(file)}).Images {
		if i.Slot == 1 {
			must(l, firmware.Test, firmware.TestRequest{Request: request, Hash: i.Hash[:8]})
		}
	}
}

func TestAnUpdateDoesNotUndoAnImageThatIsOnTest(t *testing.T) {
	inLab(t, board(twoImages, ""), func(t *testing.T, l lab) {
		first := updateTo(image(1, 3000))
		first.NoConfirm = true
		must(l, firmware.Update, first)
		_, err := run(l, owner, firmware.Update, updateTo(twoCores(t)))
		require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, "is on test")
		require.Len(t, l.received(smp.Reset), 1)
	})
	inLab(t, board(twoImages, wholeAnswers), func(t *testing.T, l lab) {
		l.device.change = listing(func(slots []smp.Slot) []smp.Slot {
			if last := &slots[len(slots)-1]; len(l.received(smp.Reset)) > 0 {
				*last = smp.Slot{Image: 1, Slot: 1, Hash: slots[len(slots)-2].Hash, Pending: true}
			}
			return slots
		})
		_, err := run(l, owner, firmware.Update, updateTo(twoCores(t)))
		require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, "is on test")
		require.Len(t, l.received(smp.Reset), 1)
	})
}

func TestTheApplicationIsNotConfirmedIfAnotherImageCannotBe(t *testing.T) {
	refusing := func(l lab) func(smp.Packet) any {
		return func(answer smp.Packet) any {
			if answer.Command == smp.WriteState && len(l.received(smp.Reset)) > 0 {
				return smp.Refusal{OfGroup: &smp.GroupError{Group: smp.ImageGroup, Code: 32}}
			}
			return unchanged(answer)
		}
	}
	olderZephyr := listing(func(slots []smp.Slot) []smp.Slot {
		for i := range slots {
			slots[i].Active = slots[i].Active && slots[i].Image == 0
		}
		return slots
	})
	for _, tc := range []struct {
		change  func(lab) func(smp.Packet) any
		message string
	}{
		{refusing, "IMAGE_CONFIRMATION_DENIED"},
		{func(lab) func(smp.Packet) any { return olderZephyr }, "cannot be asked to confirm it"},
		{func(lab) func(smp.Packet) any { return hidingTheSecondCore }, "cannot be asked to confirm it"},
	} {
		inLab(t, board(twoImages, wholeAnswers), func(t *testing.T, l lab) {
			l.device.change = tc.change(l)
			_, err := run(l, owner, firmware.Update, updateTo(twoCores(t)))
			require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, tc.message)
			require.Equal(t, "1.1.0 active", l.slots()[0])
		})
	}
}

func TestACoreThatIsOverwrittenUnseenIsNotClaimed(t *testing.T) {
	inLab(t, board(twoImages, wholeAnswers), func(t *testing.T, l lab) {
		l.device.change = listing(func(slots []smp.Slot) []smp.Slot {
			return slices.DeleteFunc(slots, func(s smp.Slot) bool { return s.Image == 1 && (s.Active || s.Confirmed) })
		})
		result := must(l, firmware.Update, updateTo(twoCores(t)))
		require.Contains(t, result.Notes[0], "does not list what image 1 runs")
	})
}

func TestAResetChecksEachImageThatWasDueToRun(t *testing.T) {
	inLab(t, board(twoImages+", rejects: 1.2.0", ""), func(t *testing.T, l lab) {
		l.uploadAndMark(twoCores(t))
		_, err := run(l, owner, firmware.Reset, request)
		require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, "does not run 1.2.0")
	})
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		l.uploadAndMark(image(1, 100))
		must(l, firmware.Reset, request)
		var frozen []smp.Slot
		l.device.change = listing(func(slots []smp.Slot) []smp.Slot {
			if frozen == nil {
				frozen = slots
			}
			return frozen
		})
		_, err := run(l, owner, firmware.Reset, request)
		require.Regexp(
			t,
			`1.0.0 \(\w+\) is still waiting to run`,
			bletest.RequireReason(t, err, ble.ProtocolError).Message,
		)
	})
}

func TestWhatWouldChangeAtTheNextRestartIsNotHidden(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		must(l, firmware.Update, updateTo(image(1, 100)))
		l.uploadAndMark(image(2, 100))
		_, err := run(l, owner, firmware.Update, updateTo(image(1, 100)))
		require.Regexp(t, `but 1.2.0 \(\w+\) is pending`, bletest.RequireReason(t, err, ble.ProtocolError).Message)

		l.device.change = listing(func(slots []smp.Slot) []smp.Slot {
			slots[1].Permanent = true
			return slots
		})
		require.Contains(t, must(l, firmware.List, target).Notes[0], "keep it without a test")

		l.device.change = listing(func([]smp.Slot) []smp.Slot { return nil })
		_, err = run(l, owner, firmware.Confirm, whatRuns)
		require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, "lists no image as running")
	})
}
