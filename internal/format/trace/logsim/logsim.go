// Package logsim makes, from one device's part of a log, a simulation file that answers as the device did. It makes up
// no bytes: what the log lacks becomes an error or a note. docs/logs.md describes it.
package logsim

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence/tosim"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/analysis"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/convert"
)

// Simulation is a simulation file.
type Simulation struct {
	Text string
	// Notes say what it lacks. They are also at the top of Text.
	Notes []trace.Note
}

// Make returns the simulation of the device that report is about.
func Make(ctx context.Context, log *trace.Log, report *analysis.Report) (*Simulation, error) {
	capture, converted, err := convert.InMemory(ctx, log, report.Device)
	if err != nil {
		return nil, err
	}
	m := &maker{
		device: report.Device, capture: capture, attributes: newAttributes(report.Device.Table),
		script: newScript(report), latest: map[evidence.Key]sent{}, changesLeftOut: converted.LeftOut[convert.NoRoom],
	}
	if err := log.Events(ctx, m.device, m.add); err != nil {
		return nil, err
	}
	if m.unnamed > 0 && len(m.attributes.used) == 0 {
		return nil, ble.Errorf(ble.ConfigError,
			"the log has no discovery for %s, so it gives handles, and a simulation needs UUIDs", m.device.ID).
			WithHint("%s", unnamedHint)
	}
	m.capture.Profile.Table = m.attributes.table()
	behaviour := tosim.Behaviour{
		Source:   "log",
		Unlisted: m.attributes.unlisted(),
		Replies:  m.script.replies(m.attributes),
		Heading: []string{
			"Made from a log. A write that is not listed under `replies:` is accepted, and not answered.",
		},
	}
	notes := slices.Concat(log.Notes, m.device.Notes, m.notes())
	for _, note := range report.Notes {
		if note.Problem == "too_long" { // the writes after that have no replies
			notes = append(notes, note)
		}
	}
	for _, note := range notes {
		behaviour.Heading = append(behaviour.Heading, note.Message+" "+note.Hint)
	}
	return &Simulation{Text: tosim.With(m.capture, behaviour), Notes: notes}, nil
}

const unnamedHint = "Make a capture of the device with `gattkeeper capture`, and give it with --capture. " +
	"Or record again, and have the phone forget the device first."

// maker adds to a capture what that lacks: the notifications that answer no write, and the replies.
type maker struct {
	device     *trace.Device
	capture    *evidence.Capture
	attributes *attributes
	script     *script

	// latest is each characteristic's latest unprompted notification.
	latest map[evidence.Key]sent
	// unnamed and partial count the values that are left out.
	unnamed, partial int
	changesLeftOut   int
	link             trace.LatestLink
}

// sent says when a notification came.
type sent struct {
	link int
	// at is its time in the log. shown is its time with the pauses between links taken out.
	at, shown time.Time
	// gap is the time since the one before it on the same link.
	gap time.Duration
}

func (m *maker) add(e *trace.Event) error {
	m.followLink(e)
	if e.OnHost || !e.HasValue() && e.Kind != trace.Error {
		return nil
	}
	if e.Kind == trace.Write {
		m.script.endExchange()
	}
	key, isNamed := m.attributes.keyOf(e.Characteristic)
	switch {
	case isNamed && e.Descriptor != nil:
		m.addOfDescriptor(key, e)
	case isNamed:
		m.attributes.use(key, e)
		m.addOfCharacteristic(key, e)
	case e.Descriptor == nil && e.HasValue():
		m.unnamed++
	}
	return nil
}

// followLink makes the simulation lose its link where the log did: at the write that seems to have caused the loss, or
// else after the same length of time.
func (m *maker) followLink(e *trace.Event) {
	isLoss := m.link.Add(e)
	if !isLoss {
		return
	}
	if isReply := m.script.lose(e); !isReply && m.capture.Link.Loss == nil {
		m.capture.Link.Loss = &evidence.Loss{LinkAge: e.Time.Sub(m.link.Began), Err: e.LossError()}
	}
}

// addOfDescriptor keeps the outcome of the latest attempt to subscribe.
func (m *maker) addOfDescriptor(key evidence.Key, e *trace.Event) {
	switch {
	case e.Descriptor.UUID != ble.ClientConfiguration:
	case e.Kind == trace.Write:
		m.capture.Subscriptions[key] = nil
	case e.Refused == trace.Write:
		m.capture.Subscriptions[key] = ble.ATTError(codeOf(e))
	}
}

// codeOf returns the ATT error code of a refusal. If the log does not give it, it is the one for an unknown cause.
func codeOf(refusal *trace.Event) byte {
	const unlikelyError = 0x0e
	if refusal.Code == 0 {
		return unlikelyError
	}
	return refusal.Code
}

func (m *maker) addOfCharacteristic(key evidence.Key, e *trace.Event) {
	switch {
	case e.Truncated || len(e.Value) > ble.MaxValueLength:
		m.partial++
		m.script.partial(key, e)
	case e.Kind == trace.Write:
		m.script.write(key, e, m.attributes)
	case e.Kind == trace.Error && e.Refused == trace.Write:
		m.script.refuse(key, codeOf(e))
	case e.Kind == trace.Error:
	case e.Kind == trace.Read:
		m.script.read(key, e)
	case !m.script.isReply(e):
		m.addUnprompted(key, e)
	}
}

// addUnprompted adds a notification that answers no write. A simulation sends those at their average pace, which the
// time between two links must not slow.
func (m *maker) addUnprompted(key evidence.Key, e *trace.Event) {
	now := sent{link: e.Link, at: e.Time, shown: e.Time}
	if before, found := m.latest[key]; found {
		now.gap = before.gap
		if before.link == e.Link {
			now.gap = e.Time.Sub(before.at)
		}
		now.shown = before.shown.Add(now.gap)
	}
	m.latest[key] = now
	m.capture.Notifications.Add(key, now.shown, e.Value)
}

func (m *maker) notes() (notes []trace.Note) {
	add := func(count int, problem, message, hint string) {
		if count > 0 {
			notes = append(notes, trace.Note{Problem: problem, Message: fmt.Sprintf(message, count), Hint: hint})
		}
	}
	add(m.unnamed, "unnamed_left_out", "Values that are left out, since their characteristic is not known: %d.",
		unnamedHint)
	add(m.partial, "partial_left_out", "Values that are left out, since the log has only a part of each: %d.", "")
	add(m.script.leftOut, "replies_left_out", "Answered writes that are left out, to keep the file small: %d.",
		"Make it from a shorter log.")
	add(m.changesLeftOut, "changes_left_out", "Later advertisements that are left out, to keep the file small: %d.", "")
	return notes
}
