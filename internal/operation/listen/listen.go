// Package listen has the operations that listen to a device's notifications, and sum up what they heard.
package listen

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/measure"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Defaults of the requests, in seconds. They are the same as BLEA's.
const (
	DefaultDuration         = 10.0
	DefaultExchangeDuration = 5.0
)

// Window says how long to listen, and whether to go on from a cursor.
type Window struct {
	Duration    float64 `json:"duration,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to listen. Default 10."`
	Cursor      string  `json:"cursor,omitempty" jsonschema:"From the last result: its next page, and what came since. Default: subscribe anew."`
	SummaryOnly bool    `json:"summary_only,omitempty" jsonschema:"List no notifications. Default false."`
	Until
	measure.Condition
}

// Until holds the conditions that end listening before its time is up.
type Until struct {
	Count     int    `json:"count,omitempty" minimum:"0" jsonschema:"Return after this many. Default 0, no limit."`
	UntilHex  string `json:"until_hex,omitempty" jsonschema:"Return at a value that begins so, such as 0a01. No default."`
	UntilText string `json:"until_text,omitempty" jsonschema:"Return once this text has come, even in parts. No default."`
}

// Heard is the notifications that a call received. The count and the summary cover them all, even if Notifications
// holds only the first page.
type Heard struct {
	SampleDurationSeconds float64 `json:"sample_duration_seconds"`
	NotificationCount     int     `json:"notification_count"`
	// DroppedCount is how many more arrived, and were lost from a full buffer, here or on a bridge.
	DroppedCount int           `json:"dropped_count"`
	EndedBy      stream.Ending `json:"ended_by"`
	EndReason    string        `json:"end_reason,omitempty"`
	// Unmet says what was waited for and did not come. The exit code is then 3.
	Unmet         string                 `json:"unmet,omitempty"`
	Summary       []Summary              `json:"summary"`
	Matched       *results.Notification  `json:"matched,omitempty"`
	Notifications []results.Notification `json:"notifications"`
	// Text takes the place of the list, if the request has as_text.
	Text *string      `json:"text,omitempty"`
	Page results.Page `json:"page"`
	// Cursor lets a later call go on after the last notification that is listed. Listening says that the subscription
	// is still on, so more may arrive for that call.
	Cursor    string         `json:"cursor,omitempty"`
	Listening bool           `json:"listening"`
	Cleanup   stream.Cleanup `json:"cleanup"`
	// Began is when the time for listening started.
	Began time.Time `json:"-"`
}

// listening is one call's pass over a stream. It keeps what fits in the result, and sums up everything.
type listening struct {
	call *hub.Call
	// device and listener are set once the call has subscribed, or has picked up a cursor.
	device   *guarded.Device
	listener *guarded.Listener

	// Listening ends after duration, after count values, at a value that begins with prefix, or once text has come.
	duration time.Duration
	count    int
	prefix   []byte
	text     []byte
	// It also ends at a value in which the field subject meets the condition.
	condition   measure.Condition
	subject     string
	summaryOnly bool
	reply       reply
	// counted is how many values have counted towards count.
	counted int
	// tails holds the end of each source's text, where a match may have begun.
	tails map[*stream.Source][]byte

	heard     Heard
	summaries map[*stream.Source]*summarizer
	room      *results.Budget
	// joiner is nil unless the notifications are wanted as text.
	joiner *joiner
	// One of notifications and texts holds what has been listed, and ends the position after each item.
	notifications []results.Notification
	texts         []string
	ends          []uint64
}

