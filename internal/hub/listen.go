package hub

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// Until ends listening before its time is up.
type Until struct {
	Count     int    `json:"count,omitempty" minimum:"0" jsonschema:"Return after this many notifications, 1 or more. The default of 0 listens for the whole duration."`
	UntilHex  string `json:"until_hex,omitempty" jsonschema:"Return after a notification that begins with these bytes, such as 0a01. The default listens for the whole duration."`
	UntilText string `json:"until_text,omitempty" jsonschema:"Return once this text has arrived, even across several notifications, such as OK. The default listens for the whole duration."`
}

// Notification is one value that a device sent.
type Notification struct {
	Timestamp      string `json:"timestamp"`
	Characteristic string `json:"characteristic"`
	// Selector tells apart the instances of a repeated UUID.
	Selector string        `json:"selector,omitempty"`
	Data     ble.Bytes     `json:"data"`
	Decoded  *decode.Value `json:"decoded,omitempty"`
}

// Ending is why a call stopped listening.
type Ending string

// The endings. After the last two, EndReason says more.
const (
	EndedByDuration   Ending = "duration"
	EndedByCount      Ending = "count"
	EndedByMatch      Ending = "match"
	EndedByFullPage   Ending = "full_page"
	EndedByDisconnect Ending = "disconnect"
	EndedByLoss       Ending = "subscription_ended"
)

// Heard is what a call heard. The count and the summary cover it all, even when the
// list holds only the first page.
type Heard struct {
	SampleDurationSeconds float64 `json:"sample_duration_seconds"`
	NotificationCount     int     `json:"notification_count"`
	// DroppedCount is how many more arrived, and were lost from a full buffer, here or on a bridge.
	DroppedCount  int            `json:"dropped_count"`
	EndedBy       Ending         `json:"ended_by"`
	EndReason     string         `json:"end_reason,omitempty"`
	Summary       []Summary      `json:"summary"`
	Matched       *Notification  `json:"matched,omitempty"`
	Notifications []Notification `json:"notifications"`
	Page          Page           `json:"page"`
	// Cursor stands after the last notification listed. Listening says that values still collect behind it.
	Cursor    string  `json:"cursor,omitempty"`
	Listening bool    `json:"listening"`
	Cleanup   Cleanup `json:"cleanup"`
}

// listening is one call's pass over a stream.
type listening struct {
	*call
	duration time.Duration
	count    int
	prefix   []byte
	text     []byte
	// resumed says that the caller holds a cursor into the stream already.
	resumed bool

	// Values before replyFrom are listed, but end nothing: they came before an exchange's write.
	replyFrom uint64
	// sink, if set, takes each value in place of the result, and says whether it has room for more.
	sink    func(entry) bool
	counted int

	stream    *stream
	position  uint64
	heard     Heard
	summaries map[*source]*summarizer
	// tails holds the end of each source's text, where a match may have begun.
	tails map[*source][]byte
	room  *budget
	// ends holds the position after each listed notification.
	ends []uint64
}

func (c *call) newListening(duration float64, until Until) (_ *listening, err error) {
	l := &listening{call: c, count: until.Count, text: []byte(until.UntilText), summaries: map[*source]*summarizer{}, tails: map[*source][]byte{}}
	l.heard.SampleDurationSeconds = duration
	if l.duration, err = c.seconds("duration", duration); err != nil {
		return nil, err
	}
	if l.prefix, err = ble.ParseHex(until.UntilHex); err != nil {
		return nil, err
	}
	if len(l.text) > ble.MaxValueLength {
		return nil, ble.Errorf(ble.ConfigError, "until_text is longer than %d bytes", ble.MaxValueLength).WithHint("Wait for a shorter part of it.")
	}
	return l, atLeast("count", until.Count, 0)
}

// resume picks up the stream of an earlier call.
func (l *listening) resume(ctx context.Context, target Target, cursor string) (err error) {
	l.stream, l.position, err = l.resumeStream(ctx, target, cursor)
	l.resumed = true
	if err != nil || len(l.text) == 0 || l.stream.player != nil {
		return err
	}
	// The text may have begun before the cursor.
	earlier := l.stream.from(l.position - min(l.position, ble.MaxValueLength))
	for i, e := range earlier.entries {
		if earlier.start+uint64(i) < l.position {
			l.matches(e)
		}
	}
	return nil
}

// abandon leaves the stream after a failure. It lives on only if someone has its cursor.
func (l *listening) abandon(ctx context.Context, failure error) error {
	l.leaveStream(ctx, l.stream, l.resumed)
	return failure
}

