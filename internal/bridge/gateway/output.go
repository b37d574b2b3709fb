package gateway

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// This file turns the commands that change a device into requests to its supervisor, and the answers into messages.
// So `gattkeeper stop` on this machine, the journal and the guardian cover them as they do local outputs.

func (d *device) supervisor() *output.Supervisor { return d.Outputs.For(d.id) }

func (d *device) busy() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.programs) > 0 || d.Outputs != nil && d.link != nil && d.supervisor().Busy()
}

func (d *device) renew(until time.Time, programs []string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range programs {
		if run := d.programs[id]; run != nil {
			run.Renew(until)
		}
	}
}

func (d *device) request(c command, l *link.Link, demand program.Demand) output.Request {
	ceiling := output.Ceiling{
		Continuous: program.FromMilliseconds(d.Limits.MaxContinuousMS),
		Hazardous:  program.FromMilliseconds(d.Limits.MaxDurationMS),
	}
	return output.Request{Ticket: d.Outputs.Ticket(c.arrived), Link: l, Demand: demand, Ceiling: ceiling}
}

// checkCap applies the gateway's own cap. It trusts the server to say how strong the frames are, because a gateway
// has no profiles of its own.
func (d *device) checkCap(demand program.Demand) error {
	switch most := d.Limits.MaxPercent; {
	case most == nil || !demand.Guarded:
		return nil
	case demand.Percent == nil:
		return ble.Errorf(ble.GuardDenied,
			"the gateway has a cap, and the server does not say how strong this is; upgrade the server")
	case *most == 0 || *demand.Percent > *most:
		return ble.Errorf(ble.GuardDenied, "the gateway's own cap is %v%%", *most)
	}
	return nil
}

// start admits and follows a program in the background. Programs are admitted in the order in which they arrived.
func (d *device) start(c command) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.link == nil:
		return ble.Disconnected("the device is not connected")
	case c.Program == nil || c.Program.Deadline <= 0 || !time.Now().Before(d.timeOf(c.ExpiresAt)):
		return ble.Errorf(ble.Cancelled, "the program came too late, or has no deadline")
	}
	if err := d.checkCap(c.Program.Demand); err != nil {
		return err
	}
	l := d.link
	deadline := time.Now().Add(c.Program.Deadline)
	earlier := d.admitting
	admitted := make(chan struct{})
	d.admitting = admitted
	d.programs[c.ProgramID] = nil
	d.tasks.Go(func() {
		<-earlier
		run, err := d.admit(c, l, deadline)
		close(admitted)
		if err != nil {
			d.answer(c.Message, relay.Message{}, err)
		} else {
			d.follow(c, run)
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.programs, c.ProgramID)
	})
	return nil
}

func (d *device) termsOf(c command, l *link.Link, deadline time.Time) output.Terms {
	p := *c.Program
	terms := output.Terms{Request: d.request(c, l, p.Demand), Ending: output.TimeUp, Lease: d.timeOf(c.ExpiresAt)}
	terms.Record = &output.Record{
		Device:  d.id,
		Radio:   d.RadioSetting,
		Stop:    p.ColdStop,
		Outputs: p.Outputs,
		Actor:   p.Actor,
		Reason:  p.Reason,
	}
	if len(p.ColdStop) == 0 {
		terms.Record.Stop = p.Stop
	}
	if p.StaysAsSet {
		terms.Ending = output.SequenceEnded
	}
	p.Duration = cmp.Or(p.Duration, p.Deadline)
	terms.Lead = time.Until(deadline) - p.Duration
	longest := program.FromMilliseconds(d.Limits.MaxDurationMS)
	if p.Guarded && longest > 0 && p.Duration > longest {
		p.Duration = longest
		terms.Lead = 0
		terms.Ending = output.CeilingReached
	}
	terms.Program = p
	return terms
}

func (d *device) admit(c command, l *link.Link, deadline time.Time) (*output.Run, error) {
	starting, cancel := context.WithDeadline(d.lifetime, d.timeOf(c.ExpiresAt))
	defer cancel()
	return d.supervisor().Start(starting, d.termsOf(c, l, deadline))
}

// follow answers the command once the program's first step has been sent. It then waits for the program to end, and
// tells the server why, unless the server asked for that.
func (d *device) follow(c command, run *output.Run) {
	d.mu.Lock()
	d.programs[c.ProgramID] = run
	d.mu.Unlock()
	unregister := context.AfterFunc(d.lifetime, func() { run.End(output.Disconnecting) })
	defer unregister()
	err := run.Begun(context.Background())
	if errors.Is(err, output.Superseded) {
		err = ble.Errorf(ble.Cancelled, "the program was replaced")
	}
	d.answer(c.Message, relay.Message{}, err)
	if why := endingOf(run.Cause().Reason); why != "" {
		d.report(relay.Message{Type: "ended", ProgramID: c.ProgramID, Why: why})
	}
}

