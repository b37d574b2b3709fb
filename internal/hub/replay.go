package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/radio/replay"
)

// RecordedDevice is the selector for the device of a radio that is itself a recording.
// With a number after it, it names a capture that Replay has opened.
const RecordedDevice = "replay:"

// ReplayRequest opens a capture as a device.
type ReplayRequest struct {
	Evidence string  `json:"evidence" jsonschema:"The capture: a .blea.jsonl file in the evidence directory, such as before.blea.jsonl."`
	Speed    float64 `json:"speed,omitempty" minimum:"0" maximum:"600" jsonschema:"How many times faster than recorded to play notifications, from 0 to 600; 1 keeps their pace. The default of 0 never waits."`
}

// ReplayResult names the opened capture.
type ReplayResult struct {
	Outcome
	// Device is the selector that other operations take.
	Device            string `json:"device"`
	RecordedDevice    Device `json:"recorded_device"`
	NotificationCount int    `json:"notification_count"`
}

// Replay opens a capture as a read-only device. It has an id of its own, so that it
// cannot be mistaken for the real device, whose grant does not concern it.
func (h *Hub) Replay(ctx context.Context, caller Caller, req ReplayRequest) (*ReplayResult, error) {
	return perform(ctx, h, caller, "replay", func(ctx context.Context, c *call) (*ReplayResult, error) {
		if err := replay.CheckSpeed(req.Speed); err != nil {
			return nil, err
		}
		c.announce("Reading %s", req.Evidence)
		capture, err := evidence.Load(ctx, caller.Files, req.Evidence)
		if err != nil {
			return nil, err
		}
		c.recording = replay.New(capture, fmt.Sprint(RecordedDevice, h.replayCount.Add(1)), req.Speed)
		h.mount(c.recording)
		result := &ReplayResult{Device: c.recording.DeviceID(), NotificationCount: capture.Notifications.Len()}
		return result, c.recording.Scan(ctx, func(adv ble.Advertisement) {
			adv.ID = capture.Device.Identifier
			result.RecordedDevice = h.explainedDevice(adv)
		})
	})
}

func (h *Hub) mount(recording ble.Recording) {
	h.mu.Lock()
	h.replays = append(h.replays, recording)
	var evicted *session
	if len(h.replays) > maxReplays {
		evicted = h.sessions[ble.CanonicalID(h.replays[0].DeviceID())]
		h.replays = slices.Delete(h.replays, 0, 1)
	}
	h.mu.Unlock()
	if evicted != nil {
		h.disconnect(evicted)
	}
}

// mounted returns the open capture that has this id, or nil.
func (h *Hub) mounted(id string) ble.Recording {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, recording := range h.replays {
		if strings.EqualFold(id, recording.DeviceID()) {
			return recording
		}
	}
	return nil
}

func isReplayID(id string) bool { return strings.HasPrefix(strings.ToLower(id), RecordedDevice) }

// recordingFor returns the recording that a selector leads to, or nil for a live device.
func (h *Hub) recordingFor(wanted selector) (ble.Recording, error) {
	own, _ := h.radio.(ble.Recording)
	if wanted.kind == "name" || !isReplayID(wanted.value) || own != nil && (wanted.value == RecordedDevice || wanted.matchesID(own.DeviceID())) {
		return own, nil
	}
	if recording := h.mounted(wanted.value); recording != nil {
		return recording, nil
	}
	return nil, ble.Errorf(ble.DeviceUnavailable, "no capture is open as %s", ble.Quote(wanted.value)).
		WithHint("Call ble_replay again; the last %d captures stay open.", maxReplays)
}

// radio is where the call's device is.
func (c *call) radio() ble.Radio {
	if c.recording != nil {
		return c.recording
	}
	if c.only != nil {
		return c.only
	}
	return everyRadio{c.hub}
}

// Provenance describes the hub's radio if it is a recording, and is nil otherwise.
func (h *Hub) Provenance() *ble.Provenance {
	if recording, ok := h.radio.(ble.Recording); ok {
		return new(recording.Provenance())
	}
	return nil
}

// requireTable refuses what needs the whole table, of a recording that has none.
func (c *call) requireTable(table *ble.Table) error {
	if table.NotRecorded {
		return ble.Errorf(ble.ReplayMiss, "the capture has no GATT table").With("evidence", c.recording.Provenance().Evidence).
			WithHint("Read or subscribe by UUID, or capture the device again.")
	}
	return nil
}

// findUnlisted finishes the search of a recording, where what is absent may just not have been recorded.
func (c *call) findUnlisted(table *ble.Table, r reference, absent *ble.Error) (*ble.Characteristic, error) {
	if char, err := r.resolve(&ble.Table{Services: []*ble.Service{{Characteristics: table.Unlisted}}}); err == nil {
		return char, nil
	}
	miss := ble.Errorf(ble.ReplayMiss, "the capture has no characteristic %s", ble.Quote(r.text))
	if miss.Details = absent.Details; r.characteristic.uuid != nil {
		miss = miss.With("characteristic", *r.characteristic.uuid)
	}
	return nil, miss.With("evidence", c.recording.Provenance().Evidence)
}

// collectRecorded is collect for a recording, whose time passes only while someone listens.
// It reads the recording itself and not the buffer, so nothing is ever dropped.
func (l *listening) collectRecorded(ctx context.Context) error {
	s := l.stream
	from := time.Duration(s.played.Load())
	reached := from + l.duration
	chars := convert(s.sources, func(src *source) *ble.Characteristic { return src.char })
	err := s.player.Play(ctx, chars, ble.Span{Skip: l.position, From: from, Until: reached}, func(p ble.Played) bool {
		if l.resumed && p.Offset > from && l.room.full() && !l.awaitsSomething() {
			l.heard.EndedBy, reached = EndedByFullPage, from
			return false
		}
		l.position++
		if l.heard.EndedBy = l.take(entry{at: p.At, source: s.sources[p.Characteristic], value: p.Value}); l.heard.EndedBy != "" {
			reached = max(from, p.Offset)
		}
		return l.heard.EndedBy == ""
	})
	if s.played.Store(int64(reached)); l.heard.EndedBy == "" {
		l.heard.EndedBy = EndedByDuration
	}
	return err
}