// run listens, leaves the stream, and fills in two parts of result.
func (l *listening) run(ctx context.Context, result any, reached *Reached, heard *Heard) error {
	l.announce("Listening")
	l.room = &budget{room: l.caller.ResultBytes}
	if err := l.collect(ctx); err != nil {
		return l.abandon(ctx, err)
	}
	if err := l.authorize(ctx, Read); err != nil {
		return l.abandon(ctx, err)
	}
	keep := l.caller.KeepListening && len(l.stream.sources) > 0
	l.heard.Cleanup = l.leaveStream(ctx, l.stream, keep)
	l.heard.Summary = convert(l.stream.sources, func(src *source) Summary { return l.summarizerOf(src).summary() })

	listed := l.heard.Notifications
	*reached, *heard = l.reached(), l.heard
	heard.Notifications = nil
	heard.Notifications = fit(l.budgetBeside(result), listed)
	next := "Stream them with --jsonl, which has no limit."
	if keep {
		next = "Pass cursor to get the rest."
		_, ended := l.stream.state()
		heard.Cursor, heard.Listening = l.stream.cursorAt(l.position), ended == nil
		if count := len(heard.Notifications); count < heard.NotificationCount {
			heard.Cursor = l.stream.cursorAt(l.ends[count-1])
		}
	}
	heard.Page = newPage(len(heard.Notifications), heard.NotificationCount, next)
	return nil
}

func (l *listening) collect(ctx context.Context) error {
	if l.stream.player != nil {
		return l.collectRecorded(ctx)
	}
	deadline := time.Now().Add(l.duration)
	timer := time.NewTimer(l.duration)
	defer timer.Stop()
	backlogEnd, _ := l.stream.state()
	// A sink gets what has arrived even if the call is cancelled.
	for timeIsUp := false; ctx.Err() == nil || l.sink != nil; {
		if ctx.Err() != nil && !timeIsUp {
			deadline, timeIsUp = time.Now(), true
		}
		news := l.stream.from(l.position)
		if news.ended != nil && ble.AsError(news.ended).Reason == ble.GuardDenied {
			return news.ended
		}
		l.heard.DroppedCount += int(news.start - l.position)
		l.position = news.start
		for _, e := range news.entries {
			if e.at.After(deadline) {
				l.heard.EndedBy = EndedByDuration
				return ctx.Err()
			}
			l.position++
			l.heard.DroppedCount += e.droppedBefore
			if l.heard.EndedBy = l.take(e); l.heard.EndedBy != "" {
				return nil
			}
			// Someone who is paging through a backlog should not wait for more.
			if l.resumed && l.position == backlogEnd && l.room.full() && !l.awaitsSomething() {
				l.heard.EndedBy = EndedByFullPage
				return nil
			}
		}
		switch {
		case len(news.entries) > 0:
			continue
		case news.ended != nil && l.hub.life.Err() == nil: // shutting down ends the link too, and is about to cancel the call
			l.heard.EndedBy, l.heard.EndReason = EndedByLoss, news.ended.Error()
			if errors.Is(news.ended, ble.ErrLinkEnded) {
				l.heard.EndedBy = EndedByDisconnect
			}
			return nil
		case timeIsUp:
			l.heard.EndedBy = EndedByDuration
			return ctx.Err()
		}
		select {
		case <-news.changed:
		case <-timer.C:
			timeIsUp = true
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (l *listening) awaitsSomething() bool {
	return l.count > 0 || len(l.prefix) > 0 || len(l.text) > 0
}

// take handles one value, and returns an ending if it brings one.
func (l *listening) take(e entry) Ending {
	l.heard.NotificationCount++
	if l.sink != nil {
		if !l.sink(e) {
			return EndedByFullPage
		}
		return ""
	}
	decoded := e.source.decode(e.value)
	l.summarizerOf(e.source).add(e.at, decoded)
	isReply := l.position > l.replyFrom
	matched := isReply && l.matches(e)
	if matched || l.caller.OnNotification != nil || l.caller.StopWhen != nil || !l.room.full() {
		n := Notification{ble.Timestamp(e.at), e.source.uuid, e.source.selector, ble.NewBytes(e.value), decoded}
		if l.caller.OnNotification != nil {
			l.caller.OnNotification(n)
		}
		if l.room.take(n) {
			l.heard.Notifications, l.ends = append(l.heard.Notifications, n), append(l.ends, l.position)
		}
		if matched || isReply && l.caller.StopWhen != nil && l.caller.StopWhen(n) {
			l.heard.Matched = &n
			return EndedByMatch
		}
	}
	if isReply {
		if l.counted++; l.counted == l.count {
			return EndedByCount
		}
	}
	return ""
}

func (l *listening) matches(e entry) bool {
	if len(l.prefix) > 0 && bytes.HasPrefix(e.value, l.prefix) {
		return true
	}
	if len(l.text) == 0 {
		return false
	}
	text := slices.Concat(l.tails[e.source], e.value)
	l.tails[e.source] = text[max(0, len(text)-len(l.text)+1):]
	return bytes.Contains(text, l.text)
}

func (l *listening) summarizerOf(src *source) *summarizer {
	if l.summaries[src] == nil {
		l.summaries[src] = newSummarizer(src)
	}
	return l.summaries[src]
}
