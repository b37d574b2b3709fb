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
	Evidence string  `json:"evidence" jsonschema:"The capture: a .blea.jsonl file in the evidence directory, such as before.blea.jsonl."`
	Speed    float64 `json:"speed,omitempty" minimum:"0" maximum:"600" jsonschema:"How many times faster than recorded to play notifications, from 0 to 600; 1 keeps their pace. The default of 0 never waits."`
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
