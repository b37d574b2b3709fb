package firmware_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
)

// cutAt has the link lost at some writes, which the board either receives or does not.
func cutAt(received string, writes ...int) string {
	numbers := strings.ReplaceAll(fmt.Sprint(writes), " ", ",")
	return ", write_faults: {disconnect: true, received: " + received + ", writes: " + numbers + "}"
}

// writesOfAnUpdate counts the writes of an update that meets no fault.
func writesOfAnUpdate(t *testing.T, firmwareKeys string, file []byte) (count int) {
	inLab(t, board(firmwareKeys, ""), func(_ *testing.T, l lab) {
		must(l, firmware.Update, updateTo(file))
		count = len(l.device.Writes())
	})
	return count
}

func TestAnUpdateSurvivesALinkThatIsLostAtAnyWrite(t *testing.T) {
	const buffers = ", buffer_size: 400"
	file := image(1, 1500)
	for write := range writesOfAnUpdate(t, buffers, file) {
		for _, received := range []string{"at_once", "never"} {
			inLab(t, board(buffers, cutAt(received, write+1)), func(t *testing.T, l lab) {
				must(l, firmware.Update, updateTo(file))
				require.Equal(t, updated, l.slots(), "write %d, received %s", write+1, received)
			})
		}
	}
}

func TestAnUploadResumesAfterLinksThatAreLostAtRandom(t *testing.T) {
	file := image(1, 60_000)
	writes := writesOfAnUpdate(t, "", file)
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 0))
		cuts := []int{1 + random.IntN(writes/2), 1 + random.IntN(writes/2), 1 + random.IntN(writes/2)}
		inLab(t, board("", cutAt("never", cuts...)), func(t *testing.T, l lab) {
			result := must(l, firmware.Update, updateTo(file))
			require.Equal(t, updated, l.slots(), "cuts %v", cuts)
			require.NotZero(t, result.LostLinks)
			require.Less(t, result.Upload.SentBytes, len(file)+len(cuts)*2*2475, "it does not start again")
		})
	}
}

func TestALinkThatStaysLostLeavesTheOldImageToGoBackTo(t *testing.T) {
	const buffers = ", buffer_size: 400"
	file := image(1, 1500)
	for first := 1; first <= writesOfAnUpdate(t, buffers, file); first++ {
		cuts := cutAt("never", first, first+1, first+2, first+3, first+4, first+5)
		inLab(t, board(buffers, cuts), func(t *testing.T, l lab) {
			_, err := run(l, owner, firmware.Update, updateTo(file))
			failure := bletest.RequireReason(t, err, ble.DeviceUnavailable)
			_, _ = run(l, owner, firmware.List, target) // it may meet the last cut

			slots := l.slots()
			require.Contains(t, fmt.Sprint(slots), "confirmed")
			require.NotContains(t, slots, "1.1.0 active confirmed")
			if !strings.Contains(failure.Message, "1.1.0") && !strings.Contains(failure.Message, "the new image") {
				require.Equal(t, "1.0.0 active confirmed", slots[0], "write %d: %s", first, failure.Message)
				require.NotContains(t, slots, "1.1.0 pending", "write %d: %s", first, failure.Message)
			}
			must(l, firmware.Update, updateTo(file))
			require.Equal(t, updated, l.slots())
		})
	}
}

func TestADeviceThatClaimsMoreBuffersThanItHasIsSentLess(t *testing.T) {
	inLab(t, board(", buffer_count: 2", ""), func(t *testing.T, l lab) {
		l.device.change = answering(smp.ReadBuffers, smp.Buffers{Size: 2475, Count: 9})
		require.Equal(t, 1, must(l, firmware.Update, updateTo(image(1, 40_000))).Upload.RequestsAtOnce)
		require.Equal(t, updated, l.slots())
	})
}

func TestALostAnswerIsMadeUpForByTheNext(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		receipts := 0
		l.device.change = func(answer smp.Packet) any {
			if answer.Command == smp.Upload {
				if receipts++; receipts == 4 {
					return nil
				}
			}
			return unchanged(answer)
		}
		file := image(1, 40_000)
		require.Zero(t, must(l, firmware.Update, updateTo(file)).LostLinks)
		require.Equal(t, file, l.uploaded())
	})
}

func TestADeviceThatNeverAnswersIsSoonGivenUp(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		l.device.change = func(smp.Packet) any { return nil }
		_, err := run(l, owner, firmware.Update, updateTo(image(1, 100)))
		require.Contains(t, bletest.RequireReason(t, err, ble.Timeout).Message, "did not answer an SMP request")
		require.Len(t, l.device.Writes(), 2)
	})
}

func TestADeviceThatDoesNotComeBackIsNotSaidToBeUpdated(t *testing.T) {
	inLab(t, strings.Replace(board("", ""), "restart: 3s", "restart: 1h", 1), func(t *testing.T, l lab) {
		_, err := run(l, owner, firmware.Update, updateTo(image(1, 100)))
		require.Equal(t,
			"the device did not come back within 20s; the new image may be pending or running, and is not confirmed",
			bletest.RequireReason(t, err, ble.DeviceUnavailable).Message)
	})
}

func TestAResetIsNeverSentTwice(t *testing.T) {
	inLab(t, board("", cutAt("never", 2)), func(t *testing.T, l lab) {
		_, err := run(l, owner, firmware.Reset, request)
		require.Contains(t, bletest.RequireReason(t, err, ble.DeviceUnavailable).Message, "outcome unknown")
		require.Empty(t, l.received(smp.Reset))
	})
}

func TestADeviceThatOnlyAgreesToRestartIsNotSaidToHaveRestarted(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		require.Equal(t, firmware.Restarted, must(l, firmware.Reset, request).Status)

		l.device.neverRestarts = true
		_, err := run(l, owner, firmware.Reset, request)
		require.Contains(t, bletest.RequireReason(t, err, ble.DeviceUnavailable).Message,
			"outcome unknown: the device agreed to restart, but its link stayed up for 10s")
	})
}