// newListening checks the request, before any device is touched.
func newListening(c *hub.Call, window Window, view TextView) (_ *listening, err error) {
	seconds, until := window.Duration, window.Until
	l := &listening{
		call:        c,
		count:       until.Count,
		text:        []byte(until.UntilText),
		condition:   window.Condition,
		summaryOnly: window.SummaryOnly,
		tails:       map[*stream.Source][]byte{},
		heard:       Heard{SampleDurationSeconds: seconds},
		summaries:   map[*stream.Source]*summarizer{},
		room:        &results.Budget{Room: c.Caller.ResultBytes},
	}
	if view.AsText {
		l.joiner = &joiner{}
	}
	if l.duration, err = c.Seconds("duration", seconds); err != nil {
		return nil, err
	}
	if l.prefix, err = ble.ParseHex(until.UntilHex); err != nil {
		return nil, err
	}
	if len(l.text) > ble.MaxValueLength {
		return nil, ble.Errorf(ble.ConfigError, "until_text is longer than %d bytes", ble.MaxValueLength).
			WithHint("Wait for a shorter part of it.")
	}
	if window.Reading != "" && !window.IsSet() {
		return nil, ble.Errorf(ble.ConfigError, "reading only says what above, below or equals applies to").
			WithHint("Add one of those, or leave reading out. To get one reading's value, watch the device.")
	}
	return l, cmp.Or(window.Check(), hub.AtLeast("count", until.Count, 0))
}

// chooseSubject finds the field that the condition is about, among those of the stream's characteristics.
func (l *listening) chooseSubject() (err error) {
	if !l.condition.IsSet() {
		return nil
	}
	var readings decode.Fields
	for _, source := range l.listener.Sources() {
		readings = append(readings, measure.In(source.Characteristic, source.Decode)...)
	}
	l.subject, err = l.condition.Subject("what is listened to", readings)
	return err
}

func (l *listening) awaitsSomething() bool {
	return l.count > 0 || len(l.prefix) > 0 || len(l.text) > 0 || l.condition.IsSet()
}

func (l *listening) isExchange() bool { return !l.reply.sentAt.IsZero() }

// resume picks up the stream of an earlier call.
func (l *listening) resume(ctx context.Context, where hub.Target, cursor string) (err error) {
	if l.device, l.listener, err = l.call.Resume(ctx, where, cursor); err != nil {
		return err
	}
	// The text may have begun before the cursor, so the values there are run through the matcher.
	if len(l.text) > 0 {
		for _, e := range l.listener.Before(ble.MaxValueLength) {
			l.matches(e)
		}
	}
	// So may a character, or an escape sequence.
	if l.joiner != nil {
		for _, e := range l.listener.Before(longestHeld + 1) {
			l.joiner.add(e.Value)
		}
	}
	return nil
}

// run listens, leaves the stream, and fills in reached and heard, which are parts of result.
func (l *listening) run(ctx context.Context, result results.Result, reached *results.Reached, heard *Heard) error {
	if err := l.chooseSubject(); err != nil {
		l.listener.Abandon(ctx)
		return err
	}
	l.call.Announce("Listening")
	l.heard.Began = time.Now()
	deadline := l.heard.Began.Add(l.duration)
	collected, err := l.listener.Collect(ctx, stream.Collector{
		Duration:  l.duration,
		Take:      l.take,
		HasEnough: func() bool { return l.room.Full() && !l.awaitsSomething() },
	})
	if err != nil {
		l.listener.Abandon(ctx)
		return err
	}
	keep := l.call.Caller.KeepListening && len(l.listener.Sources()) > 0
	*heard = l.heard
	heard.EndedBy = collected.EndedBy
	heard.EndReason = collected.EndReason
	heard.DroppedCount = collected.Dropped
	heard.Cleanup = l.listener.Leave(ctx, keep)
	heard.Summary = lists.Map(l.listener.Sources(), func(s *stream.Source) Summary {
		summarizer := l.summarizerOf(s)
		// Silence at the end is reported, except in a live exchange, where a device is expected to fall silent.
		ranItsTime := heard.EndedBy == stream.EndedByDuration || heard.EndedBy == stream.EndedByNotRecorded
		if ranItsTime && l.listener.Recording() != nil {
			summarizer.end = collected.RecordedEnd
		} else if ranItsTime && !l.isExchange() {
			summarizer.end = deadline
		}
		return summarizer.summary()
	})
	*reached = l.device.Reached()

	heard.Unmet = l.unmet(heard.EndedBy)
	if heard.Unmet != "" {
		// The call itself has worked, and an agent that took it for an error might repeat its write.
		result.Head().OK, result.Head().ExitCode = true, ble.AssertionFailed.ExitCode()
	}
	l.fillPage(heard, l.call.BudgetBeside(result), keep)
	return nil
}

