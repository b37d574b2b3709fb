package frame

import (
	"cmp"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// DefaultWait is how long a message is waited for, unless the profile says otherwise.
const DefaultWait = 2 * time.Second

// Message describes something that a device notifies: how it is put together, how it is recognised, and whether it
// means success.
type Message struct {
	From   scalar.Identifier `yaml:"from" jsonschema:"The endpoint that notifies it; replies by default."`
	Starts ble.Hex           `yaml:"starts" jsonschema:"What every message begins with. Bytes before it are dropped."`
	Ends   ble.Hex           `yaml:"ends" jsonschema:"What every message ends with, if it may come in fragments."`
	Length *Length           `yaml:"length" jsonschema:"Where a message gives its length, if it may come in fragments."`
	Prefix ble.Hex           `yaml:"prefix" jsonschema:"What this message begins with. Others are passed over."`
	Status *Status           `yaml:"status" jsonschema:"The byte that says whether the device did as it was asked."`
	Within time.Duration     `yaml:"within" jsonschema:"How long to wait for it; 2s by default."`
}

// Length is the number from which a message's size follows.
type Length struct {
	scalar.Number
	Plus scalar.Offset `yaml:"plus" jsonschema:"How many bytes of the message that number does not count."`
}

// Status is the byte of a message that tells success from refusal.
type Status struct {
	At       scalar.Offset          `yaml:"at" jsonschema:"Its offset, from 0."`
	Accepted []scalar.Code          `yaml:"accepted,required" jsonschema:"The codes for success."`
	Refused  map[scalar.Code]string `yaml:"refused" jsonschema:"The reason that each code of refusal stands for. Any other code leaves the outcome unknown."`
}

// Check returns an error if the message is described wrongly, or would be waited for longer than longest.
func (m *Message) Check(longest time.Duration) error {
	switch {
	case m.Length != nil && len(m.Ends) > 0:
		return yamlfile.Invalid("a message has either `length:` or `ends:`")
	case m.Length != nil && m.Length.Type.IsFloat():
		return yamlfile.Invalid("a message's length cannot be a float")
	case m.Within < 0 || m.Within > longest:
		return yamlfile.Invalid("`within:` must be above zero, and at most %v", longest)
	}
	return nil
}

// Validate implements yamlfile.Validator.
func (s *Status) Validate() error {
	for _, code := range s.Accepted {
		if _, isRefused := s.Refused[code]; isRefused || code < 0 || code > 0xff {
			return yamlfile.Invalid("the code %d is not a byte, or is both accepted and refused", code)
		}
	}
	return nil
}

// Source returns the endpoint that notifies the message.
func (m *Message) Source() scalar.Identifier { return cmp.Or(m.From, endpoint.Replies) }

// Framing returns how the message is put together from notifications.
func (m *Message) Framing() program.Framing {
	framing := program.Framing{Starts: m.Starts, Ends: m.Ends}
	if l := m.Length; l != nil {
		framing.Length = &program.Length{At: int(l.At), Layout: l.Type.Layout(), Plus: int(l.Plus)}
	}
	return framing
}

// Compiled returns the status in the form that a program uses. s may be nil.
func (s *Status) Compiled() *program.Status {
	if s == nil {
		return nil
	}
	status := &program.Status{At: int(s.At), Refused: map[int]string{}}
	for _, code := range s.Accepted {
		status.Accepted = append(status.Accepted, int(code))
	}
	for code, why := range s.Refused {
		status.Refused[int(code)] = why
	}
	return status
}

// Reply is the message with which a device answers a frame.
type Reply struct {
	Message
	Sequence *scalar.Offset `yaml:"sequence" jsonschema:"The offset at which it repeats the frame's counter."`
}

// Validate implements yamlfile.Validator.
func (r *Reply) Validate() error { return r.Check(program.MaxReplyWait) }

// at returns the reply as it applies to a device. That is nil if r is, or if the device cannot notify it.
func (r *Reply) at(endpoints endpoint.Located) *program.Reply {
	if r == nil {
		return nil
	}
	place := endpoints[r.Source()]
	if place.Found == nil || !place.Found.Subscribable() {
		return nil
	}
	reply := &program.Reply{
		Endpoint: place.Endpoint(),
		Framing:  r.Framing(),
		Prefix:   slices.Clone(r.Prefix),
		Status:   r.Status.Compiled(),
		WithinMS: program.Milliseconds(cmp.Or(r.Within, DefaultWait)),
	}
	if r.Sequence != nil {
		reply.SequenceAt = new(int(*r.Sequence))
	}
	return reply
}
