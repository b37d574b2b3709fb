package output

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/safety/journal"
	"github.com/gattkeeper/gattkeeper/internal/safety/latch"
)

// Scope chooses the devices that Set.Stop stops.
type Scope struct {
	// Every makes the stop refuse all earlier requests, for any device, and report the records that cannot be read.
	Every bool
	// Match is nil to match all. For a device that has nothing on, it is given a Record with only the Device set.
	Match func(Record) bool
}

// Stop stops whatever any process is running, or has left running, on the devices in scope. It stops them all at
// once, so that a stuck device delays no other.
func (s *Set) Stop(ctx context.Context, order Order, scope Scope) []Report {
	b := &batch{Set: s, order: order, scope: scope, taken: map[*Supervisor]bool{}}
	b.stopKnown(ctx)
	return b.finish(ctx, nil)
}

// Press is the owner's Stop. It begins to stop what this process runs, and turns the latch on. finish then stops
// every other device that may be running, and waits for all the reports. If latchErr is not nil, the latch is on for
// this process only. The caller should call the latch's Share afterwards.
func (s *Set) Press(ctx context.Context) (finish func() []Report, wasOn bool, latchErr error) {
	b := &batch{Set: s, order: Order{Reason: OwnerStop}, scope: Scope{Every: true}, taken: map[*Supervisor]bool{}}
	var before []Record
	wasOn, latchErr = s.latch.Press(func() {
		b.order.Tick = NextTick()
		b.stopKnown(ctx)
		before = b.records() // read now, because another process may clear its record as soon as it sees the latch
	})
	return func() []Report { return b.finish(ctx, before) }, wasOn, latchErr
}

// batch is a stop of several devices that is in progress.
type batch struct {
	*Set
	order Order
	scope Scope
	// taken has the supervisors whose stop this batch has begun.
	taken map[*Supervisor]bool

	stopping  sync.WaitGroup
	reporting sync.Mutex
	reports   []Report
}

func (b *batch) matches(record Record) bool { return b.scope.Match == nil || b.scope.Match(record) }

func (b *batch) run(stop func() *Report) {
	b.stopping.Go(func() {
		if report := stop(); report != nil {
			b.reporting.Lock()
			defer b.reporting.Unlock()
			b.reports = append(b.reports, *report)
		}
	})
}

// stopKnown begins to stop what this process knows to be on. It does not use the disk.
func (b *batch) stopKnown(ctx context.Context) {
	b.mu.Lock()
	if b.scope.Every {
		b.stoppedAt = max(b.stoppedAt, b.order.Tick)
	}
	if b.order.Reason == OwnerStop {
		b.pressedAt = max(b.pressedAt, b.order.Tick)
	}
	b.mu.Unlock()
	for _, v := range b.all() {
		v.mu.Lock()
		record := v.record
		if v.state.Phase == Idle || v.state.Phase == Unacknowledged {
			record = Record{Device: v.device}
		}
		v.mu.Unlock()
		if !b.matches(record) {
			continue
		}
		if begun := v.beginStop(b.order); begun != nil {
			b.taken[v] = true
			b.run(func() *Report { return v.logAndFinish(ctx, begun) })
		}
	}
}

func (s *Set) records() []Record {
	var devices []string
	for _, v := range s.all() {
		devices = append(devices, v.device)
	}
	return s.journal.List(devices...)
}

// finish stops the devices that only the journal knows of, and then waits for every stop of the batch. before has
// records that were read earlier, and may have been cleared since.
func (b *batch) finish(ctx context.Context, before []Record) []Report {
	if b.scope.Every {
		_ = b.journal.LogStop(journal.EveryDevice) // it is logged again for each device that runs
	}
	now := b.records()
	// A raw write with no known stop must be reported even if its record has been deleted.
	for _, v := range b.all() {
		if record := v.rawWrite(); record != nil {
			now = append(now, *record)
		}
	}
	before = slices.DeleteFunc(before, func(record Record) bool { return record.Device == "" })
	for _, record := range slices.Concat(now, before) {
		switch {
		case record.Unreadable != nil && !b.scope.Every, !b.matches(record):
		case record.Device == "":
			b.run(func() *Report {
				return &Report{
					At:          time.Now(),
					Cause:       Cause{Reason: b.order.Reason},
					Problem:     record.Unreadable,
					NeedsFrames: true,
				}
			})
		case !b.taken[b.For(record.Device)]:
			v := b.For(record.Device)
			b.taken[v] = true
			b.run(func() *Report { return v.stopRecorded(ctx, b.order, &record) })
		}
	}
	b.stopping.Wait()
	slices.SortStableFunc(b.reports, func(x, y Report) int { return cmp.Compare(x.Device, y.Device) })
	return b.reports
}

// CheckLatch refuses a request while the latch is on, or if Stop has been pressed since the request's first check.
func (s *Set) CheckLatch(ctx context.Context, ticket *Ticket) error {
	if why := s.latchObjection(ctx, ticket); why.Reason != 0 {
		return why.refusal()
	}
	return nil
}

func (s *Set) latchObjection(ctx context.Context, ticket *Ticket) Cause {
	state, err := s.latch.Local()
	if s.Database != nil && !state.On {
		state, err = s.latch.State(ctx)
	}
	switch {
	case err != nil:
		return Cause{LimitsUnreadable, err}
	case state.On:
		return Cause{Reason: OwnerStop}
	}
	firstCheck := ticket.generation.CompareAndSwap(nil, &state.Generation)
	if !firstCheck && *ticket.generation.Load() != state.Generation {
		return Cause{Reason: RequestedElsewhere}
	}
	return Cause{}
}

// Arm lifts the latch, provided that seen is still its generation and that no Stop has come since the request
// arrived. It resumes nothing.
func (s *Set) Arm(ctx context.Context, arrived Tick, seen int64) error {
	// If the log cannot be read, the generation still decides.
	overtaken, _ := s.journal.StoppedSince(s.Ticket(arrived).logPosition(), journal.EveryDevice)
	s.mu.Lock()
	overtaken = overtaken || arrived < s.pressedAt
	s.mu.Unlock()
	err := latch.ErrPressedSince
	if !overtaken {
		err = s.latch.Arm(ctx, seen)
	}
	if errors.Is(err, latch.ErrPressedSince) {
		return ble.Errorf(ble.Cancelled, "Stop was pressed after this request to arm was made, so it is still on").
			WithHint("Arm again if you mean to.")
	}
	return err
}