// take handles one value, and returns an ending if that value ends the listening.
func (l *listening) take(e stream.Entry) stream.Ending {
	caller := &l.call.Caller
	l.heard.NotificationCount++
	decoded := e.Source.Decode(e.Value)
	l.summarizerOf(e.Source).add(e, decoded)
	isReply := l.listener.Position() > l.reply.from
	matched := isReply && (l.matches(e) || l.meetsCondition(decoded))
	isListed := !l.summaryOnly && !l.room.Full()
	var text string
	if l.joiner != nil {
		text = l.tell(l.joiner.add(e.Value))
	}
	// Making a Notification is the costly part, so it is skipped for a value that is only counted.
	if matched || caller.OnNotification != nil || caller.StopWhen != nil || isListed {
		n := results.Notification{
			Timestamp:      ble.Timestamp(e.At),
			Characteristic: e.Source.UUID,
			Selector:       e.Source.Selector,
			Data:           ble.NewBytes(e.Value),
			Decoded:        decoded,
		}
		if caller.OnNotification != nil {
			caller.OnNotification(n)
		}
		if isListed {
			l.list(n, text)
		}
		if matched || isReply && caller.StopWhen != nil && caller.StopWhen(n) {
			l.heard.Matched = &n
			l.reply.time(e.At, true)
			return stream.EndedByMatch
		}
	}
	if isReply {
		l.reply.time(e.At, false)
		l.counted++
		if l.counted == l.count {
			return stream.EndedByCount
		}
	}
	return ""
}

// matches reports whether a value has the prefix, or completes the text. It must see each value once, in order.
func (l *listening) matches(e stream.Entry) bool {
	if len(l.prefix) > 0 && bytes.HasPrefix(e.Value, l.prefix) {
		return true
	}
	if len(l.text) == 0 {
		return false
	}
	found, tail := CompletesText(l.text, l.tails[e.Source], e.Value)
	l.tails[e.Source] = tail
	return found
}

// CompletesText reports whether text ends within value. It may have begun in tail, which is what the call for the value
// before has returned.
func CompletesText(text, tail, value []byte) (found bool, nextTail []byte) {
	joined := slices.Concat(tail, value)
	return bytes.Contains(joined, text), joined[max(0, len(joined)-len(text)+1):]
}

func (l *listening) meetsCondition(decoded *decode.Value) bool {
	if l.subject == "" || decoded == nil {
		return false
	}
	field := decoded.Fields.Named(l.subject)
	return field != nil && l.condition.Holds(*field)
}

func (l *listening) summarizerOf(source *stream.Source) *summarizer {
	if l.summaries[source] == nil {
		l.summaries[source] = newSummarizer(source)
	}
	return l.summaries[source]
}

// findSubscribable refuses a characteristic that neither notifies nor indicates.
func findSubscribable(
	d *guarded.Device, table *ble.Table, selector target.CharacteristicSelector,
) (*ble.Characteristic, error) {
	char, err := d.FindIn(table, selector)
	if err == nil && !char.Subscribable() {
		return nil, ble.Errorf(ble.ConfigError, "characteristic %s does not notify or indicate", char.UUID.Compact()).
			With("characteristic", char.UUID).
			With("properties", char.Properties).
			WithHint("Read it, or inspect the device to see which ones notify.")
	}
	return char, err
}
