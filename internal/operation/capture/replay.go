package capture

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/radio/replay"
)

// ReplayRequest opens a capture as a device.
type ReplayRequest struct {
	Evidence string  `json:"evidence" jsonschema:"The capture, such as before.blea.jsonl."`
	Speed    float64 `json:"speed,omitempty" minimum:"0" maximum:"600" jsonschema:"How many times the recorded pace. Default 0, no waiting."`
}

// ReplayResult names the opened capture.
type ReplayResult struct {
	results.Outcome
	// Device is the selector that other operations take.
	Device            string         `json:"device"`
	RecordedDevice    results.Device `json:"recorded_device"`
	NotificationCount int            `json:"notification_count"`
}

// Replay opens a capture as a read-only device.
var Replay = hub.Define("replay", openAsDevice)

func openAsDevice(ctx context.Context, c *hub.Call, req ReplayRequest) (*ReplayResult, error) {
	if err := replay.CheckSpeed(req.Speed); err != nil {
		return nil, err
	}
	c.Announce("Reading %s", req.Evidence)
	capture, err := evidence.Load(ctx, c.Caller.Files, req.Evidence)
	if err != nil {
		return nil, err
	}
	recording := c.OpenRecording(func(id string) ble.Recording { return replay.New(capture, id, req.Speed) })
	result := &ReplayResult{Device: recording.DeviceID(), NotificationCount: capture.Notifications.Len()}
	return result, recording.Scan(ctx, func(adv ble.Advertisement) {
		adv.ID = capture.Device.Identifier
		result.RecordedDevice = c.Explainer().Device(adv)
	})
}
