package replay

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

// play does the work of ble.Player's Play, for the characteristics that keys name.
//
// Two clocks are involved. Values are chosen by their offset from the first notification, as in BLEA. A loss comes as
// long after the start of listening as it did in the capture, as it would on the device. So do the values of a
// caller that is tied to its link, if the capture says when listening began: a workflow must not pass because a late
// first value came at once.
func (r *Radio) play(ctx context.Context, keys []evidence.Key, span ble.Span, yield func(ble.Played) bool) error {
	start := time.Now()
	length := span.Until - span.From
	listened := span.LinkListened
	if listened == nil {
		listened = new(span.From)
	}
	loss, untilLoss := r.lossOf(keys), time.Duration(math.MaxInt64)
	values := span
	if span.LinkListened != nil && r.capture.Link.HasExactStart {
		values.From, values.Until = span.From-r.lead, span.Until-r.lead
	}
	if loss != nil {
		untilLoss = loss.After - *listened
		values.Until = min(values.Until, span.From+untilLoss-r.lead)
	}
	last, err := r.playValues(ctx, start, keys, values, yield)
	switch {
	case err != nil:
		return err
	case last != nil:
		*listened += min(max(last.Offset+r.lead-span.From, 0), length)
		return nil
	case loss == nil || length < untilLoss:
		*listened += length
		return r.checkHolds(keys, span.Until)
	case len(keys) == 0:
		return loss.Err
	}
	*listened += max(untilLoss, 0)
	if err := r.waitFor(ctx, start, untilLoss); err != nil {
		return err
	}
	return loss.Err
}

// playValues passes on the values of a span. If yield stops it, it returns the value at which that happened.
func (r *Radio) playValues(
	ctx context.Context, start time.Time, keys []evidence.Key, span ble.Span, yield func(ble.Played) bool,
) (stoppedAt *ble.Played, _ error) {
	values := &r.capture.Notifications
	// wanted has the index in keys of each source, or -1.
	wanted := make([]int, len(values.Sources))
	for source, key := range values.Sources {
		wanted[source] = slices.Index(keys, key)
	}
	spanEnd := r.endOf(span)
	for _, index := range r.order {
		i := int(index)
		played := ble.Played{Characteristic: wanted[values.Source(i)], At: values.Time(i), Value: values.Value(i)}
		played.Offset = played.At.Sub(values.Time(int(r.order[0])))
		played.SpanEnd = spanEnd
		switch {
		case played.Offset > span.Until:
			return nil, nil
		case played.Characteristic < 0:
			continue
		case span.Skip > 0:
			span.Skip--
			continue
		}
		if err := r.waitFor(ctx, start, played.Offset-span.From); err != nil {
			return nil, err
		}
		if !yield(played) {
			return new(played), nil
		}
	}
	return nil, nil
}

// endOf returns the SpanEnd of a span's values.
func (r *Radio) endOf(span ble.Span) time.Time {
	link := &r.capture.Link
	if link.Listened == nil {
		return time.Time{}
	}
	return link.ListenedFrom.Add(r.lead + min(span.Until, *link.Listened-r.lead))
}

// lossOf returns what ends listening to keys: the loss of the last of their subscriptions, or else of the link. It is
// nil if the capture has neither.
func (r *Radio) lossOf(keys []evidence.Key) *evidence.Loss {
	link := &r.capture.Link
	var last *evidence.Loss
	for _, key := range keys {
		lost := link.LostSubscriptions[key]
		if lost == nil {
			return link.Loss
		}
		if last == nil || lost.After > last.After {
			last = lost
		}
	}
	if last == nil {
		return link.Loss
	}
	return last
}

// checkHolds returns an error unless the capture has all that keys sent until the given time.
func (r *Radio) checkHolds(keys []evidence.Key, until time.Duration) error {
	link := &r.capture.Link
	switch {
	case slices.ContainsFunc(keys, func(key evidence.Key) bool { return link.Incomplete[key] }):
		return ble.Errorf(ble.ReplayMiss, "the capture lacks some of the notifications that the device sent")
	case len(keys) > 0 && link.Listened != nil && until > *link.Listened:
		return ble.Errorf(ble.ReplayMiss, "the capture listened for only %v", link.Listened.Round(time.Millisecond))
	}
	return nil
}

// waitFor waits until a recorded time, divided by the speed, has passed since start. Every wait is measured from the
// same start, so that small delays do not add up.
func (r *Radio) waitFor(ctx context.Context, start time.Time, recorded time.Duration) error {
	const longest = float64(math.MaxInt64 / 2) // a very low speed must not overflow a Duration
	if r.speed > 0 && recorded > 0 {
		scaled := time.Duration(min(float64(recorded)/r.speed, longest))
		timer := time.NewTimer(scaled - time.Since(start))
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Play implements ble.Player. Only a caller that is tied to the link loses it. Any other gets the same answer each time.
func (c *conn) Play(
	ctx context.Context,
	chars []*ble.Characteristic,
	span ble.Span,
	yield func(ble.Played) bool,
) error {
	keys := make([]evidence.Key, len(chars))
	for i, char := range chars {
		keys[i] = c.keys[char.Ref]
	}
	err := c.radio.play(ctx, keys, span, yield)
	if span.LinkListened != nil && errors.Is(err, ble.ErrLinkEnded) {
		c.cancel(err)
	}
	return err
}
