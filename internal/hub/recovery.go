package hub

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/guardian"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Guardian stops what this process leaves running if it dies or hangs.
type Guardian interface {
	// Watch returns once the guardian holds the entry.
	Watch(journal.Journal, journal.Entry) error
	Release(token string)
	// Err is why entries are not being watched.
	Err() error
	Close()
}

// settle notes that e's stop was delivered.
func (h *Hub) settle(e journal.Entry) {
	h.journal.Settle(e)
	if h.settings.Guardian != nil {
		h.settings.Guardian.Release(e.Token)
	}
}

// Recover begins to stop whatever a process that died has left running. Close waits
// for the first try, so that even the shortest command makes it.
func (h *Hub) Recover() {
	entries, _ := h.journal.Entries() // `status` reports one that cannot be read
	for _, e := range entries {
		if !h.journal.Locked(e.Device) && time.Since(e.Deadline) < keepTryingFor {
			h.busy.Go(func() {
				if h.rescue(context.Background(), e) != nil {
					h.keepTryingToStop(e)
				}
			})
		}
	}
}

// keepTryingToStop goes on until the stop is delivered, by anyone, or the hub closes.
func (h *Hub) keepTryingToStop(e journal.Entry) {
	const firstPause, longestPause = 100 * time.Millisecond, 30 * time.Second
	giveUp := time.Now().Add(keepTryingFor)
	for pause := firstPause; h.journal.Pending(e) && time.Now().Before(giveUp); pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause):
			_ = h.rescue(h.life, e) // the journal says whether it worked
		case <-h.life.Done():
			return
		}
	}
	if !h.journal.Pending(e) {
		h.settle(e)
	}
}

// awaitOrRescue gives a living process a moment to stop its own output, and otherwise sends the stop from here.
func (h *Hub) awaitOrRescue(ctx context.Context, e journal.Entry, reason string) StopReport {
	const poll = 10 * time.Millisecond
	for until := time.Now().Add(ownStopWait); h.journal.Pending(e) && h.journal.Locked(e.Device) && time.Now().Before(until); {
		time.Sleep(poll)
	}
	return newStopReport(e.Device, reason, h.rescue(ctx, e))
}

// rescue sends e's stop, unless that has been done.
func (h *Hub) rescue(ctx context.Context, e journal.Entry) (err error) {
	defer ble.Recover(&err)
	if !h.journal.Pending(e) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	if e.Radio != h.settings.Radio && h.settings.OpenRadio != nil {
		radio, err := h.settings.OpenRadio(ctx, e.Radio)
		if err != nil {
			return err
		}
		defer radio.Close()
		return guardian.Rescue(ctx, radio, h.journal, e)
	}

	// On our own radio it goes through the session, so that it cuts no call's link.
	c := &call{hub: h, caller: Caller{Owner: true}, timeout: stopTimeout, device: ble.Advertisement{ID: e.Device, Name: e.Name}, unseen: true}
	defer c.releaseSession()
	if err := c.connect(ctx); err != nil || !h.journal.Pending(e) {
		return err
	}
	return h.deliver(ctx, c.session, c.link, e)
}

// stopLeftover is the first thing done on a new link. Nothing is resumed.
func (h *Hub) stopLeftover(ctx context.Context, s *session, l *link.Link) {
	if e, pending := h.journal.Find(l.ID()); pending && !h.journal.Locked(e.Device) {
		_ = h.deliver(ctx, s, l, e) // the entry stays, and is reported, if it fails
	}
}

func (h *Hub) deliver(ctx context.Context, s *session, l *link.Link, e journal.Entry) error {
	if err := l.Stop(ctx, e.Stop, 0); err != nil {
		return err
	}
	h.settle(e)
	report := newStopReport(e.Device, "it had been left running", nil)
	h.mu.Lock()
	if s.lastStop != nil && !s.lastStop.Confirmed {
		report.Reason = s.lastStop.Reason
	}
	s.lastStop = &report
	h.mu.Unlock()
	h.auditStop(report)
	return nil
}
