package capture

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

func (r *recorder) recordTable(ctx context.Context) (err error) {
	if r.table, err = r.device.DiscoverWhole(ctx); err != nil {
		return err
	}
	mtu, err := r.device.MTU(ctx)
	if err != nil {
		return err
	}
	r.writer.Profile(evidence.Profile{Table: r.table, MTU: mtu, Descriptors: r.readMeanings(ctx)})
	return nil
}

// readMeanings reads the descriptors that give a custom value its name and format, as far as it can.
func (r *recorder) readMeanings(ctx context.Context) map[ble.Ref][]byte {
	var wanted []*ble.Descriptor
	for char := range r.table.Characteristics() {
		for _, d := range char.Descriptors {
			if d.UUID == target.UserDescription || d.UUID == target.PresentationFormat {
				wanted = append(wanted, d)
			}
		}
	}
	values := map[ble.Ref][]byte{}
	for _, d := range wanted[:min(len(wanted), r.req.MaxReads)] {
		value, err := r.device.ReadDescriptor(ctx, d)
		if err == nil {
			values[d.Ref] = value
		} else if errors.Is(err, ble.ErrLinkEnded) || ctx.Err() != nil {
			_ = r.carryOn(ctx, err) // if the link stays down, the reads report it
			break
		}
	}
	return values
}

// carryOn is called after a request has failed. It returns nil if the capture can go on, and otherwise why not. On
// BlueZ, reading a protected attribute drops the link, so carryOn reconnects. A link that was lost for any other reason
// stays lost, because the capture should show the loss.
func (r *recorder) carryOn(ctx context.Context, failure error) error {
	switch reason := ble.AsError(failure).Reason; {
	case ctx.Err() != nil:
		return ctx.Err()
	case reason == ble.PermissionDenied && r.device.LinkErr() != nil:
		if err := r.device.ReconnectIfLost(ctx); err != nil {
			return err
		}
		r.connected = time.Now()
	case reason == ble.GuardDenied:
		return failure
	}
	return r.device.LinkErr()
}

func (r *recorder) recordReads(ctx context.Context) error {
	readable := r.table.Filter((*ble.Characteristic).Readable)
	slices.SortStableFunc(readable, func(a, b *ble.Characteristic) int { return bytes.Compare(a.UUID[:], b.UUID[:]) })
	rest := readable[min(r.req.ReadOffset, len(readable)):]

	reads, stopped := r.readAll(ctx, rest[:min(r.req.MaxReads, len(rest))])
	r.writer.Reads(reads)
	outcomes := lists.Map(reads, func(read evidence.Read) *ble.Error { return read.Err })
	r.result.ReadPage = diagnose.NewReadPage(r.req.ReadOffset, r.req.MaxReads, outcomes, len(rest)-len(reads))
	r.result.ReadSummary = r.result.ReadPage.Tally
	return stopped
}

// readAll reads each characteristic. It leaves out a read that stopped the capture, since that says nothing about its
// characteristic.
func (r *recorder) readAll(ctx context.Context, chars []*ble.Characteristic) (reads []evidence.Read, stopped error) {
	keys := evidence.Keys(r.table)
	for i, original := range chars {
		r.call.Announce("Reading %d of %d", i+1, len(chars))
		read := evidence.Read{Key: keys[original.Ref]}
		char, err := r.device.FindAgain(ctx, r.table, original)
		if err == nil {
			read.Value, err = r.device.Read(ctx, char)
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

func (r *recorder) recordNotifications(ctx context.Context) error {
	table, err := r.device.Discover(ctx)
	if err != nil {
		return err
	}
	chars := table.Filter((*ble.Characteristic).Subscribable)
	keys := evidence.Keys(table)
	observation := &Observation{SampleDurationSeconds: r.req.ObserveDuration, Observed: listen.Observed{
		Subscriptions:      []listen.Subscription{},
		NotificationCounts: map[string]int{},
		Selection: listen.Selection{
			Mode: "auto", CandidateCount: len(chars), RequestedCount: len(chars), SelectedCount: len(chars),
		},
	}}
	listener, failures := r.device.Listen(ctx, table, chars)
	r.listenedFrom = time.Now()
	endedForPairing := r.device.LinkErr() != nil && slices.ContainsFunc(failures, (*ble.Error).WantsPairing)
	for i, char := range chars {
		if failures[i] != nil && ctx.Err() != nil {
			continue // it was never tried
		}
		subscription := listen.NewSubscription(table, char)
		subscription.OK = failures[i] == nil
		subscription.Error = failures[i]
		observation.Subscriptions = append(observation.Subscriptions, subscription)
		if failures[i] != nil {
			r.writer.Failure(evidence.Failure{Operation: "subscribe", Key: new(keys[char.Ref]), Err: failures[i]})
		}
	}

	r.call.Announce("Recording notifications")
	take := func(e stream.Entry) stream.Ending {
		r.writer.Notification(keys[e.Source.Characteristic.Ref], e.At, e.Value)
		observation.NotificationCount++
		observation.NotificationCounts[e.Source.UUID]++
		if r.writer.Full() {
			r.listenedUntil = e.At
			return stream.EndedByFullPage
		}
		return ""
	}
	collected, err := listener.Collect(ctx, stream.Collector{Duration: r.duration, Take: take, TakesAfterCancel: true})
	r.listenedUntil = cmp.Or(r.listenedUntil, time.Now())
	observation.DroppedCount = collected.Dropped
	keptAll := r.recordLostSubscriptions(listener.Sources(), keys)
	observation.Cleanup = listener.Leave(context.WithoutCancel(ctx), false)
	for _, failure := range observation.Cleanup.Errors {
		r.writer.Failure(evidence.Failure{Operation: "unsubscribe", Err: failure})
	}
	err = cmp.Or(err, r.shortfall(collected, len(listener.Sources()) > 0))
	if err != nil && endedForPairing {
		err = evidence.NotALoss(err)
	}
	observation.Conclude(observation.Cleanup.OK && keptAll && err == nil)
	r.result.Observation = observation
	return err
}

// recordLostSubscriptions records each subscription that a change of the table has ended. It reports true if none has.
func (r *recorder) recordLostSubscriptions(sources []*stream.Source, keys map[ble.Ref]evidence.Key) (keptAll bool) {
	keptAll = true
	for _, source := range sources {
		if at := source.RemovedAt(); at != nil {
			key, cause := keys[source.Characteristic.Ref], ble.TableChanged()
			r.writer.Failure(evidence.Failure{Operation: "observe", Key: &key, Err: cause, At: *at})
			r.result.Shortfall = cause.Message
			keptAll = false
		}
	}
	return keptAll
}

// shortfall says why the notifications that were recorded are not all that there were. It is nil if they are.
func (r *recorder) shortfall(collected stream.Collected, hadSubscriptions bool) error {
	switch {
	case collected.EndedBy == stream.EndedByDisconnect:
		return r.device.LinkErr()
	case collected.EndedBy == stream.EndedByLoss && hadSubscriptions:
		return ble.TableChanged()
	case collected.EndedBy == stream.EndedByFullPage:
		return ble.Errorf(ble.ProtocolError, "recording stopped early, at the limit on a file's size").
			WithHint("Capture for a shorter time.")
	case collected.Dropped > 0:
		return ble.Errorf(ble.ProtocolError,
			"%d notifications came faster than they could be written, and are missing", collected.Dropped).
			WithHint("Capture to a faster disk.")
	}
	return nil
}
