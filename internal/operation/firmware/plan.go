package firmware

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/mcuboot"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// uploadPackage checks every part against the device, and then sends those that it needs.
func (u *updater) uploadPackage(ctx context.Context) error {
	var uploads []*uploader
	err := u.withState(ctx, func() (err error) {
		uploads, err = u.planUploads(ctx)
		return err
	})
	if err != nil || len(uploads) == 0 {
		return err
	}

	u.standing = "the running image has not been touched"
	sent, began := &Transfer{}, time.Now()
	for _, upload := range uploads {
		upload.sent, upload.began = sent, began
		sent.Bytes += len(upload.image.Bytes)
		upload.announce(0)
		if err := u.persist(ctx, func() error { return upload.run(ctx) }); err != nil {
			return err
		}
	}
	sent.Seconds, sent.BytesPerSecond = results.Seconds(time.Since(began)), perSecond(sent.SentBytes, time.Since(began))
	sent.RequestBytes, sent.RequestsAtOnce = u.requestLimit(), u.buffers.atOnce
	u.result.Upload = sent

	return u.withState(ctx, func() error {
		for _, part := range u.parts {
			if !u.leavesAlone(part) && len(u.state.holding(part).spare()) == 0 {
				return ble.Errorf(ble.ProtocolError, "the device took %s, and does not list it", nameOf(part)).
					WithHint("Check that it was signed with the kind of hash that the device uses, and read its log.")
			}
		}
		return nil
	})
}

// planUploads returns an uploader for each part that the device needs. It refuses whatever it can tell will not work,
// before anything has been erased.
func (u *updater) planUploads(ctx context.Context) (uploads []*uploader, err error) {
	if u.parts, err = u.partsForSlots(); err != nil {
		return nil, err
	}
	// An image that is only listed is sent again. A device lists one whose last bytes are missing.
	needed := slices.DeleteFunc(slices.Clone(u.parts), func(part mcuboot.Part) bool {
		return u.leavesAlone(part) || u.state.isPending(part)
	})
	if len(needed) == 0 {
		return nil, nil
	}
	if err := u.checkNothingIsOnTest(); err != nil {
		return nil, err
	}

	var layout smp.Layout
	if err := u.ask(ctx, smp.ReadSlots, smp.Nothing{}, &layout); err != nil && !errors.Is(err, smp.ErrRefused) {
		return nil, err
	}
	for _, part := range needed {
		if err := u.checkPart(ctx, part); err != nil {
			return nil, err
		}
		uploadAs, err := u.findRoom(part, layout)
		if err != nil {
			return nil, err
		}
		uploads = append(uploads, &uploader{client: &u.client, image: part.Image, uploadAs: uploadAs})
	}
	return uploads, u.measureBuffers(ctx)
}

// leavesAlone reports whether a part need not be sent, because the device runs it.
func (u *updater) leavesAlone(part mcuboot.Part) bool {
	return u.state.runs(part) && !u.sendsEvenIfRunning
}

// partsForSlots keeps one part for each image. Of those that were linked for one slot, it keeps the one that is running
// already, or else the one for the spare slot.
func (u *updater) partsForSlots() (kept mcuboot.Package, err error) {
	for _, part := range u.parts {
		running := u.state.ofImage(part.Number).running()
		runsAnother := slices.ContainsFunc(u.parts, func(other mcuboot.Part) bool {
			return other.Number == part.Number && u.leavesAlone(other)
		})
		isForSpare := part.Slot != nil && len(running) == 1 && running[0].Slot != *part.Slot
		if part.Slot == nil || u.leavesAlone(part) || isForSpare && !runsAnother {
			kept = append(kept, part)
		}
	}
	for _, part := range u.parts {
		if !slices.ContainsFunc(kept, func(k mcuboot.Part) bool { return k.Number == part.Number }) {
			return nil, ble.Errorf(ble.ConfigError, "the package has no build of image %d for the spare slot", part.Number).
				WithHint("Use the zip that has a build for each slot.")
		}
	}
	return kept, nil
}

// checkNothingIsOnTest refuses to go on while the device has an image to go back to. An upload would erase that image,
// and a restart would bring it back.
func (u *updater) checkNothingIsOnTest() error {
	if fallbacks := u.state.fallbacks(); len(fallbacks) > 0 {
		return ble.Errorf(ble.ProtocolError, "the running image is on test, and the device holds %s to go back to", fallbacks).
			WithHint("Keep the running one with `gattkeeper firmware confirm`, or go back with `gattkeeper firmware reset`.")
	}
	return nil
}

func (u *updater) checkPart(ctx context.Context, part mcuboot.Part) error {
	if part.IsEncrypted {
		u.note("%s is encrypted, so only the device can check its hash.", nameOf(part))
	}
	if !part.IsSample && !part.IsSigned {
		u.note("%s has a hash and no signature. A bootloader that has a key will refuse it.", nameOf(part))
	}
	if !part.IsSample {
		return nil
	}
	var bootloader smp.Bootloader
	err := u.ask(ctx, smp.ReadBootloader, smp.Nothing{}, &bootloader)
	if err != nil && !errors.Is(err, smp.ErrRefused) {
		return err
	}
	if bootloader.Name != mcuboot.SimulatedBootloader {
		return ble.Errorf(ble.ConfigError, "the image is a sample with no program in it, and this is no simulated board").
			WithHint("Give a real device its own build. Nothing was uploaded.")
	}
	return nil
}

// findRoom refuses a part that does not fit, if the device has reported its layout. It returns the number to upload to.
func (u *updater) findRoom(part mcuboot.Part, layout smp.Layout) (uploadAs int, err error) {
	if len(layout.Images) == 0 {
		return part.Number, nil
	}
	i := slices.IndexFunc(layout.Images, func(image smp.ImageLayout) bool { return image.Image == part.Number })
	if i < 0 {
		return 0, ble.Errorf(ble.ConfigError, "the package has an image %d, and the device has no slot for it", part.Number).
			WithHint("Check that it was built for this board. Nothing was uploaded.")
	}
	runningSlot := 0
	if running := u.state.ofImage(part.Number).running(); len(running) > 0 {
		runningSlot = running[0].Slot
	}
	uploadAs, room := part.Number, layout.Images[i].MaxSize
	for _, slot := range layout.Images[i].Slots {
		if slot.Slot == runningSlot {
			continue
		}
		if slot.UploadAs != nil {
			uploadAs = *slot.UploadAs
		}
		if room == 0 {
			room = slot.Size
		}
	}
	if size := len(part.Bytes); room > 0 && size > room {
		return 0, ble.Errorf(ble.ConfigError, "%s has %d bytes, and the device has room for %d", nameOf(part), size, room).
			With("length", size).
			With("limit", room).
			WithHint("Check that it was built for this board, or make it smaller. Nothing was uploaded.")
	}
	return uploadAs, nil
}
