package native

import (
	"context"
	"log/slog"
	"reflect"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

// maxDevices is the most devices that are remembered. When it is reached, they are all forgotten.
const maxDevices = 4096

// scan is the state of one call of Scan. The radio's mutex guards its fields.
type scan struct {
	seen map[string]ble.Advertisement
	// unreported holds the ids whose latest state the caller has not seen yet, so a slow caller blocks nothing.
	unreported map[string]bool
	wake       chan struct{}
	fail       context.CancelCauseFunc
}

func (s *scan) addLocked(news ble.Advertisement, inRange bool) {
	if len(s.seen) >= maxDevices {
		clear(s.seen)
		clear(s.unreported)
	}
	old := s.seen[news.ID]
	all := merged(old, news)
	s.seen[news.ID] = all
	// A bond alone does not show that a device is nearby.
	present := inRange || all.Connected || all.RSSI != nil
	if present && !reflect.DeepEqual(old, all) {
		s.unreported[news.ID] = true
		nudge.Send(s.wake)
	}
}

// Scan implements ble.Radio.
func (r *Radio) Scan(ctx context.Context, found func(ble.Advertisement)) error {
	if _, err := r.Adapter(ctx); err != nil {
		if ctx.Err() != nil && ble.AsError(err).Details["problem"] == nil {
			return nil
		}
		return err
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	scanning, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s := &scan{
		seen:       map[string]ble.Advertisement{},
		unreported: map[string]bool{},
		wake:       make(chan struct{}, 1),
		fail:       fail,
	}
	defer r.leave(s)
	if err := r.join(s); err != nil {
		return err
	}
	asking.Go(func() { r.addKnown(scanning, s) })
	for {
		select {
		case <-s.wake:
			for _, adv := range r.takeUnreported(s) {
				found(adv)
			}
		case <-scanning.Done():
			if ctx.Err() != nil {
				return nil
			}
			return context.Cause(scanning)
		}
	}
}

func (r *Radio) takeUnreported(s *scan) (all []ble.Advertisement) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for id := range s.unreported {
		all = append(all, named(s.seen[id]))
	}
	clear(s.unreported)
	return all
}

func (r *Radio) addKnown(ctx context.Context, s *scan) {
	known, err := r.system.Known(ctx)
	if err != nil && ctx.Err() == nil {
		slog.Warn("the scan may lack devices that other programs have connected", "error", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.linked = map[string]bool{}
	for _, p := range known {
		r.linked[p.ID] = p.Connected
		s.addLocked(p.decoded(), false)
	}
}

// join adds a scan, and starts the system's listener if it is not running. All scans share that one listener.
func (r *Radio) join(s *scan) (err error) {
	r.listening.Lock()
	defer r.listening.Unlock()
	r.mu.Lock()
	r.scans[s] = true
	for id, c := range r.conns {
		if c.Err() == nil && c.established.Load() {
			connected := ble.Advertisement{
				ID: id, Connected: true,
				Name: c.heard.Name, SystemName: c.heard.SystemName, ServiceUUIDs: c.heard.ServiceUUIDs,
			}
			s.addLocked(connected, true)
		}
	}
	broken := r.listenerFailed
	r.listenerFailed = false
	r.mu.Unlock()
	if broken {
		r.stopListeningLocked()
	}
	if r.stopListening == nil {
		r.stopListening, err = r.system.Listen(r.hear, r.failScans)
	}
	return err
}

func (r *Radio) leave(s *scan) {
	r.listening.Lock()
	defer r.listening.Unlock()
	r.mu.Lock()
	delete(r.scans, s)
	last := len(r.scans) == 0
	r.mu.Unlock()
	if last {
		r.stopListeningLocked()
	}
}

func (r *Radio) stopListeningLocked() {
	if r.stopListening != nil {
		r.stopListening()
	}
	r.stopListening = nil
}

func (r *Radio) hear(p Packet) {
	adv := p.decoded()
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.heard) >= maxDevices {
		clear(r.heard)
	}
	r.heard[adv.ID] = merged(r.heard[adv.ID], adv)
	for s := range r.scans {
		s.addLocked(adv, true)
	}
}

func (r *Radio) failScans(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.listenerFailed = true
	for s := range r.scans {
		s.fail(err)
	}
}
