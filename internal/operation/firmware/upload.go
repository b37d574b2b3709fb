package firmware

import (
	"context"
	"crypto/sha256"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

const (
	// eraseTime is how long the first chunk's answer may take, since a device may erase the whole slot first.
	eraseTime = time.Minute
	// chunkAlignment suits the older devices that write only whole words to their flash.
	chunkAlignment = 4
	// mostSetbacks is how many times in a row a device may ask for an earlier offset without getting any further.
	mostSetbacks = 5
)

// uploader sends one image. It keeps as many chunks on their way as the device has buffers for.
type uploader struct {
	*client
	image *mcuboot.Image
	// uploadAs is the number by which the device knows the slot.
	uploadAs int
	sent     *Transfer
	began    time.Time
}

// unanswered is a chunk that is on its way.
type unanswered struct {
	header smp.Header
	end    int
}

// run sends what the device lacks. It always begins with the first chunk, to which a device that has part of this
// image answers with the offset that it has reached.
func (u *uploader) run(ctx context.Context) error {
	received, furthest, setbacks := 0, 0, 0
	for received < len(u.image.Bytes) {
		var err error
		if received, err = u.sendFrom(ctx, received); err != nil {
			return err
		}
		setbacks++
		if received > furthest {
			furthest, setbacks = received, 0
		}
		if setbacks == mostSetbacks {
			return ble.Errorf(ble.ProtocolError, "the device keeps asking for byte %d, and does not get further", received).
				WithHint("Check that nothing else is uploading to it, reset it, and try again.")
		}
	}
	return nil
}

// sendFrom sends chunks until the image has ended, or the device names an offset other than the one expected. It
// returns the device's offset once no chunk is on its way.
func (u *uploader) sendFrom(ctx context.Context, next int) (received int, err error) {
	atOnce, within := u.buffers.atOnce, u.timeout
	isFirst := next == 0
	if isFirst {
		atOnce, within = 1, max(within, eraseTime)
	}
	var onTheirWay []unanswered
	for goesOn := true; goesOn || len(onTheirWay) > 0; {
		for goesOn && len(onTheirWay) < atOnce && next < len(u.image.Bytes) {
			chunk, err := u.sendChunk(ctx, next)
			if err != nil {
				return 0, err
			}
			onTheirWay, next = append(onTheirWay, chunk), chunk.end
		}

		headers := lists.Map(onTheirWay, func(chunk unanswered) smp.Header { return chunk.header })
		answer, err := u.await(ctx, within, headers...)
		if err != nil {
			return 0, err
		}
		if received, err = u.readReceipt(answer); err != nil {
			return 0, err
		}
		// A device answers in order, so it has dropped any earlier chunk that is still unanswered.
		answered := slices.Index(headers, answer.Header)
		expected := onTheirWay[answered].end
		onTheirWay = onTheirWay[answered+1:]

		if goesOn && received < expected {
			u.buffers.slowDown()
		}
		if received == expected && !isFirst {
			u.fruitlessLinks = 0
		}
		goesOn = goesOn && received == expected && !isFirst && received < len(u.image.Bytes)
		u.announce(received)
	}
	return received, nil
}

func (u *uploader) sendChunk(ctx context.Context, offset int) (unanswered, error) {
	whole := u.image.Bytes
	chunk, least := smp.Chunk{Offset: offset}, chunkAlignment
	if offset == 0 {
		sum := sha256.Sum256(whole)
		chunk.Image, chunk.Length, chunk.SHA = u.uploadAs, len(whole), sum[:]
		least = mcuboot.HeaderSize
	}
	const lengthOfData = 2 // CBOR spells the length of the data in up to two more bytes
	overhead := len(smp.Encode(smp.Header{}, chunk)) + lengthOfData
	room := (u.requestLimit() - overhead) / chunkAlignment * chunkAlignment
	if room < least {
		return unanswered{}, u.tooLong(overhead + least)
	}
	chunk.Data = whole[offset:min(offset+room, len(whole))]
	u.sent.SentBytes += len(chunk.Data)
	header, err := u.send(ctx, smp.Upload, chunk)
	return unanswered{header, offset + len(chunk.Data)}, err
}

func (u *uploader) readReceipt(answer smp.Packet) (received int, err error) {
	var receipt smp.Receipt
	switch err := answer.Decode(&receipt); {
	case err != nil:
		return 0, err
	case receipt.Offset == nil || *receipt.Offset < 0 || *receipt.Offset > len(u.image.Bytes):
		return 0, ble.Errorf(ble.ProtocolError, "the device answered a chunk with no offset that is within the image").
			WithHint("Check that nothing else is uploading to it, reset it, and try again.")
	case receipt.Match != nil && !*receipt.Match:
		return 0, ble.Errorf(ble.ProtocolError, "the device says that its flash does not match what was sent").
			WithHint("Upload it again. If that fails too, check the device's flash and partitions.")
	}
	return *receipt.Offset, nil
}

func (u *uploader) announce(received int) {
	size := len(u.image.Bytes)
	speed := humanize.Bytes(uint64(perSecond(u.sent.SentBytes, time.Since(u.began))))
	percent := int64(received) * 100 / int64(size)
	u.call.Announce("Uploading %s: %d%% of %s, at %s/s", u.image.Version, percent, humanize.Bytes(uint64(size)), speed)
}

func perSecond(bytes int, took time.Duration) int {
	return int(float64(bytes) / max(took, time.Millisecond).Seconds())
}
