package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/profile"
	"github.com/gattkeeper/gattkeeper/internal/program"
)

// Why an output stopped.
const (
	stoppedByDeadline = "its time was up"
	stoppedByEnd      = "its sequence ended"
	stoppedByCeiling  = "it reached the limit on continuous running"
	stoppedByOwner    = "the owner pressed Stop"
	stoppedByRequest  = "a stop was requested"
	stoppedByCommand  = "a command took its place"
	stoppedByExit     = "Gattkeeper was shutting down"
)

var errReplacedRun = errors.New("a newer request replaced it")

// run is one program on its way to, or playing on, a device.
type run struct {
	plan profile.Plan
	// access is what the owner allowed when it began.
	access                    access
	byOwner                   bool
	credential, actor, reason string
	// tick is that of its request.
	tick uint64
	// ending is why it stops if nothing cuts it short.
	ending string
	// grantsSeen is the count of changes to grants at which it was last checked against them.
	grantsSeen atomic.Int64
	// These are set when it is installed.
	deadline time.Time
	ctx      context.Context
	cancel   context.CancelCauseFunc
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
	// ownerStops is how often the owner had pressed Stop before it began.
	ownerStops int64
	// leftover is the stop of an earlier spell that never got its own, until that has been sent.
	leftover []program.Frame
	recorded atomic.Bool

	// Guarded by the hub's mutex. Only the latest request waits, so there is never a backlog.
	latest *run
	// touched lists the outputs that any of the runs may have turned on.
	touched []string
	guarded bool
	usage   journal.Usage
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
func (d *driver) installLocked(r *run, deadline time.Time) {
	if d.latest != nil {
		d.latest.cancel(errReplacedRun)
	}
	r.deadline, r.began = deadline, make(chan struct{})
	r.grantsSeen.Store(-1)
	r.ctx, r.cancel = context.WithCancelCause(d.halted)
	d.latest, d.guarded = r, d.guarded || r.plan.Class != profile.Benign
	for _, applied := range r.plan.Applied {
		if !slices.Contains(d.touched, applied.Output) {
			d.touched = append(d.touched, applied.Output)
		}
	}
	d.usage.Running.Set(r.plan.Class != profile.Benign, time.Now())
	d.usage.Hazardous.Set(r.plan.Class == profile.Hazard, time.Now())
	d.usage.Deadline = deadline
}

func (d *driver) current() *run {
	d.hub.mu.Lock()
	defer d.hub.mu.Unlock()
	return d.latest
}

func (d *driver) drive() {
	d.hub.busy.Go(d.watchStops)
	d.hub.busy.Go(d.watchAccess)
	// The stop does not wait for the player, which may be writing to the disk.
	var player sync.WaitGroup
	var release func()
	player.Go(func() { release = d.playAll() })
	<-d.halted.Done()
	failure := d.sendStop()
	player.Wait()
	release()
	d.finish(failure)
}

// playAll plays each latest run until the driver halts. It returns what ends the link's reservation.
func (d *driver) playAll() (release func()) {
	release = func() {}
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
	return release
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
		if len(d.leftover) > 0 {
			if err := d.link.Stop(ctx, d.leftover, 0); err != nil {
				return err
			}
			d.leftover = nil
		}
		permit := func(ctx context.Context) error { return d.permit(ctx, r) }
		if err := d.control.startUp(ctx, d.link, r.plan.Program.Gap, permit); err != nil {
			return err
		}
		return d.link.Play(ctx, d.handOver(r), permit, func() { close(r.began) })
	}()
	ending, endedThere := errors.AsType[program.Ending](err)
	switch {
	case endedThere:
		return ending.Error()
	case err == nil, errors.Is(ctx.Err(), context.DeadlineExceeded):
		return r.ending
	case d.link.Err() != nil:
		return d.link.Err().Error()
	default:
		return "a frame could not be sent: " + err.Error()
	}
}

// handOver adds to r's program what a bridge needs to look after it alone.
func (d *driver) handOver(r *run) program.Program {
	d.hub.mu.Lock()
	defer d.hub.mu.Unlock()
	p := r.plan.Program
	p.Handover = program.Handover{
		ColdStop: d.spell.Stop, Guarded: d.guarded, StaysAsSet: !d.guarded && r.ending == stoppedByEnd,
		Outputs: describeApplied(r.plan.Applied), Actor: r.actor, Reason: r.reason,
	}
	return p
}

// record puts the stop where it survives this process, before any frame leaves.
func (d *driver) record(r *run) error {
	e := d.spell
	d.hub.mu.Lock()
	e.Deadline, e.Outputs, e.Actor, e.Reason, e.Guarded = r.deadline, describeApplied(r.plan.Applied), r.actor, r.reason, d.guarded
	used := d.usage
	d.hub.mu.Unlock()
	if err := d.hub.record(d.hub.journal, e, !d.recorded.Load()); err != nil {
		return err
	}
	d.recorded.Store(true)
	d.hub.edges.Changed()
	if err := d.hub.journal.SaveUsage(e.Device, used); err != nil || d.hub.settings.Guardian == nil || e.Radio == viaRelay {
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

func (d *driver) sendStop() error {
	reason := context.Cause(d.halted).Error()
	d.hub.mu.Lock()
	last, staysAsSet := d.latest, !d.guarded && (reason == stoppedByEnd || reason == stoppedByCommand)
	d.hub.mu.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if staysAsSet {
		return d.link.Abandon(ctx)
	}
	return d.link.Stop(ctx, d.control.Stop(), last.plan.Program.Gap)
}

// finish does everything slow, once the stop has been tried.
func (d *driver) finish(failure error) {
	h, s, last := d.hub, d.session, d.current()
	reason := context.Cause(d.halted).Error()
	if failure == nil {
		h.settle(d.spell)
	} else if !h.journal.Has(d.spell.Device) {
		_ = d.record(last) // if that fails too, the report still says so
	}
	d.usage.End(time.Now())                          // nothing is installed once it has halted
	_ = h.journal.SaveUsage(d.spell.Device, d.usage) // without it, the spell counts until its deadline
	d.lock.Release()

	d.report = newStopReport(d.spell.Device, reason, failure)
	h.mu.Lock()
	s.driver, s.lastStop, s.lastUsed, s.doubted = nil, &d.report, time.Now(), journal.Entry{}
	if d.report.Unacknowledged = failure == nil && d.link.StopUnacknowledged(); d.report.Unacknowledged && d.guarded {
		s.doubted = d.spell
		s.doubted.Deadline, s.doubted.Guarded = time.Now(), true
	}
	// Unless it just ran out, the requests that were on their way are void too.
	if !slices.Contains([]string{stoppedByDeadline, stoppedByEnd, stoppedByRequest, stoppedByCommand}, reason) {
		s.stoppedAt = Tick()
	}
	h.mu.Unlock()
	close(d.done)

	if failure != nil && !last.byOwner {
		slog.Warn("stop unconfirmed: turn the device off by hand", "device", d.report.Device, "problem", d.report.Problem)
	}
	h.auditStop(d.report)
	if failure != nil {
		h.keepTryingToStop(d.spell)
	}
}
