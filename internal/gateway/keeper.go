package gateway

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/guardian"
	"github.com/gattkeeper/gattkeeper/internal/journal"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/program"
)

// Keeper gives a gateway's programs the protection that local ones have: the journal, the guardian, and `gattkeeper stop` on this machine.
type Keeper struct {
	Journal, RawWrites journal.Journal
	// Radio is the setting by which another process opens this one.
	Radio string
	// Guardian is nil only in a test.
	Guardian guardian.Watcher
	// Pursue goes on trying a stop that could not be delivered. It returns at once.
	Pursue func(journal.Entry)
}

// spell is one device's running, from its first program to the stop.
type spell struct {
	lock  *journal.Lock
	entry journal.Entry
}

// hold puts a program's stop where it survives this process. held is nil for a spell's first program.
func (k *Keeper) hold(held *spell, device string, p program.Program, deadline time.Time) (*spell, error) {
	if held == nil {
		lock, err := k.Journal.Acquire(device)
		if err != nil {
			return nil, err
		} else if lock == nil {
			return nil, ble.Errorf(ble.GuardDenied, "another process on the gateway is running an output on this device")
		}
		held = &spell{lock, journal.Entry{Token: rand.Text()[:16], Device: device, Radio: k.Radio}}
	}
	e := &held.entry
	e.Deadline, e.Stop, e.Guarded, e.Outputs, e.Actor, e.Reason = deadline, p.ColdStop, p.Guarded, p.Outputs, p.Actor, p.Reason
	if len(e.Stop) == 0 {
		e.Stop = p.Stop
	}
	if err := k.Journal.Record(*e); err != nil || k.Guardian == nil {
		return held, err
	}
	return held, k.Guardian.Watch(k.Journal, *e)
}

func (k *Keeper) release(held *spell, stopped bool) {
	if stopped {
		k.settle(held.entry)
	}
	if held.lock.Release(); !stopped {
		k.Pursue(held.entry)
	}
}

func (k *Keeper) settle(e journal.Entry) {
	if k.Journal.Settle(e); k.Guardian != nil {
		k.Guardian.Release(e.Token)
	}
}

// entrust leaves a device's stop where the owner's Stop on this machine will find it.
func (k *Keeper) entrust(device string, stop []program.Frame) error {
	return k.RawWrites.Record(journal.Entry{Token: rand.Text()[:16], Device: device, Radio: k.Radio, Deadline: time.Now(), Stop: stop, Guarded: true, Outputs: "a raw write"})
}

func (k *Keeper) forgetRawWrites(device string) {
	if e, found := k.RawWrites.Find(device); found {
		k.RawWrites.Settle(e)
	}
}

// objection is why a spell must end now, or nil.
func (k *Keeper) objection(e journal.Entry) error {
	switch {
	case k.Journal.Latched():
		return program.ByStop
	case k.Journal.StopRequested(e) || !k.Journal.Has(e.Device) || k.Guardian != nil && k.Guardian.Err() != nil:
		return program.ByLeaving
	}
	return nil
}

// stopLeftover is the first thing done on a new link.
func (k *Keeper) stopLeftover(ctx context.Context, l *link.Link) {
	if e, pending := k.Journal.Find(l.ID()); pending && !k.Journal.Locked(e.Device) && l.Stop(ctx, e.Stop, 0) == nil {
		k.settle(e)
	}
}
