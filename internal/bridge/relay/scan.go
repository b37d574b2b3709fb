package relay

import (
	"context"
	"maps"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

// maxUnread bounds the devices that wait for a scan's caller. More are left out until it catches up.
const maxUnread = 1000

// scan is one call of Scan. Its fields are guarded by the radio's mutex.
type scan struct {
	// waitingFor has the bridges that may still report.
	waitingFor []*bridge
	unread     map[string]ble.Advertisement
	// failure is the error of a bridge whose scan failed. It is ignored if worked says that another's did not.
	failure error
	worked  bool
	wake    chan struct{}
}

func (s *scan) wakeUp() { nudge.Send(s.wake) }

// Scan implements ble.Radio. It reports the connected devices that bridges hold, and then those that gateways hear.
func (r *Radio) Scan(ctx context.Context, found func(ble.Advertisement)) error {
	s := r.beginScan()
	defer r.endScan(s)
	for {
		r.mu.Lock()
		heard := slices.Collect(maps.Values(s.unread))
		clear(s.unread)
		over := len(s.waitingFor) == 0
		failure := s.failure
		if s.worked {
			failure = nil
		}
		r.mu.Unlock()
		for _, adv := range heard {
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
			s.unread[a.adv.ID] = a.adv
			s.worked = true
		}
	}
	for _, b := range r.bridges {
		if b.has(Scanning) {
			s.waitingFor = append(s.waitingFor, b)
			b.sendLocked(Message{Type: "scan"})
		}
	}
	r.scans = append(r.scans, s)
	return s
}

func (r *Radio) endScan(s *scan) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.scans = slices.DeleteFunc(r.scans, func(other *scan) bool { return other == s })
	for _, b := range s.waitingFor {
		if !slices.ContainsFunc(r.scans, func(other *scan) bool { return slices.Contains(other.waitingFor, b) }) {
			b.sendLocked(Message{Type: "stopScan"})
		}
	}
}

// scannedID returns the id, within the tenant, of a device that a gateway has heard. Such a device is not registered,
// so its id always has the gateway's tag.
func (b *bridge) scannedID(localID string) string {
	if b.owner.RemoteRadio {
		return localID
	}
	return localID + ble.BridgeMark + b.tag
}

func (b *bridge) advertisedLocked(devices []Device) {
	for _, d := range devices {
		adv := ble.Advertisement{
			ID:               b.scannedID(d.ID),
			Name:             d.Name,
			RSSI:             d.RSSI,
			TxPower:          d.TxPower,
			ServiceUUIDs:     d.Services,
			Connected:        d.Connected != nil && *d.Connected,
			Paired:           d.Paired,
			ManufacturerData: convertValues[[]byte](d.ManufacturerData),
			ServiceData:      convertValues[[]byte](d.ServiceData),
			Via:              b.owner.Name,
		}
		if b.owner.RemoteRadio {
			adv.Via = d.Via
		}
		for _, s := range b.radio.scans {
			if slices.Contains(s.waitingFor, b) && len(s.unread) < maxUnread {
				s.unread[adv.ID] = adv
				s.worked = true
				s.wakeUp()
			}
		}
	}
}

func (b *bridge) endScansLocked(failure error) {
	for _, s := range b.radio.scans {
		if i := slices.Index(s.waitingFor, b); i >= 0 {
			s.waitingFor = slices.Delete(s.waitingFor, i, i+1)
			if failure != nil {
				s.failure = failure
			} else {
				s.worked = true
			}
			s.wakeUp()
		}
	}
}
