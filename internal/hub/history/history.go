// Package history remembers how each device's links have fared, and how well the device was heard. It is in memory
// only, and bounded.
package history

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// maxDevices bounds a book. When it is full, a quarter go: first those that were only heard, and then those with the
	// oldest news.
	maxDevices = 256
	// A device keeps maxEvents of its links and attempts, as addEvent chooses. Its counts cover them all.
	maxEvents = 10
	// A device keeps maxSamples of its signal strength, spread over the time for which it has been heard.
	maxSamples = 10
)

// Book is one tenant's history. Its zero value is empty, and it is safe for concurrent use.
type Book struct {
	mu sync.Mutex
	// devices is keyed by canonical id.
	devices map[string]*record
}

type record struct {
	// device has no readings.
	device  ble.Advertisement
	updated time.Time

	connections, losses, failures int
	// connectedAt is zero while there is no link.
	connectedAt time.Time
	events      []event

	samples            []sample
	weakest, strongest int
}

type event struct {
	kind   Kind
	at     time.Time
	uptime time.Duration
	cause  error
	// rssi is the last signal strength that was heard shortly before it, or nil.
	rssi *int
}

type sample struct {
	at   time.Time
	rssi int
}

// Kind is how a link, or an attempt at one, ended.
type Kind string

// A link is Closed if Gattkeeper ended it on purpose, and otherwise Lost. An attempt that made no link has Failed.
const (
	Lost   Kind = "lost"
	Closed Kind = "closed"
	Failed Kind = "failed"
)

// update changes a device's record, which it makes if there is none.
func (b *Book) update(id string, change func(r *record, now time.Time)) {
	key := ble.CanonicalID(id)
	b.mu.Lock()
	defer b.mu.Unlock()
	r := b.devices[key]
	if r == nil {
		b.makeRoomLocked()
		r = &record{device: ble.Advertisement{ID: id}}
		b.devices[key] = r
	}
	r.updated = time.Now()
	change(r, r.updated)
}

func (b *Book) makeRoomLocked() {
	if b.devices == nil {
		b.devices = map[string]*record{}
	}
	if len(b.devices) < maxDevices {
		return
	}
	// Dropping many at once keeps a scan of a crowd from sorting the book for each passer-by.
	keys := slices.SortedFunc(maps.Keys(b.devices), func(one, other string) int {
		x, y := b.devices[one], b.devices[other]
		return cmp.Or(cmp.Compare(x.worth(), y.worth()), x.updated.Compare(y.updated))
	})
	for _, key := range keys[:maxDevices/4] {
		delete(b.devices, key)
	}
}

// worth ranks a record for keeping, so that a crowd of passers-by does not push out the devices in use.
func (r *record) worth() int {
	switch {
	case !r.connectedAt.IsZero():
		return 2
	case r.connections+r.failures > 0:
		return 1
	}
	return 0
}

// Heard notes an advertisement.
func (b *Book) Heard(adv ble.Advertisement) {
	b.update(adv.ID, func(r *record, now time.Time) {
		r.describe(adv)
		// For a connected device, a system may repeat the strength that it heard before connecting.
		if adv.RSSI != nil && !adv.Connected {
			r.addSample(sample{now, *adv.RSSI})
		}
	})
}

func (r *record) describe(adv ble.Advertisement) {
	adv.Name = cmp.Or(adv.Name, r.device.Name)
	r.device = adv.WithoutReadings()
}