func endingOf(reason output.Reason) program.Ending {
	switch reason {
	case output.Replaced, output.Requested, output.CommandSent:
		return "" // the server asked for it
	case output.TimeUp, output.SequenceEnded:
		return program.ByTime
	case output.CeilingReached:
		return program.ByLimit
	case output.OwnerStop:
		return program.ByStop
	case output.LeaseLapsed:
		return program.ByLease
	case output.RequestedElsewhere, output.Disconnecting, output.ShuttingDown:
		return program.ByLeaving
	default:
		return program.ByFailure
	}
}

// stop begins to send the command's frames before it waits for anything. If there are none, it only ends the program.
func (d *device) stop(c command) error {
	if d.currentLink() == nil {
		return ble.Disconnected("the device is not connected")
	}
	order := output.Order{
		Reason: output.Requested,
		Tick:   c.arrived,
		Frames: c.Frames,
		Gap:    program.FromMilliseconds(c.GapMS),
	}
	if len(c.Frames) == 0 {
		d.endProgram(c)
		return nil
	}
	order.Record = &output.Record{Device: d.id, Radio: d.RadioSetting, Stop: c.Frames, Deadline: time.Now()}
	finish := d.supervisor().Stop(order)
	d.tasks.Go(func() {
		report := finish(context.Background())
		if errors.Is(report.Problem, link.ErrMayBeIgnored) && !program.MayBeIgnored(c.Frames) {
			// The order joined the gateway's own stop, which cannot count. The server's frames can.
			report = d.supervisor().Stop(order)(context.Background())
		}
		d.answer(c.Message, relay.Message{Unacknowledged: report.Unacknowledged}, report.Problem)
	})
	return nil
}

// endProgram ends the running program without waiting. An earlier program may still be waiting to be admitted, so it
// then waits for that one and ends it too, before it answers.
func (d *device) endProgram(c command) {
	end := func() {
		if run := d.supervisor().Running(); run != nil {
			run.End(output.CommandSent)
		}
	}
	end()
	d.mu.Lock()
	defer d.mu.Unlock()
	earlier := d.admitting
	ended := make(chan struct{})
	d.admitting = ended
	d.tasks.Go(func() {
		<-earlier
		end()
		close(ended)
		d.answer(c.Message, relay.Message{}, nil)
	})
}

func (d *device) sendFrames(ctx context.Context, l *link.Link, c command) (result relay.Message, err error) {
	if err := d.checkCap(c.Demand); err != nil {
		return result, err
	}
	var permit link.Permit
	if isPartOfStop := c.Demand.ForStop && !c.Demand.Guarded && d.supervisor().OwesStop(); !isPartOfStop {
		if permit, err = d.supervisor().Admit(ctx, d.request(c, l, c.Demand)); err != nil {
			return result, err
		}
	}
	reply, err := l.SendCommand(ctx, c.Frames, program.FromMilliseconds(c.GapMS), c.Demand, permit)
	if reply != nil {
		result.Hex = new(ble.Hex(reply))
	}
	return result, err
}

// writeRaw asks the device's supervisor first. There is none if the radio is a server's remote radio: that server
// then asks its own.
func (d *device) writeRaw(ctx context.Context, l *link.Link, c command, w link.Write) (err error) {
	if d.Outputs == nil {
		return l.Write(ctx, w)
	}
	request := d.request(c, l, program.Demand{})
	d.mu.Lock()
	request.Record = d.registeredStop
	d.mu.Unlock()
	if request.Record != nil && d.Limits != (relay.Limits{}) {
		return ble.Errorf(ble.GuardDenied, "the gateway has limits of its own, which a raw write would bypass")
	}
	if w.Permit, err = d.supervisor().Admit(ctx, request); err != nil {
		return err
	}
	return l.Write(ctx, w)
}

// checkMayPair refuses pairing while the latch is on, or while an output runs that a new bond would cut off.
func (d *device) checkMayPair(ctx context.Context, c command) error {
	if d.Outputs == nil {
		return nil
	}
	return cmp.Or(d.Outputs.CheckLatch(ctx, d.Outputs.Ticket(c.arrived)), d.supervisor().CheckFree())
}

// checkNotRunningElsewhere keeps a slow request from delaying the stop of another process's program. For the programs
// that the server started, the server makes this check.
func (d *device) checkNotRunningElsewhere() error {
	if d.Outputs == nil || d.supervisor().Running() != nil {
		return nil
	}
	return d.supervisor().CheckFree()
}
