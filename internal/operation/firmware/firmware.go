// Package firmware lists and updates a device's firmware by MCUmgr. docs/firmware.md describes it for users.
//
// Read it in this order: this file has the operations, which are made of the steps in plan.go, boot.go and confirm.go.
// upload.go sends one image, and client.go carries requests over as many links as it takes. job.go lets an agent come
// back for a result.
package firmware

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// The operations. Each but List holds the device alone, and is one entry in the audit log.
var (
	// List asks a device for its images.
	List = hub.Define("firmware_list", list)
	// Upload sends images to the spare slots, where they do not run until they are marked for a test.
	Upload = define("firmware_upload", upload)
	// Test marks an uploaded image to run once, after the next restart.
	Test = define("firmware_test", test)
	// Reset restarts a device, and waits until it is back.
	Reset = define("firmware_reset", reset)
	// Confirm has a device keep the images that it is running.
	Confirm = define("firmware_confirm", confirm)
	// Update does all of those in order, and confirms only what it has seen running. It goes by what the device lists,
	// so running it again carries on from wherever an earlier run ended.
	Update = define("firmware_update", update)
)

func list(ctx context.Context, c *hub.Call, where hub.Target) (*Result, error) {
	d, err := c.Find(ctx, where)
	if err != nil {
		return nil, err
	}
	opened, err := d.OpenToListFirmware(ctx)
	if err != nil {
		return nil, err
	}
	defer opened.End()
	u := newUpdater(c, d, opened, where)
	if err := u.connect(ctx); err != nil {
		return nil, err
	}
	if err := u.readState(ctx); err != nil {
		return nil, err
	}
	return u.finish(Listed), nil
}

func upload(ctx context.Context, c *hub.Call, req UploadRequest) (*Result, error) {
	return change(ctx, c, req.Request, &req.Source, func(ctx context.Context, u *updater) (Status, error) {
		u.sendsEvenIfRunning = true
		return Uploaded, u.uploadPackage(ctx)
	})
}

func test(ctx context.Context, c *hub.Call, req TestRequest) (*Result, error) {
	return change(ctx, c, req.Request, nil, func(ctx context.Context, u *updater) (Status, error) {
		return Pending, u.withState(ctx, func() error { return u.markSpare(ctx, req.Hash) })
	})
}

func reset(ctx context.Context, c *hub.Call, req Request) (*Result, error) {
	return change(ctx, c, req, nil, func(ctx context.Context, u *updater) (Status, error) {
		return Restarted, u.restartOnce(ctx)
	})
}

func confirm(ctx context.Context, c *hub.Call, req ConfirmRequest) (*Result, error) {
	var file *Source
	if req.Expected != (Expected{}) {
		file = new(Source(req.Expected))
	}
	return change(ctx, c, req.Request, file, func(ctx context.Context, u *updater) (Status, error) {
		if file == nil {
			return u.confirmWhatRuns(ctx)
		}
		return Confirmed, u.confirmIfRunning(ctx)
	})
}

func update(ctx context.Context, c *hub.Call, req UpdateRequest) (*Result, error) {
	return change(ctx, c, req.Request, &req.Source, func(ctx context.Context, u *updater) (Status, error) {
		if err := u.uploadPackage(ctx); err != nil {
			return "", err
		}
		if u.runsAll() && !u.state.isOnTest() {
			return AlreadyRunning, u.checkNoOtherIsPending()
		}
		if err := u.bootPackage(ctx); err != nil {
			return "", err
		}
		if req.NoConfirm && u.state.isOnTest() {
			return OnTest, nil
		}
		return Confirmed, u.confirmPackage(ctx)
	})
}

// change checks the request and its file, if it has one, before it looks for the device. It then runs body with the
// device held.
func change(
	ctx context.Context, c *hub.Call, req Request, source *Source,
	body func(context.Context, *updater) (Status, error),
) (*Result, error) {
	patience, err := c.PositiveSeconds("restart_timeout", req.RestartTimeout)
	if err != nil {
		return nil, err
	}
	parts, err := source.open(c.Caller.Files)
	if err != nil {
		return nil, err
	}
	c.LogDetail(describe(parts))
	d, err := c.Find(ctx, req.Target)
	if err != nil {
		return nil, err
	}
	ctx, opened, err := d.OpenToUpdate(ctx, req.Confirmation)
	if err != nil {
		return nil, err
	}
	defer opened.End()

	u := newUpdater(c, d, opened, req.Target)
	u.parts, u.patience = parts, patience
	status, err := body(ctx, u)
	if err != nil {
		return nil, u.explain(ctx, err)
	}
	return u.finish(status), nil
}
