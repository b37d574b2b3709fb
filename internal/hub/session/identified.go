package session

import (
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Identified is a device's profile, as it was confirmed on one link. It never changes: Advance replaces it.
type Identified struct {
	*profile.Device
	link *link.Link
	// turn has room for one. It is filled during Advance.
	turn chan struct{}
}

// Identified returns the profile that was confirmed on l, or nil if none has been.
func (s *Session) Identified(l *link.Link) *Identified {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.identified == nil || s.identified.link != l {
		return nil
	}
	return s.identified
}

// Identify keeps the profile that was confirmed on l. If another call has just done the same, it returns that call's,
// so that the two agree on whether the device has been started up.
func (s *Session) Identify(l *link.Link, device *profile.Device) *Identified {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.identified == nil || s.identified.link != l {
		s.identified = &Identified{Device: device, link: l, turn: make(chan struct{}, 1)}
	}
	s.notDriven = ""
	return s.identified
}

// NoteNotDriven records that connecting has shown that no profile drives the device. why is empty unless one recognises
// it. A device that has ever been identified stays controllable, so that a stop still covers it.
func (s *Session) NoteNotDriven(why string) {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	s.controllable, s.notDriven = false, why
}

// Advance lets one call at a time take a device a step further on its link, by asking for its model or starting it up.
// step gets the device as the last call left it, and returns it as it is afterwards.
func (s *Session) Advance(
	ctx context.Context, from *Identified, step func(*profile.Device) (*profile.Device, error),
) (*Identified, error) {
	select {
	case from.turn <- struct{}{}:
		defer func() { <-from.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	advanced := *cmp.Or(s.Identified(from.link), from)
	var err error
	if advanced.Device, err = step(advanced.Device); err != nil {
		return nil, err
	}
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.identified != nil && s.identified.link == from.link {
		s.identified = &advanced
	}
	return &advanced, nil
}
