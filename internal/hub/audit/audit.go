// Package audit writes the audit log: who did what to which device, and how it ended. It never logs a value.
package audit

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/signals"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// Log is one tenant's audit log.
type Log struct {
	Store  *store.Store
	Tenant string
	// Batches lets the entries of agents' reads and refusals wait a moment, to be written together.
	Batches bool
	// Changed is called after each entry, so that open consoles can show it.
	Changed func()
	// Bell is rung once a stop has been logged, the owner's or Gattkeeper's own.
	Bell *signals.Bell
}

// AddOwnAct logs something that Gattkeeper did by itself.
func (l *Log) AddOwnAct(ctx context.Context, entry store.Entry) error {
	defer l.Changed()
	defer l.Bell.Ring()
	entry.Actor = store.OwnActor
	return l.Store.Append(ctx, l.Tenant, entry)
}

// Entry is one call's row in the log. The call fills it in as it runs.
type Entry struct {
	Log              *Log
	At               time.Time
	Actor, Operation string
	ByOwner          bool

	// Device is empty until the call has found one. Until then the call is not logged, unless Always is set.
	Device string
	Always bool
	// Never keeps the call out of the log. It is set for a call on a recording, and for an owner's call that only
	// repeats one which is already logged.
	Never          bool
	Detail, Reason string
	// Written says that the device accepted a write, whatever happened next.
	Written bool

	// id is the row's id in the store. It is 0 unless Begin has been called.
	id int64
}

func (e *Entry) row(outcome string) store.Entry {
	return store.Entry{
		At:        e.At,
		Actor:     e.Actor,
		Operation: e.Operation,
		DeviceID:  ble.CanonicalID(e.Device),
		Detail:    ble.StorableText(e.Detail),
		Reason:    ble.StorableText(e.Reason),
		Outcome:   outcome,
	}
}

// Begin logs the call before it changes a device. If it fails, the device must not be changed.
func (e *Entry) Begin(ctx context.Context) (err error) {
	if e.id != 0 {
		return nil // a call has one entry, however many changes it makes
	}
	defer e.Log.Changed()
	e.id, err = e.Log.Store.Begin(ctx, e.Log.Tenant, e.row("started"))
	return err
}

// Finish logs how the call ended. failure is nil if it succeeded.
func (e *Entry) Finish(ctx context.Context, failure error) {
	log, row := e.Log, e.row(e.outcome(failure))
	// Only a refusal's message is kept. Other errors may quote a value that was read or written.
	if failure != nil && ble.AsError(failure).Reason == ble.GuardDenied {
		row.Refusal = ble.StorableText(ble.AsError(failure).Message)
	}
	var err error
	switch {
	case e.id != 0:
		err = log.Store.Conclude(ctx, log.Tenant, e.id, row.Outcome, row.Refusal)
	case e.Never || e.Device == "" && !e.Always:
		return
	case log.Batches && !e.ByOwner:
		log.Store.AppendSoon(log.Tenant, row)
	default:
		err = log.Store.Append(ctx, log.Tenant, row)
	}
	log.Changed()
	if err != nil && failure == nil {
		e.reportMissing(err)
	}
}

func (e *Entry) outcome(failure error) string {
	switch {
	case failure == nil:
		return "ok"
	case errors.Is(failure, link.ErrOutcomeUnknown):
		return "outcome_unknown"
	case e.Written:
		return "written, then " + string(ble.AsError(failure).Reason)
	}
	return string(ble.AsError(failure).Reason)
}

// AddDone logs an action that has already happened, and that holds even if logging fails, such as Stop. device is empty
// for an action on every device.
func (e *Entry) AddDone(ctx context.Context, operation, device string) {
	defer e.Log.Changed()
	defer e.Log.Bell.Ring()
	done := *e
	done.Operation, done.Device = operation, device
	if err := e.Log.Store.Append(context.WithoutCancel(ctx), e.Log.Tenant, done.row("ok")); err != nil {
		done.reportMissing(err)
	}
}

func (e *Entry) reportMissing(err error) {
	slog.Error("an operation is missing from the audit log", "operation", e.Operation, "error", err)
}
