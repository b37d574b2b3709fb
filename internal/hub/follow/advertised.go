package follow

import (
	"cmp"
	"context"
	"reflect"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

const (
	// scanRound is how long one scan lasts. A radio reports only what changes, so a new scan is what shows that a
	// device is still there. It also takes in a gateway that has come back.
	scanRound = 20 * time.Second
	// scanPause is the wait after a scan that has ended by itself.
	scanPause = time.Second
	// maxAdvertised bounds the readings that are kept of a device which keeps advertising new ones.
	maxAdvertised = 128
)

// needsAdvertisements reports whether there is anything to gain from scanning.
func (f *follower) needsAdvertisements() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case f.found.Recording != nil:
		return false
	case f.reading != "":
		return len(f.sources) == 0
	}
	return len(f.advertised) > 0
}

// hearAdvertisements scans until ctx ends.
func (f *follower) hearAdvertisements(ctx context.Context) {
	for ctx.Err() == nil {
		round, endRound := context.WithCancel(ctx)
		timer := time.AfterFunc(scanRound, endRound)
		err := f.device.Scan(round, f.hear)
		f.mu.Lock()
		f.scanFailure = err
		f.mu.Unlock()
		select {
		case <-round.Done():
		case <-time.After(scanPause):
		}
		timer.Stop()
		endRound()
	}
}

// begin takes in the advertisement by which a call has found the device. That of a connected device may be from long
// ago, so it shows only which readings there are. A recording gives all of its advertisements at once.
func (f *follower) begin(adv ble.Advertisement) {
	if recording := f.found.Recording; recording != nil {
		_ = recording.Scan(context.Background(), f.hear) // it neither waits nor fails
		return
	}
	if f.registry.history.ConnectedAt(adv.ID).IsZero() {
		f.hear(adv)
		return
	}
	values := f.registry.explainer.Decode(adv)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.wasConnected = true
	for _, value := range values {
		f.advertised[value.Format] = cmp.Or(f.advertised[value.Format], value)
		f.learnLocked(value)
	}
}

// hear takes in an advertisement. A device repeats each one many times, so only a change is a new value. A repeat shows
// that the value still stands, unless the device is connected: then the system may be repeating what it remembers.
func (f *follower) hear(adv ble.Advertisement) {
	values := f.registry.explainer.Decode(adv)
	connectedAt := f.registry.history.ConnectedAt(adv.ID)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.wasConnected = adv.Connected || !connectedAt.IsZero()
	f.advertisesData = f.advertisesData || len(adv.ServiceData)+len(adv.ManufacturerData) > 0
	for _, value := range values {
		earlier := f.advertised[value.Format]
		f.advertised[value.Format] = value
		fields := f.learnLocked(value)
		isSame := reflect.DeepEqual(earlier, value)
		switch {
		case !f.hasHeard && f.wasConnected && (isSame || earlier == nil):
			f.rememberLocked(connectedAt, fields)
		case !isSame || !f.hasHeard:
			f.publishLocked(time.Now(), fields, nil)
		case !f.wasConnected:
			f.confirmLocked(fields)
		}
	}
	f.hasHeard = f.hasHeard || len(values) > 0
}

// learnLocked notes the readings that an advertised value has, and returns those that are followed.
func (f *follower) learnLocked(value *decode.Value) (followed decode.Fields) {
	for _, field := range value.Possible {
		if f.possible.Named(field.Name) == nil && len(f.possible) < maxAdvertised {
			f.possible = append(f.possible, field)
		}
	}
	for _, field := range value.Fields {
		if f.inAdvertisements.Named(field.Name) == nil {
			if len(f.inAdvertisements) == maxAdvertised {
				continue
			}
			f.inAdvertisements = append(f.inAdvertisements, field)
		}
		if f.followedAdvertisedLocked(field.Name) {
			followed = append(followed, field)
		}
	}
	return followed
}

// rememberLocked keeps values from an earlier advertisement. at is when that was heard, or zero if it is not known.
// Recent values count as new. Older ones can be shown, and do not count.
func (f *follower) rememberLocked(at time.Time, fields decode.Fields) {
	if time.Since(at) < advertisedCurrentFor {
		f.publishLocked(at, fields, nil)
		return
	}
	for _, field := range fields {
		f.latest[field.Name] = Latest{Field: field, At: at}
	}
	f.events.Add(Event{At: time.Now()})
}

// isEventLocked reports whether an advertised reading says that something happened, such as a press.
func (f *follower) isEventLocked(name string) bool {
	field := f.possible.Named(name)
	return field != nil && field.IsEvent
}

// confirmLocked notes that values still stand. An event, such as a press, is no newer for being repeated.
func (f *follower) confirmLocked(fields decode.Fields) {
	for _, field := range fields {
		if latest, ok := f.latest[field.Name]; ok && !f.isEventLocked(field.Name) {
			latest.At = time.Now()
			f.latest[field.Name] = latest
		}
	}
}
