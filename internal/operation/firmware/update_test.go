package firmware_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
)

var (
	untouched = []string{"1.0.0 active confirmed"}
	updated   = []string{"1.1.0 active confirmed", "1.0.0"}
	onTest    = []string{"1.1.0 active", "1.0.0 confirmed"}
)

func TestAnUpdateSendsTheImageOnceAndIsOneEntryInTheLog(t *testing.T) {
	for _, tc := range []struct {
		firmwareKeys, deviceKeys string
		requestBytes, atOnce     int
	}{
		{"", "", 2471, 3},
		{"", ", mtu: 23", 2471, 3},
		{"", ", mtu: unknown", 2471, 3},
		{", buffer_size: 128, buffer_count: 2", "", 124, 1},
		{", buffer_count: 64", "", 2471, 16},
		{", joins_writes: false", "", 244, 3},
		{", minimal: true, joins_writes: false", ", mtu: 517", 256, 1},
	} {
		inLab(t, board(tc.firmwareKeys, tc.deviceKeys), func(t *testing.T, l lab) {
			file := image(1, 9_001)
			result := must(l, firmware.Update, updateTo(file))
			require.Equal(t, firmware.Confirmed, result.Status)
			require.Zero(t, result.LostLinks)
			require.Equal(t, tc.requestBytes, result.Upload.RequestBytes)
			require.Equal(t, tc.atOnce, result.Upload.RequestsAtOnce)
			require.Equal(t, len(file), result.Upload.SentBytes)
			require.Equal(t, file, l.uploaded())
			require.Len(t, l.received(smp.Reset), 1)

			log, err := l.Audit(t.Context(), owner, activity.Request{Limit: 10})
			require.NoError(t, err)
			require.Len(t, log.Entries, 2, "the grant, and the update")
			require.Equal(t, updated, l.slots())

			require.Equal(t, firmware.AlreadyRunning, must(l, firmware.Update, updateTo(file)).Status)
			require.Equal(t, file, l.uploaded())
			require.Len(t, l.received(smp.Reset), 1)
		})
	}
}

func TestTheStepsOneByOne(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		_, err := run(l, owner, firmware.Test, firmware.TestRequest{Request: request})
		require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Hint, "Upload one first")

		must(l, firmware.Upload, firmware.UploadRequest{Request: request, Source: source(image(1, 3000))})
		require.Equal(t, []string{"1.0.0 active confirmed", "1.1.0"}, l.slots())
		_, err = run(l, owner, firmware.Test, firmware.TestRequest{Request: request, Hash: "0000"})
		require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Message, "1.1.0 (")

		must(l, firmware.Test, firmware.TestRequest{Request: request})
		require.Equal(t, []string{"1.0.0 active confirmed", "1.1.0 pending"}, l.slots())
		_, err = run(l, owner, firmware.Confirm, whatRuns)
		require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, "has not run yet")
		require.Equal(t, []string{"1.0.0 active confirmed", "1.1.0 pending"}, l.slots(), "it has not run")

		must(l, firmware.Reset, request)
		require.Equal(t, onTest, l.slots())
		require.Equal(t, firmware.Confirmed, must(l, firmware.Confirm, whatRuns).Status)
		must(l, firmware.Reset, request)
		require.Equal(t, updated, l.slots())
	})
}

func TestAnImageThatIsLeftOnTestIsUndoneByARestart(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		req := updateTo(image(1, 3000))
		req.NoConfirm = true
		require.Equal(t, firmware.OnTest, must(l, firmware.Update, req).Status)
		require.Equal(t, onTest, l.slots())

		before := len(l.received(smp.Upload))
		_, err := run(l, owner, firmware.Update, updateTo(image(2, 3000)))
		require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, "is on test")
		require.Len(t, l.received(smp.Upload), before, "the image to go back to is left alone")

		must(l, firmware.Reset, request)
		require.Equal(t, []string{"1.0.0 active confirmed", "1.1.0"}, l.slots())
	})
}

func TestConfirmingAnImageThatARestartHasUndoneFails(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		req := updateTo(image(1, 3000))
		req.NoConfirm = true
		thatFile := firmware.ConfirmRequest{Request: request, Expected: firmware.Expected(req.Source)}
		must(l, firmware.Update, req)
		must(l, firmware.Reset, request)

		_, err := run(l, owner, firmware.Confirm, thatFile)
		require.Regexp(t, `runs 1.0.0 \(\w+\) and not 1.1.0`, bletest.RequireReason(t, err, ble.ProtocolError).Message)
		require.Equal(t, firmware.NothingOnTest, must(l, firmware.Confirm, whatRuns).Status)
		require.Len(t, l.received(smp.WriteState), 1, "only the test")

		must(l, firmware.Update, req)
		require.Equal(t, firmware.Confirmed, must(l, firmware.Confirm, thatFile).Status)
		require.Equal(t, updated, l.slots())
	})
}

