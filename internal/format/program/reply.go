package program

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// MaxReplyWait bounds how long the reply to a frame is waited for. It leaves a bridge time to answer its command.
	MaxReplyWait = 8 * time.Second
	// maxMessage bounds a message that is put together from fragments.
	maxMessage = 4096
)

// Reply says how a device answers a frame.
type Reply struct {
	// Endpoint is the characteristic that notifies it.
	Endpoint
	Framing
	// Prefix is what the reply begins with. Other messages are passed over.
	Prefix ble.Hex `json:"prefix,omitempty"`
	// SequenceAt is nil, or the offset at which the reply repeats the frame's counter.
	SequenceAt *int    `json:"sequenceAt,omitempty"`
	Status     *Status `json:"status,omitempty"`
	WithinMS   float64 `json:"withinMs"`
}

// Within returns how long to wait for the reply.
func (r *Reply) Within() time.Duration { return FromMilliseconds(r.WithinMS) }

// IsAnsweredBy reports whether a message is the reply to the frame, which was sent with a count.
func (f Frame) IsAnsweredBy(message []byte, count uint32) bool {
	r := f.Reply
	if !bytes.HasPrefix(message, r.Prefix) {
		return false
	}
	return r.SequenceAt == nil ||
		*r.SequenceAt < len(message) && bytes.HasPrefix(message[*r.SequenceAt:], f.Counter.Encode(count))
}

// Status is the byte of a reply that says whether the device did as it was asked.
type Status struct {
	At       int   `json:"at"`
	Accepted []int `json:"accepted"`
	// Refused has the reason that each code of refusal stands for. Any other code leaves the outcome unknown.
	Refused map[int]string `json:"refused,omitempty"`
}

// ErrRefused is the cause of the error for a frame that the device has answered with a refusal.
var ErrRefused = errors.New("refused by the device")

// Judge returns an error if the message is a refusal. Otherwise accepted says whether it is known to be a success.
// With a nil Status, any reply is a success.
func (s *Status) Judge(message []byte) (accepted bool, refusal error) {
	if s == nil || s.At >= len(message) {
		return s == nil, nil
	}
	code := int(message[s.At])
	if why, isRefusal := s.Refused[code]; isRefusal {
		return false, ble.Errorf(ble.ProtocolError, "the device refused it: %s", ble.CleanText(why)).
			CausedBy(ErrRefused).With("reply", fmt.Sprintf("%x", message)).
			WithHint("It did not act on this. Remove that cause before you try again.")
	}
	return slices.Contains(s.Accepted, code), nil
}

// Framing says how notifications are put together into messages. If it has neither Ends nor Length, each notification
// is one message.
type Framing struct {
	// Starts is what each message begins with. Bytes before it are dropped.
	Starts ble.Hex `json:"starts,omitempty"`
	Ends   ble.Hex `json:"ends,omitempty"`
	Length *Length `json:"length,omitempty"`
}

// Length is a number in a message from which its whole size follows, by adding Plus.
type Length struct {
	At int `json:"at"`
	Layout
	Plus int `json:"plus,omitempty"`
}

// Assembler puts the notifications of one characteristic together into messages.
type Assembler struct {
	// pending holds the bytes that are not yet part of a message.
	pending []byte
}

// Add takes in a notification.
func (a *Assembler) Add(fragment []byte) {
	if len(a.pending)+len(fragment) > maxMessage {
		a.pending = nil
	}
	a.pending = append(a.pending, fragment...)
}

// Next removes and returns the next whole message, or returns nil. Call it until it does, after each Add.
func (a *Assembler) Next(f Framing) (message []byte) {
	start := bytes.Index(a.pending, f.Starts)
	if start < 0 {
		return nil // the end of what is pending may be the beginning of Starts
	}
	a.pending = a.pending[start:]
	size := f.sizeOf(a.pending)
	if size == 0 || size > len(a.pending) {
		return nil
	}
	message, a.pending = slices.Clone(a.pending[:size]), a.pending[size:]
	return message
}

// Unread holds notifications until it is known how they are framed.
type Unread struct {
	Notifications [][]byte
	assembler     Assembler
}

// Next removes and returns the next whole message, or returns nil.
func (u *Unread) Next(f Framing) []byte {
	for {
		if message := u.assembler.Next(f); message != nil || len(u.Notifications) == 0 {
			return message
		}
		u.assembler.Add(u.Notifications[0])
		u.Notifications = u.Notifications[1:]
	}
}

// sizeOf returns the size of the message that data begins with, or 0 if that cannot be told yet.
func (f Framing) sizeOf(data []byte) int {
	if l := f.Length; l != nil {
		if !l.fits(l.At, len(data)) {
			return 0
		}
		return max(int(min(l.Decode(data[l.At:]), maxMessage))+l.Plus, l.At+l.Len())
	}
	if len(f.Ends) == 0 {
		return len(data)
	}
	if body := bytes.Index(data[len(f.Starts):], f.Ends); body >= 0 {
		return len(f.Starts) + body + len(f.Ends)
	}
	return 0
}

// isValid reports whether every offset of the reply is in range, and its wait is bounded.
func (r *Reply) isValid() bool {
	isOffset := func(at int) bool { return at >= 0 && at < maxMessage }
	return r.WithinMS > 0 && r.WithinMS <= Milliseconds(MaxReplyWait) &&
		(r.SequenceAt == nil || isOffset(*r.SequenceAt)) &&
		(r.Status == nil || isOffset(r.Status.At)) &&
		(r.Length == nil || r.Length.fits(r.Length.At, maxMessage) && isOffset(r.Length.Plus))
}
