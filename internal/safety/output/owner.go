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

// Scope is which devices a stop of several is for.
type Scope struct {
	// Every refuses the earlier requests for every device, and reports the records that cannot be read.
	Every bool
	// Match may be nil for all. A device with nothing on comes to it as a Record with only its id.
	Match func(Record) bool
}

// Stop stops what any process runs or has left on those devices, all at once, so that a stuck one delays no other.
func (s *Set) Stop(ctx context.Context, order Order, scope Scope) []Report {
	b := &batch{Set: s, order: order, scope: scope, taken: map[*Supervisor]bool{}}
	b.stopKnown(ctx)
	return b.finish(ctx, nil)
}

// Press is the owner's Stop. It stops what this process runs, latches, and then sees to every other device that may be
// running. If latchErr is not nil, the latch is on for this process alone. The latch's Share should follow.
func (s *Set) Press(ctx context.Context) (finish func() []Report, wasOn bool, latchErr error) {
	b := &batch{Set: s, order: Order{Reason: OwnerStop}, scope: Scope{Every: true}, taken: map[*Supervisor]bool{}}
	var before []Record
	wasOn, latchErr = s.latch.Press(func() {
		b.order.Tick = NextTick()
		b.stopKnown(ctx)
		before = b.records() // a quick process clears its own as soon as it sees the latch
	})
	return func() []Report { return b.finish(ctx, before) }, wasOn, latchErr
}

// batch is a stop of several devices while it is under way.
type batch struct {
	*Set
	order Order
	scope Scope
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

// stopKnown needs no disk.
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
		if begun := v.begin(b.order); begun != nil {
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
				return &Report{At: time.Now(), Cause: Cause{Reason: b.order.Reason}, Problem: record.Unreadable, NeedsFrames: true}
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

// CheckLatch refuses a request while the latch is on, or if it has been pressed since the request first looked.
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
	case !ticket.generation.CompareAndSwap(nil, &state.Generation) && *ticket.generation.Load() != state.Generation:
		return Cause{Reason: RequestedElsewhere}
	}
	return Cause{}
}

// Arm lifts the latch if seen is still its generation, and no Stop has come since the request did. Nothing resumes.
func (s *Set) Arm(ctx context.Context, arrived Tick, seen int64) error {
	overtaken, _ := s.journal.StoppedSince(s.Ticket(arrived).logged(), journal.EveryDevice) // the generation still decides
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
