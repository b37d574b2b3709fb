package relay

import (
	"context"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// maxUnread bounds the devices that wait for a scan's caller. More are left out until it catches up.
const maxUnread = 1000

// scan is one call of Scan. Its fields are guarded by the radio's mutex.
type scan struct {
	// waitingFor has the bridges that may still report.
	waitingFor []*bridge
	unread     map[string]ble.Advertisement
	// failure is that of a bridge, and worked says that another did not fail.
	failure error
	worked  bool
	wake    chan struct{}
}

func (s *scan) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Scan implements ble.Radio. It reports what bridges hold, and then what gateways hear.
func (r *Radio) Scan(ctx context.Context, found func(ble.Advertisement)) error {
	s := r.beginScan()
	defer r.endScan(s)
	for {
		r.mu.Lock()
		news, over, failure := slices.Collect(maps.Values(s.unread)), len(s.waitingFor) == 0, s.failure
		if clear(s.unread); s.worked {
			failure = nil
		}
		r.mu.Unlock()
		for _, adv := range news {
			found(adv)
		}
		if over {
			return failure
		}
		select {
		case <-s.wake:
		case <-ctx.Done():
			return nil
		}
	}
}

func (r *Radio) beginScan() *scan {
	s := &scan{unread: map[string]ble.Advertisement{}, wake: make(chan struct{}, 1)}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, a := range r.announced {
		if a.adv.Connected {
			s.unread[a.adv.ID], s.worked = a.adv, true
		}
	}
	for _, e := range r.bridges {
		if e.has(Scanning) {
			s.waitingFor = append(s.waitingFor, e)
			e.sendLocked(Message{Type: "scan"})
		}
	}
	r.scans = append(r.scans, s)
	return s
}

func (r *Radio) endScan(s *scan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scans = slices.DeleteFunc(r.scans, func(other *scan) bool { return other == s })
	for _, e := range s.waitingFor {
		if !slices.ContainsFunc(r.scans, func(other *scan) bool { return slices.Contains(other.waitingFor, e) }) {
			e.sendLocked(Message{Type: "stopScan"})
		}
	}
}

// scannedID always has the tag, since nothing that a gateway merely hears is registered.
func (e *bridge) scannedID(localID string) string {
	if e.owner.RemoteRadio {
		return localID
	}
	return localID + ble.BridgeMark + e.tag
}

func (e *bridge) advertisedLocked(devices []Device) {
	for _, d := range devices {
		adv := ble.Advertisement{
			ID: e.scannedID(d.ID), Name: d.Name, RSSI: d.RSSI, TxPower: d.TxPower, ServiceUUIDs: d.Services, Connected: d.Connected != nil && *d.Connected, Paired: d.Paired,
			ManufacturerData: recast[[]byte](d.ManufacturerData), ServiceData: recast[[]byte](d.ServiceData), Via: e.owner.Name,
		}
		if e.owner.RemoteRadio {
			adv.Via = d.Via
		}
		for _, s := range e.radio.scans {
			if slices.Contains(s.waitingFor, e) && len(s.unread) < maxUnread {
				s.unread[adv.ID], s.worked = adv, true
				s.nudge()
			}
		}
	}
}

func (e *bridge) endScansLocked(failure error) {
	for _, s := range e.radio.scans {
		if i := slices.Index(s.waitingFor, e); i >= 0 {
			if s.waitingFor = slices.Delete(s.waitingFor, i, i+1); failure != nil {
				s.failure = failure
			} else {
				s.worked = true
			}
			s.nudge()
		}
	}
}
