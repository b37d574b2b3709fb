package hub

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

func (r *capturing) recordTable(ctx context.Context) (err error) {
	if r.table, err = r.discoverWhole(ctx); err != nil {
		return err
	}
	r.keys = evidence.Keys(r.table)
	mtu, err := step(ctx, r.call, "MTU query", r.link.MTU)
	if err == nil {
		r.writer.Profile(evidence.Profile{Table: r.table, MTU: mtu, Descriptors: r.readMeanings(ctx)})
	}
	return err
}

// readMeanings reads the descriptors that give a custom value its name and format, as far as it can.
func (r *capturing) readMeanings(ctx context.Context) map[ble.Ref][]byte {
	var wanted []*ble.Descriptor
	for char := range r.table.Characteristics() {
		wanted = append(wanted, slices.DeleteFunc(slices.Clone(char.Descriptors), func(d *ble.Descriptor) bool {
			return d.UUID != ble.ShortUUID(userDescription) && d.UUID != ble.ShortUUID(presentationFormat)
		})...)
	}
	values := map[ble.Ref][]byte{}
	for _, d := range wanted[:min(len(wanted), r.req.MaxReads)] {
		value, err := r.readDescriptor(ctx, d)
		if err == nil {
			values[d.Ref] = value
		} else if errors.Is(err, ble.ErrLinkEnded) || ctx.Err() != nil {
			_ = r.carryOn(ctx, err) // the reads report a link that stays down
			break
		}
	}
	return values
}

// carryOn says why a capture cannot go on after a request failed, or returns nil. On
// BlueZ a protected attribute costs the link, which is then made again. A link that
// was lost for any other reason stays lost: that is evidence.
func (r *capturing) carryOn(ctx context.Context, failure error) error {
	switch reason := ble.AsError(failure).Reason; {
	case ctx.Err() != nil:
		return ctx.Err()
	case reason == ble.PermissionDenied:
		return r.reconnectIfLost(ctx)
	case reason == ble.GuardDenied || r.link.Err() != nil:
		return failure
	}
	return nil
}

func (r *capturing) recordReads(ctx context.Context) error {
	readable := r.table.Filter((*ble.Characteristic).Readable)
	slices.SortStableFunc(readable, func(a, b *ble.Characteristic) int { return bytes.Compare(a.UUID[:], b.UUID[:]) })
	rest := readable[min(r.req.ReadOffset, len(readable)):]

	reads, stopped := r.readAll(ctx, rest[:min(r.req.MaxReads, len(rest))])
	r.writer.Reads(reads)
	outcomes := convert(reads, func(read evidence.Read) *ble.Error { return read.Err })
	r.result.ReadPage = newReadPage(r.req.ReadOffset, r.req.MaxReads, outcomes, len(rest)-len(reads))
	r.result.ReadSummary = r.result.ReadPage.Tally
	return stopped
}

// readAll leaves out the read that stopped it, which says nothing of its characteristic.
func (r *capturing) readAll(ctx context.Context, chars []*ble.Characteristic) (reads []evidence.Read, stopped error) {
	for i, original := range chars {
		r.announce("Reading %d of %d", i+1, len(chars))
		read := evidence.Read{Key: r.keys[original.Ref]}
		char, err := r.counterpart(ctx, r.table, original)
		if err == nil {
			read.Value, err = r.read(ctx, char)
		}
		if err != nil {
			if stopped := r.carryOn(ctx, err); stopped != nil {
				return reads, stopped
			}
			read.Err = ble.AsError(err)
		}
		reads = append(reads, read)
	}
	return reads, nil
}

func (r *capturing) recordNotifications(ctx context.Context) error {
	table, err := r.discover(ctx)
	if err != nil {
		return err
	}
	chars, keys := table.Filter((*ble.Characteristic).Subscribable), evidence.Keys(table)
	observation := &Observation{SampleDurationSeconds: r.req.ObserveDuration, Observed: Observed{
		Subscriptions: []Subscription{}, NotificationCounts: map[string]int{},
		Selection: Selection{Mode: "auto", CandidateCount: len(chars), RequestedCount: len(chars), SelectedCount: len(chars)},
	}}
	var failures []*ble.Error
	r.stream, failures = r.openStream(ctx, table, chars)
	for i, char := range chars {
		if failures[i] != nil && ctx.Err() != nil {
			continue // it was never tried
		}
		subscription := newSubscription(table, char)
		subscription.OK, subscription.Error = failures[i] == nil, failures[i]
		observation.Subscriptions = append(observation.Subscriptions, subscription)
		if failures[i] != nil {
			r.writer.Failure(evidence.Failure{Operation: "subscribe", Key: new(keys[char.Ref]), Err: failures[i]})
		}
	}

	r.announce("Recording notifications")
	r.sink = func(e entry) bool {
		r.writer.Notification(keys[e.source.char.Ref], e.at, e.value)
		observation.NotificationCounts[e.source.uuid]++
		return !r.writer.Full()
	}
	err = r.collect(ctx)
	observation.NotificationCount, observation.DroppedCount = r.heard.NotificationCount, r.heard.DroppedCount
	observation.Cleanup = r.leaveStream(context.WithoutCancel(ctx), r.stream, false)
	for _, failure := range observation.Cleanup.Errors {
		r.writer.Failure(evidence.Failure{Operation: "unsubscribe", Err: failure})
	}
	err = cmp.Or(err, r.shortfall())
	observation.conclude(observation.Cleanup.OK && err == nil)
	r.result.Observation = observation
	return err
}

// shortfall says why the notifications that were recorded are not all there were.
func (r *capturing) shortfall() error {
	switch {
	case r.heard.EndedBy == EndedByDisconnect:
		return r.link.Err()
	case r.heard.EndedBy == EndedByLoss && len(r.stream.sources) > 0:
		return ble.TableChanged()
	case r.heard.EndedBy == EndedByFullPage:
		return ble.Errorf(ble.ProtocolError, "recording stopped early, at the limit on a file's size").WithHint("Capture for a shorter time.")
	case r.heard.DroppedCount > 0:
		return ble.Errorf(ble.ProtocolError, "%d notifications came faster than they could be written, and are missing", r.heard.DroppedCount).
			WithHint("Capture to a faster disk.")
	}
	return nil
}