func TestAnImageThatDoesNotBootIsNotConfirmed(t *testing.T) {
	inLab(t, board(", rejects: 1.1.0", ""), func(t *testing.T, l lab) {
		_, err := run(l, owner, firmware.Update, updateTo(image(1, 3000)))
		failure := bletest.RequireReason(t, err, ble.ProtocolError)
		require.Regexp(
			t,
			`does not run 1.1.0 \(\w+\); it runs 1.0.0 \(\w+\), and nothing was confirmed`,
			failure.Message,
		)
		require.Len(t, l.received(smp.WriteState), 1, "only the test")

		must(l, firmware.Upload, firmware.UploadRequest{Request: request, Source: source(image(1, 3000))})
		must(l, firmware.Test, firmware.TestRequest{Request: request})
		_, err = run(l, owner, firmware.Reset, request)
		require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, "does not run 1.1.0")
	})
}

func TestAWrongFileIsRefusedBeforeAnythingIsErased(t *testing.T) {
	damaged := image(1, 3000)
	damaged[100] ^= 1
	for message, file := range map[string][]byte{
		"is not a signed MCUboot image": bytes.Repeat([]byte{1}, 3000),
		"do not match its own hash":     damaged,
		"is damaged: it has 2000 bytes": image(1, 3000)[:2000],
	} {
		inLab(t, board("", ""), func(t *testing.T, l lab) {
			_, err := run(l, owner, firmware.Update, updateTo(file))
			require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Message, message)
			require.Zero(t, l.device.Activity(boardID).Connects)
		})
	}
	secondCore := zipOf(t, `{"files": [{"file": "a"}, {"file": "b", "image_index": "1"}]}`,
		map[string][]byte{"a": image(1, 100), "b": image(2, 100)})
	for message, file := range map[string][]byte{
		"has room for 4096":             image(1, 4096),
		"the device has no slot for it": secondCore,
	} {
		inLab(t, board(", slot_size: 4096", ""), func(t *testing.T, l lab) {
			_, err := run(l, owner, firmware.Update, updateTo(file))
			require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Message, message)
			require.Empty(t, l.received(smp.Upload))
		})
	}
}

func TestASampleIsNeverSentToARealDevice(t *testing.T) {
	for _, bootloader := range []any{smp.Bootloader{Name: "MCUboot"}, smp.Refusal{Code: smp.CodeUnsupported}} {
		inLab(t, board("", ""), func(t *testing.T, l lab) {
			l.device.change = answering(smp.ReadBootloader, bootloader)
			_, err := run(l, owner, firmware.Update, updateTo(image(1, 3000)))
			require.Contains(t, bletest.RequireReason(t, err, ble.ConfigError).Message, "is a sample")
			require.Empty(t, l.received(smp.Upload))
		})
	}
}

func TestThePaddingOfAConfirmedImageIsNotSent(t *testing.T) {
	inLab(t, board(", slot_size: 4096", ""), func(t *testing.T, l lab) {
		file := image(1, 3000)
		must(l, firmware.Update, updateTo(slices.Concat(file, bytes.Repeat([]byte{0xff}, 9000), []byte("the mark"))))
		require.Equal(t, file, l.uploaded())
	})
}

func TestWhatADeviceRefusesIsNamed(t *testing.T) {
	for _, tc := range []struct {
		firmwareKeys, deviceKeys string
		change                   func(smp.Packet) any
		message                  string
	}{
		{", minimal: true, slot_size: 1024", "", nil, "IMG_MGMT_ERR_INVALID_IMAGE_TOO_LARGE: the image is too large"},
		{", joins_writes: false", ", mtu: 23", nil, "the device takes 20 on this link"},
		{", buffer_size: 96", "", nil, "the device takes 92 on this link"},
		{"", "", answering(smp.Upload, smp.Refusal{Code: 11, Reason: "on\x1b battery"}), `denies access; it says "on battery"`},
		{"", "", answering(smp.Upload, smp.Nothing{}), "no offset that is within the image"},
		{"", "", answering(smp.Upload, smp.Receipt{Offset: new(99999)}), "no offset that is within the image"},
		{"", "", answering(smp.Upload, smp.Receipt{Offset: new(0)}), "keeps asking for byte 0"},
		{"", "", answering(smp.Upload, smp.Receipt{Offset: new(64)}), "keeps asking for byte 64"},
		{"", "", answering(smp.Upload, smp.Receipt{Offset: new(5), Match: new(false)}), "does not match what was sent"},
		{"", "", answering(smp.Upload, "text"), "SMP answer cannot be read"},
	} {
		inLab(t, board(tc.firmwareKeys, tc.deviceKeys), func(t *testing.T, l lab) {
			l.device.change = tc.change
			_, err := run(l, owner, firmware.Update, updateTo(image(1, 9000)))
			failure := bletest.RequireReason(t, err, ble.ProtocolError)
			require.Contains(t, failure.Message, tc.message)
			require.Contains(t, failure.Message, "; the running image has not been touched")
			require.Empty(t, l.received(smp.WriteState))
		})
	}
}

