package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/profile"
)

// Why an output stopped.
const (
	stoppedByDeadline = "its time was up"
	stoppedByEnd      = "its sequence ended"
	stoppedByCeiling  = "it reached the limit on continuous running"
	stoppedByOwner    = "the owner pressed Stop"
	stoppedByRequest  = "a stop was requested"
	stoppedByExit     = "Gattkeeper was shutting down"
)

var errReplacedRun = errors.New("a newer request replaced it")

// run is one program on its way to, or playing on, a device.
type run struct {
	plan profile.Plan
	// access is what the owner allowed when it began.
	access        access
	byOwner       bool
	actor, reason string
	// slack is how far the deadline may pass the duration, so that a sequence that starts late still plays its last step.
	slack time.Duration
	// These are set when it is installed. atCeiling says that the ceiling set its deadline.
	deadline  time.Time
	atCeiling bool
	ctx       context.Context
	cancel    context.CancelCauseFunc
	// began is closed when its first step is out.
	began chan struct{}
}

// driver is one spell of running: from a device's first program, through each that
// replaces it, to the stop. It holds the device's lock for that long, and its goroutine
// cannot end without trying the stop.
type driver struct {
	hub     *Hub
	session *session
	link    *link.Link
	control *controlled
	lock    *journal.Lock
	// spell identifies the journal's entry, and is the part of it that never changes.
	spell journal.Entry
	// halted ends with the reason as its cause. done is closed once report is set.
	halted context.Context
	halt   context.CancelCauseFunc
	done   chan struct{}
	report StopReport

	// Guarded by the hub's mutex. Only the latest request waits, so there is never a backlog.
	latest *run
	// touched lists the outputs that any of the runs may have turned on.
	touched []string
	guarded bool
}

func (h *Hub) driverOf(s *session) *driver {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s == nil {
		return nil
	}
	return s.driver
}

func (d *driver) stopBecause(reason string) { d.halt(errors.New(reason)) }

func (d *driver) whyClosing() string {
	switch {
	case d.link.Err() != nil:
		return d.link.Err().Error()
	case d.hub.life.Err() != nil:
		return stoppedByExit
	default:
		return "the device was being disconnected"
	}
}

// installLocked makes r the program to play, and withdraws the one before.
func (d *driver) installLocked(r *run) {
	if d.latest != nil {
		d.latest.cancel(errReplacedRun)
	}
	r.deadline, r.began = time.Now().Add(r.plan.Program.Duration+r.slack), make(chan struct{})
	r.ctx, r.cancel = context.WithCancelCause(d.halted)
	d.latest, d.guarded = r, d.guarded || r.plan.Class != profile.Benign
	for _, applied := range r.plan.Applied {
		if !slices.Contains(d.touched, applied.Output) {
			d.touched = append(d.touched, applied.Output)
		}
	}
	d.session.running.set(r.plan.Class != profile.Benign, time.Now())
	d.session.hazardous.set(r.plan.Class == profile.Hazard, time.Now())
}

func (d *driver) current() *run {
	d.hub.mu.Lock()
	defer d.hub.mu.Unlock()
	return d.latest
}

func (d *driver) drive() {
	d.hub.busy.Go(d.watchStops)
	d.hub.busy.Go(d.watchAccess)
	release := func() {}
	for d.halted.Err() == nil {
		r := d.current()
		if r.plan.Class != profile.Benign {
			release = d.link.Reserve(d.control.Owns)
		}
		reason := d.play(r)
		d.hub.mu.Lock()
		if d.latest == r {
			d.stopBecause(reason)
		}
		d.hub.mu.Unlock()
	}
	d.finish(release)
}

// play returns why r is over, which matters only if nothing has replaced it.
func (d *driver) play(r *run) (reason string) {
	ctx, cancel := context.WithDeadline(r.ctx, r.deadline)
	defer cancel()
	err := func() (err error) {
		defer ble.Recover(&err)
		if err := cmp.Or(ctx.Err(), d.record(r)); err != nil {
			return err
		}
		if err := d.control.startUp(ctx, d.link, r.plan.Program.Gap, d.permit); err != nil {
			return err
		}
		return d.link.Play(ctx, r.plan.Program, d.permit, func() { close(r.began) })
	}()
	switch {
	case err == nil:
		return stoppedByEnd
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && r.atCeiling:
		return stoppedByCeiling
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return stoppedByDeadline
	case d.link.Err() != nil:
		return d.link.Err().Error()
	default:
		return "a frame could not be sent: " + err.Error()
	}
}

