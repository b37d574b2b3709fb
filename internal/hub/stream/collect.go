package stream

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/backlog"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Ending is why a call stopped listening.
type Ending string

// The endings. The last three come with an EndReason.
const (
	EndedByDuration   Ending = "duration"
	EndedByCount      Ending = "count"
	EndedByMatch      Ending = "match"
	EndedByFullPage   Ending = "full_page"
	EndedByDisconnect Ending = "disconnect"
	EndedByLoss       Ending = "subscription_ended"
	// EndedByNotRecorded says that a capture does not hold all that was sent in the time that was asked for.
	EndedByNotRecorded Ending = "not_recorded"
)

// Collector says how one call listens.
type Collector struct {
	Duration time.Duration
	// Take is given each value, once the reader's position has passed it. It returns an ending, or "" to go on.
	Take func(Entry) Ending
	// HasEnough is asked when a resumed reader has caught up with the values that were waiting. If it returns true, the
	// reader does not wait for more. It may be nil.
	HasEnough func() bool
	// TakesAfterCancel says that the values which have already arrived go to Take even if the call is cancelled.
	TakesAfterCancel bool
}

// Collected is how listening went.
type Collected struct {
	EndedBy   Ending
	EndReason string
	// Dropped counts the values that arrived and were lost from a full buffer, here or on a bridge.
	Dropped int
	// RecordedEnd is for a recording that gave values: see ble.Played's SpanEnd.
	RecordedEnd time.Time
}

// endBy sets the ending from the error that has ended the stream.
func (c *Collected) endBy(cause error) {
	c.EndReason = cause.Error()
	switch {
	case errors.Is(cause, ble.ErrLinkEnded):
		c.EndedBy = EndedByDisconnect
	case ble.AsError(cause).Reason == ble.ReplayMiss:
		c.EndedBy = EndedByNotRecorded
	default:
		c.EndedBy = EndedByLoss
	}
}

// Collect passes values to the collector until the time is up, the collector ends it, or the stream does.
func (r *Reader) Collect(ctx context.Context, c Collector) (done Collected, err error) {
	if r.stream.origin.Player != nil && len(r.stream.sources) > 0 {
		return r.collectRecorded(ctx, c)
	}
	deadline := time.Now().Add(c.Duration)
	timer := time.NewTimer(c.Duration)
	defer timer.Stop()
	backlogEnd := r.End()
	timeIsUp := false
	for ctx.Err() == nil || c.TakesAfterCancel {
		if ctx.Err() != nil && !timeIsUp {
			deadline = time.Now()
			timeIsUp = true
		}
		news := r.stream.From(r.position)
		if news.Ended != nil && ble.AsError(news.Ended).Reason == ble.GuardDenied {
			return done, news.Ended
		}
		r.take(news, c, deadline, backlogEnd, &done)
		switch {
		case done.EndedBy == EndedByDuration:
			return done, ctx.Err()
		case done.EndedBy != "":
			return done, nil
		case len(news.Items) > 0:
			continue
		// A hub that is closing ends the link too. That is no loss to report, since the call is about to be cancelled.
		case news.Ended != nil && !r.registry.life.Ended():
			done.endBy(news.Ended)
			return done, nil
		case timeIsUp:
			done.EndedBy = EndedByDuration
			return done, ctx.Err()
		}
		select {
		case <-news.Changed:
		case <-timer.C:
			timeIsUp = true
		case <-ctx.Done():
		}
	}
	return done, ctx.Err()
}

// take passes on the values of one batch, until one of them sets done.EndedBy.
func (r *Reader) take(news backlog.Batch[Entry], c Collector, deadline time.Time, backlogEnd uint64, done *Collected) {
	done.Dropped += int(news.Start - r.position)
	r.position = news.Start
	for _, e := range news.Items {
		if e.At.After(deadline) {
			done.EndedBy = EndedByDuration
			return
		}
		r.position++
		done.Dropped += e.droppedBefore
		done.EndedBy = c.Take(e)
		if done.EndedBy == "" && r.position == backlogEnd && r.isOnlyPaging(c) {
			done.EndedBy = EndedByFullPage
		}
		if done.EndedBy != "" {
			return
		}
	}
}

// isOnlyPaging is true of a call that is fetching what was waiting, and has no room for more.
func (r *Reader) isOnlyPaging(c Collector) bool {
	return r.resumed && c.HasEnough != nil && c.HasEnough()
}

// collectRecorded is Collect for a recording, whose time passes only while someone listens. It reads the recording
// itself and not the buffer, so nothing is ever dropped.
func (r *Reader) collectRecorded(ctx context.Context, c Collector) (done Collected, err error) {
	s := r.stream
	from := time.Duration(s.played.Load())
	reached := from + c.Duration
	chars := lists.Map(s.sources, func(source *Source) *ble.Characteristic { return source.Characteristic })
	span := ble.Span{Skip: r.position, From: from, Until: reached, LinkListened: s.origin.LinkListened}
	err = s.origin.Player.Play(ctx, chars, span, func(p ble.Played) bool {
		if p.Offset > from && r.isOnlyPaging(c) {
			done.EndedBy = EndedByFullPage
			reached = from
			return false
		}
		r.position++
		done.RecordedEnd = p.SpanEnd
		done.EndedBy = c.Take(Entry{At: p.At, Source: s.sources[p.Characteristic], Value: p.Value})
		if done.EndedBy != "" {
			reached = max(from, p.Offset)
		}
		return done.EndedBy == ""
	})
	s.played.Store(int64(reached))
	if err != nil && ctx.Err() == nil {
		s.End(err)
		done.endBy(err)
		return done, nil
	}
	done.EndedBy = cmp.Or(done.EndedBy, EndedByDuration)
	return done, err
}
