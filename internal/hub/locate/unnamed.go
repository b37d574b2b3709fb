package locate

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// This file chooses a device for a request that names none.

// Connected lists the live devices that have a link, here or on a bridge.
func (f *Finder) Connected() target.Sightings {
	connected := target.Sightings{}
	for _, adv := range f.Radios.Bridges.Held() {
		if adv.Connected {
			connected.Add(adv)
		}
	}
	for _, s := range f.Sessions.All() {
		if device := s.Info().Device; device.Connected && !target.IsRecorded(device.ID) {
			connected.Add(s.Device())
		}
	}
	return connected
}

// Controllable lists the sessions of the devices that a profile drives, or may, and that match a selector. An empty
// selector matches them all.
func (f *Finder) Controllable(selector string, connectedOnly bool) []*session.Session {
	wanted := target.Parse(selector)
	return slices.DeleteFunc(f.Sessions.All(), func(s *session.Session) bool {
		info := s.Info()
		matches := wanted.Value == "" || wanted.Matches(info.Device)
		return !matches || !info.Controllable || connectedOnly && !info.Device.Connected
	})
}

// OnlyConnectedControllable returns the id of the one controllable device that is connected.
func (f *Finder) OnlyConnectedControllable() (string, error) {
	ids := lists.Map(f.Controllable("", true), func(s *session.Session) string { return s.Device().ID })
	if len(ids) == 0 {
		for _, adv := range f.Radios.Bridges.Held() {
			if adv.Connected && f.Explainer.IsControllable(adv) {
				ids = append(ids, adv.ID)
			}
		}
	}
	switch len(ids) {
	case 0:
		return "", ble.Errorf(ble.DeviceUnavailable, "no controllable device is connected").
			WithHint("Call connect_device, or name the device.")
	case 1:
		return ids[0], nil
	}
	return "", SeveralControllable("connected", ids)
}

// OnlyControllableInRange scans for the one controllable device, and returns its id. It listens for a moment after the
// first match, in case there is a second.
func (s Search) OnlyControllableInRange(ctx context.Context) (string, error) {
	const mostCandidates = 256
	if _, err := s.Explainer.Profiles(); err != nil {
		return "", err
	}
	s.Announce("Looking for a controllable device")
	searching, stop := context.WithTimeout(ctx, s.Timeout)
	defer stop()
	twinTimer := time.AfterFunc(s.Timeout, stop)
	defer twinTimer.Stop()
	var ids []string
	err := s.Radios.Scan(searching, func(adv ble.Advertisement) {
		if slices.Contains(ids, adv.ID) || len(ids) == mostCandidates || !s.Explainer.IsControllable(adv) {
			return
		}
		ids = append(ids, adv.ID)
		if len(ids) == 1 {
			twinTimer.Reset(twinWait)
		}
	})
	switch err := cmp.Or(err, ctx.Err()); {
	case err != nil:
		return "", err
	case len(ids) == 0:
		return "", ble.Errorf(ble.DeviceUnavailable, "no device in range has a profile that drives it").Retry()
	case len(ids) > 1:
		return "", SeveralControllable("in range", ids)
	}
	return ids[0], nil
}

// SeveralControllable is the error for a request that names no device when it could mean several.
func SeveralControllable(where string, ids []string) error {
	slices.Sort(ids)
	return ble.Errorf(ble.DeviceUnavailable,
		"%d controllable devices are %s: %s", len(ids), where, strings.Join(ids, ", ")).
		With("candidates", ids).
		WithHint("Ask the user which one, and name it.")
}