// record puts the stop where it survives this process, before any frame leaves.
func (d *driver) record(r *run) error {
	e := d.spell
	d.hub.mu.Lock()
	e.Deadline, e.Outputs, e.Actor, e.Reason, e.Guarded = r.deadline, describeApplied(r.plan.Applied), r.actor, r.reason, d.guarded
	d.hub.mu.Unlock()
	if err := d.hub.journal.Record(e); err != nil || d.hub.settings.Guardian == nil {
		return err
	}
	return d.hub.settings.Guardian.Watch(d.hub.journal, e)
}

func describeApplied(applied []profile.Applied) string {
	return strings.Join(convert(applied, func(a profile.Applied) string {
		text := a.Output
		if a.Steps > 0 {
			text += fmt.Sprintf(" %.3g%%", a.PeakPercent)
		}
		if a.Mode > 0 {
			text += fmt.Sprintf(" mode %d", a.Mode)
		}
		return text
	}), ", ")
}

// permit runs before each frame, so that none follows a stop from another process.
func (d *driver) permit(context.Context) error {
	switch guardian := d.hub.settings.Guardian; {
	case d.hub.journal.Latched():
		d.stopBecause(stoppedByOwner)
	case d.hub.journal.StopRequested(d.spell):
		d.stopBecause(stoppedByRequest + " by another process")
	case guardian != nil && guardian.Err() != nil:
		d.stopBecause(guardian.Err().Error())
	}
	return context.Cause(d.halted)
}

// watchStops is apart from watchAccess so that a slow database cannot delay a stop.
func (d *driver) watchStops() {
	ticker := time.NewTicker(stopCheckEvery)
	defer ticker.Stop()
	for d.permit(d.halted) == nil {
		select {
		case <-ticker.C:
		case <-d.halted.Done():
		case <-d.hub.life.Done():
			d.stopBecause(d.whyClosing())
		case <-d.link.Done():
			d.stopBecause(d.whyClosing())
		}
	}
}

func (d *driver) watchAccess() {
	ticker := time.NewTicker(accessCheckEvery)
	defer ticker.Stop()
	for {
		select {
		case <-d.halted.Done():
			return
		case <-ticker.C:
		}
		r := d.current()
		now, err := d.hub.accessTo(context.WithoutCancel(d.halted), d.hub.deviceOf(d.session).ID)
		if err != nil {
			d.stopBecause("the owner's limits could not be read")
		} else if reason := r.withdrawn(now); reason != "" {
			d.stopBecause(reason)
		}
	}
}

// finish sends the stop, and only then does anything slower.
func (d *driver) finish(releaseLink func()) {
	h, s := d.hub, d.session
	reason := context.Cause(d.halted).Error()
	h.mu.Lock()
	last, staysAsSet := d.latest, !d.guarded && reason == stoppedByEnd
	h.mu.Unlock()

	var failure error
	if !staysAsSet {
		ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
		failure = d.link.Stop(ctx, d.control.Stop(), last.plan.Program.Gap)
		cancel()
	}
	releaseLink()
	if failure == nil {
		h.settle(d.spell)
	}
	h.journal.ClearRequest(d.spell)
	d.lock.Release()

	d.report = newStopReport(d.spell.Device, reason, failure)
	h.mu.Lock()
	s.driver, s.lastStop, s.lastUsed = nil, &d.report, time.Now()
	s.running.set(false, time.Now())
	s.hazardous.set(false, time.Now())
	// Unless it just ran out, the requests that were on their way are void too.
	if !slices.Contains([]string{stoppedByDeadline, stoppedByEnd, stoppedByRequest}, reason) {
		s.stoppedAt = h.ticks.Add(1)
	}
	h.mu.Unlock()
	close(d.done)

	h.auditStop(d.report)
	if failure != nil {
		h.keepTryingToStop(d.spell)
	}
}