// addSample keeps the first sample and the latest. To make room, it drops the one whose neighbours are closest in time.
func (r *record) addSample(s sample) {
	if len(r.samples) == 0 {
		r.weakest, r.strongest = s.rssi, s.rssi
	}
	r.weakest, r.strongest = min(r.weakest, s.rssi), max(r.strongest, s.rssi)
	// A steady stretch needs only its first sample and its last.
	if n := len(r.samples); n > 0 && r.samples[n-1].rssi == s.rssi {
		if s.at.Sub(r.samples[n-1].at) < time.Second {
			return
		}
		if n > 1 && r.samples[n-2].rssi == s.rssi {
			r.samples = r.samples[:n-1]
		}
	}
	r.samples = append(r.samples, s)
	if len(r.samples) <= maxSamples {
		return
	}
	spanAround := func(i int) time.Duration { return r.samples[i+1].at.Sub(r.samples[i-1].at) }
	crowded := 1
	for i := 2; i < len(r.samples)-1; i++ {
		if spanAround(i) < spanAround(crowded) {
			crowded = i
		}
	}
	r.samples = slices.Delete(r.samples, crowded, crowded+1)
}

// Connected notes a new link.
func (b *Book) Connected(device ble.Advertisement) {
	b.update(device.ID, func(r *record, now time.Time) {
		r.describe(device)
		r.connections++
		r.connectedAt = now
	})
}

// Ended notes the end of a device's link, with the link's error.
func (b *Book) Ended(id string, cause error) {
	b.update(id, func(r *record, now time.Time) {
		ended := event{kind: Closed, at: now, uptime: now.Sub(cmp.Or(r.connectedAt, now)), cause: cause}
		if !errors.Is(cause, ble.ErrClosed) {
			ended.kind = Lost
			r.losses++
		}
		r.connectedAt = time.Time{}
		r.addEvent(ended)
	})
}

// Failed notes an attempt that made no link. An attempt that was cancelled or not allowed says nothing of the device.
func (b *Book) Failed(id string, cause error) {
	if reason := ble.AsError(cause).Reason; reason == ble.Cancelled || reason == ble.GuardDenied {
		return
	}
	b.update(id, func(r *record, now time.Time) {
		r.failures++
		r.addEvent(event{kind: Failed, at: now, cause: cause})
	})
}

// addEvent makes room by dropping the oldest event of the kind that is commonest, so that many failed attempts do not
// hide the loss that came before them.
func (r *record) addEvent(e event) {
	// An older sample says nothing of how far away the device was.
	const recent = 5 * time.Minute
	if n := len(r.samples); n > 0 && e.at.Sub(r.samples[n-1].at) < recent {
		e.rssi = new(r.samples[n-1].rssi)
	}
	r.events = append(r.events, e)
	if len(r.events) <= maxEvents {
		return
	}
	commonest := slices.MaxFunc([]Kind{Closed, Failed, Lost}, func(a, b Kind) int {
		return cmp.Compare(len(r.eventsOf(a)), len(r.eventsOf(b)))
	})
	oldest := slices.IndexFunc(r.events, func(e event) bool { return e.kind == commonest })
	r.events = slices.Delete(r.events, oldest, oldest+1)
}

func (r *record) eventsOf(kind Kind) []event {
	return slices.DeleteFunc(slices.Clone(r.events), func(e event) bool { return e.kind != kind })
}

// Rename moves a device's history to its new id.
func (b *Book) Rename(from, to string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.devices[ble.CanonicalID(from)]; r != nil {
		delete(b.devices, ble.CanonicalID(from))
		r.device.ID = to
		b.devices[ble.CanonicalID(to)] = r
	}
}

// Devices lists the devices that have a history and that a filter accepts, by id, and without their readings.
func (b *Book) Devices(accepts func(ble.Advertisement) bool) (devices []ble.Advertisement) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, r := range b.devices {
		if accepts(r.device) {
			device := r.device
			device.Connected = !r.connectedAt.IsZero()
			devices = append(devices, device)
		}
	}
	slices.SortFunc(devices, func(a, b ble.Advertisement) int { return strings.Compare(a.ID, b.ID) })
	return devices
}

// ConnectedAt returns when a device's link was made. It is zero if there is none.
func (b *Book) ConnectedAt(id string) time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	if r := b.devices[ble.CanonicalID(id)]; r != nil {
		return r.connectedAt
	}
	return time.Time{}
}