func TestADeviceWithNoSMPServiceIsToldApart(t *testing.T) {
	inLab(t, `devices: {id: "`+boardID+`"}`, func(t *testing.T, l lab) {
		_, err := run(l, owner, firmware.Update, updateTo(image(1, 100)))
		require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, "has no SMP service")
	})
}

func twoCores(t *testing.T) []byte {
	const manifest = `{"format-version": 1, "files": [
		{"file": "net.bin", "image_index": "1"}, {"file": "app.bin", "image_index": "0"}]}`
	return zipOf(t, manifest, map[string][]byte{"app.bin": image(1, 3000), "net.bin": image(2, 3000)})
}

func TestAZipUpdatesEachCoreWithOneRestart(t *testing.T) {
	inLab(t, board(", images: 2", ""), func(t *testing.T, l lab) {
		must(l, firmware.Update, updateTo(twoCores(t)))
		require.Equal(t, []string{"1.1.0 active confirmed", "1.0.0", "1.2.0 active confirmed", "1.0.0"}, l.slots())
		require.Len(t, l.received(smp.Reset), 1)
	})
	inLab(t, board(", images: 2, rejects: 1.2.0", ""), func(t *testing.T, l lab) {
		_, err := run(l, owner, firmware.Update, updateTo(twoCores(t)))
		require.Contains(t, bletest.RequireReason(t, err, ble.ProtocolError).Message, "does not run 1.2.0")
		require.Equal(t, "1.1.0 active", l.slots()[0], "half a package is not confirmed")
	})
}

func TestOfTwoBuildsTheOneForTheSpareSlotIsSent(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		forSpare := image(1, 3001)
		both := zipOf(t, `{"files": [{"file": "a", "slot": "0"}, {"file": "b", "slot": "1"}]}`,
			map[string][]byte{"a": image(1, 3000), "b": forSpare})
		must(l, firmware.Update, updateTo(both))
		require.Equal(t, firmware.AlreadyRunning, must(l, firmware.Update, updateTo(both)).Status)
		require.Equal(t, forSpare, l.uploaded())
	})
}

func TestADeviceThatCannotTestAnImageIsRestartedIntoIt(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		l.device.change = func(answer smp.Packet) any {
			if answer.Command == smp.WriteState && len(l.received(smp.Reset)) == 0 {
				return smp.Refusal{Code: smp.CodeUnsupported} // the board has marked it, and so will boot it
			}
			return unchanged(answer)
		}
		require.Contains(t, must(l, firmware.Update, updateTo(image(1, 3000))).Notes[0], "cannot test an image")
		require.Equal(t, updated, l.slots())
	})
}

func TestTheSlotsOwnNumberIsUsedForAnUpload(t *testing.T) {
	inLab(t, board("", ""), func(t *testing.T, l lab) {
		slots := []smp.SlotLayout{{Slot: 0, Size: 9000, UploadAs: new(1)}, {Slot: 1, Size: 9000, UploadAs: new(2)}}
		l.device.change = answering(smp.ReadSlots, smp.Layout{Images: []smp.ImageLayout{{Slots: slots}}})
		_, err := run(l, owner, firmware.Update, updateTo(image(1, 3000)))
		require.Error(t, err, "the simulated board has no such number")
		var first smp.Chunk
		require.NoError(t, l.received(smp.Upload)[0].Decode(&first))
		require.Equal(t, 2, first.Image)
	})
}

// BenchmarkUpload sends 300 kB on a link with round trips of 30 ms. A board with two buffers takes one request at a
// time. A write takes either no time, or 1.4 ms, which is about what 244 bytes take on the air at 2 Mbit/s.
func BenchmarkUpload(b *testing.B) {
	for _, link := range []struct {
		bufferSize int
		eachWrite  string
	}{{2475, "0ms"}, {2475, "1.4ms"}, {384, "1.4ms"}} {
		for _, count := range []int{2, 4} {
			b.Run(fmt.Sprintf("write=%s/buffers=%dx%d", link.eachWrite, count, link.bufferSize), func(b *testing.B) {
				buffers := fmt.Sprintf(", buffer_size: %d, buffer_count: %d", link.bufferSize, count)
				l := newLab(b, board(buffers, ", latency: "+link.eachWrite))
				file := image(1, 300_000)
				for b.Loop() {
					must(l, firmware.Upload, firmware.UploadRequest{Request: request, Source: source(file)})
				}
			})
		}
	}
}
