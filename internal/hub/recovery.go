package hub

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/guardian"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// settle notes that e's stop was delivered.
func (h *Hub) settle(e journal.Entry) {
	h.changeJournal(e.Device, func() { h.journal.Settle(e) })
	h.forgetRawWrites(e.Device)
	if h.settings.Guardian != nil {
		h.settings.Guardian.Release(e.Token)
	}
}

func (h *Hub) forgetRawWrites(device string) {
	if e, found := h.rawWrites().Find(device); found {
		h.changeJournal(device, func() { h.rawWrites().Settle(e) })
	}
}

// unstopped lists every device that may be running. Those that only took raw writes join
// the journal, so that they are pursued and reported like the rest.
func (h *Hub) unstopped() ([]journal.Entry, error) {
	written, err := h.rawWrites().Entries()
	for _, e := range written {
		h.pursueRawWrite(e)
	}
	entries, listFailure := h.journal.Entries()
	return entries, cmp.Or(listFailure, err)
}

func (h *Hub) pursueRawWrite(e journal.Entry) (moved bool) {
	e.Deadline = time.Now()
	if moved = h.reopen(e); moved {
		h.forgetRawWrites(e.Device)
	}
	return moved
}

// reopen records an entry that no driver holds, unless the device has one.
func (h *Hub) reopen(e journal.Entry) (recorded bool) {
	lock, _ := h.journal.Acquire(e.Device)
	if lock == nil {
		return false
	}
	defer lock.Release()
	h.changeJournal(e.Device, func() { recorded = !h.journal.Has(e.Device) && h.journal.Record(e) == nil })
	return recorded
}

// reopenDoubtedStop is for a link that was lost. A stop that nothing acknowledged, sent
// while the system had yet to notice, may never have arrived.
func (h *Hub) reopenDoubtedStop(s *session) {
	const longestSupervisionTimeout = 32 * time.Second
	h.mu.Lock()
	e := s.doubted
	s.doubted = journal.Entry{}
	h.mu.Unlock()
	if time.Since(e.Deadline) > longestSupervisionTimeout || !h.reopen(e) {
		return
	}
	report := newStopReport(e.Device, "the link was lost just after its stop", ble.Disconnected("the stop may not have arrived"))
	h.mu.Lock()
	s.lastStop = &report
	h.mu.Unlock()
	h.auditStop(report)
	h.busy.Go(func() { h.keepTryingToStop(e) })
}

// Recover begins to stop whatever a process that died has left running. Close waits
// for the first try, so that even the shortest command makes it, unless the entry is
// so old that its device would hold up every command.
func (h *Hub) Recover() {
	entries, _ := h.journal.Entries() // `status` reports one that cannot be read
	for _, e := range entries {
		firstTry := context.Background()
		if time.Since(e.Deadline) > keepTryingFor {
			firstTry = h.life
		}
		if !h.journal.Locked(e.Device) && e.Radio != viaRelay {
			h.busy.Go(func() {
				if h.rescue(firstTry, e) != nil {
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
	if !h.journal.Pending(e) && h.settings.Guardian != nil {
		h.settings.Guardian.Release(e.Token)
	}
}

// stopEntries stops each device once, all at the same time, so that a stuck one delays no other.
func (h *Hub) stopEntries(ctx context.Context, entries []journal.Entry, reason string) []StopReport {
	slices.SortStableFunc(entries, func(a, b journal.Entry) int { return cmp.Compare(a.Device, b.Device) })
	entries = slices.CompactFunc(entries, func(a, b journal.Entry) bool { return a.Device == b.Device })
	reports := make([]StopReport, len(entries))
	var all sync.WaitGroup
	for i, e := range entries {
		all.Go(func() { reports[i] = h.stopEntry(ctx, e, reason) })
	}
	all.Wait()
	return reports
}

// stopEntry gives a living process a moment to stop its own output, and otherwise sends the stop from here.
func (h *Hub) stopEntry(ctx context.Context, e journal.Entry, reason string) StopReport {
	const poll = 10 * time.Millisecond
	h.mu.Lock()
	s := h.sessions[ble.CanonicalID(e.Device)]
	h.mu.Unlock()
	if d := h.driverOf(s); d != nil {
		d.stopBecause(reason)
		<-d.done
		return d.report
	}
	// Only the process that is asked clears the request: it may be frozen for a long time.
	if h.journal.Locked(e.Device) && h.journal.Pending(e) {
		_ = h.journal.RequestStop(e) // if that fails, the stop is sent from here
	}
	// A server that shares the data directory may have the edge that this process lacks.
	forServer := e.Radio == viaRelay && !h.settings.Serving && !h.edges.Reaches(e.Device)
	for until := time.Now().Add(ownStopWait); h.journal.Pending(e) && (forServer || h.journal.Locked(e.Device)) && time.Now().Before(until); {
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
	only := h.radio
	if e.Radio == viaRelay {
		if only = h.edges; !h.edges.Reaches(e.Device) {
			return ble.Disconnected("its bridge is not connected")
		}
	} else if e.Radio != h.settings.Radio && h.settings.OpenRadio != nil {
		radio, err := h.settings.OpenRadio(ctx, e.Radio)
		if err != nil {
			return err
		}
		defer radio.Close()
		return guardian.Rescue(ctx, radio, h.journal, e)
	}

	// On our own radio it goes through the session, so that it cuts no call's link.
	c := &call{hub: h, caller: Caller{Owner: true}, timeout: stopTimeout, device: ble.Advertisement{ID: e.Device, Name: e.Name}, unseen: true, only: only}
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
