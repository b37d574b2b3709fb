package session

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Identified is a device's profile, as it was confirmed on one link.
type Identified struct {
	*profile.Device
	link    *link.Link
	started atomic.Bool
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
// so that the two agree on whether the start-up frames have been sent.
func (s *Session) Identify(l *link.Link, device *profile.Device) *Identified {
	s.pool.mu.Lock()
	defer s.pool.mu.Unlock()
	if s.identified == nil || s.identified.link != l {
		s.identified = &Identified{Device: device, link: l}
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

// IsStarted reports whether the profile's start-up frames have been sent on this link.
func (i *Identified) IsStarted() bool { return i.started.Load() }

// StartUp sends the profile's start-up frames, unless this link has had them. Call it only when something is about to
// need them.
func (i *Identified) StartUp(ctx context.Context, gap time.Duration, permit link.Permit) error {
	if i.started.Load() {
		return nil
	}
	err := i.link.Send(ctx, i.Startup(), gap, permit)
	i.started.Store(err == nil)
	return err
}

// ColdStop returns the frames that stop a device on a link that has not had the start-up frames. The stop is sent
// first, and again after the start-up frames, for a device that listens only once it has been started.
func (i *Identified) ColdStop(stop []program.Frame) []program.Frame {
	if len(i.Startup()) == 0 {
		return stop
	}
	return slices.Concat(stop, i.Startup(), stop)
}
