package radios

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// maxRecordings bounds the captures that are open as devices. When one more is opened, the oldest is closed.
const maxRecordings = 4

// NewRecordingID returns an id for a capture that is about to be opened as a device. It differs from the real device's
// id, so that the two cannot be confused, and that device's grant does not apply.
func (s *Set) NewRecordingID() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.opened++
	return fmt.Sprint(target.RecordedDevice, s.opened)
}

// AddRecording opens a recording as a device. If that pushes out the oldest recording, it returns that one's id.
func (s *Set) AddRecording(recording ble.Recording) (removed string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.recordings = append(s.recordings, recording)
	if len(s.recordings) > maxRecordings {
		removed = s.recordings[0].DeviceID()
		s.recordings = slices.Delete(s.recordings, 0, 1)
	}
	return removed
}

// Recording returns the open capture that has this id, or nil.
func (s *Set) Recording(id string) ble.Recording {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, recording := range s.recordings {
		if strings.EqualFold(id, recording.DeviceID()) {
			return recording
		}
	}
	return nil
}

// LocalRecording is the local radio if that is itself a recording, and is otherwise nil.
func (s *Set) LocalRecording() ble.Recording {
	recording, _ := s.Local.(ble.Recording)
	return recording
}

// RecordingFor returns the recording that a selector leads to, or nil if it leads to a live device.
func (s *Set) RecordingFor(wanted target.Selector) (ble.Recording, error) {
	local := s.LocalRecording()
	namesLocal := local != nil && (wanted.Value == target.RecordedDevice || wanted.MatchesID(local.DeviceID()))
	if wanted.Kind == target.Name || !target.IsRecorded(wanted.Value) || namesLocal {
		return local, nil
	}
	if recording := s.Recording(wanted.Value); recording != nil {
		return recording, nil
	}
	return nil, ble.Errorf(ble.DeviceUnavailable, "no capture is open as %s", ble.Quote(wanted.Value)).
		WithHint("Call ble_replay again; the last %d captures stay open.", maxRecordings)
}

// Or returns recording as a radio. If recording is nil, it returns the set of live radios.
func (s *Set) Or(recording ble.Recording) ble.Radio {
	if recording != nil {
		return recording
	}
	return s
}
