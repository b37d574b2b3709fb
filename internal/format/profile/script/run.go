package script

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// Port is what a script needs from the world: a connected device, a clock, randomness and the owner's attention.
type Port interface {
	Read(context.Context, *ble.Characteristic) ([]byte, error)
	// Send writes a frame, at least gap after the one before.
	Send(ctx context.Context, f program.Frame, gap time.Duration) error
	Subscribe(context.Context, *ble.Characteristic) (Inbox, error)
	Wait(context.Context, time.Duration) error
	Random(size int) []byte
	// Ask tells the owner what to do, such as "press its power button".
	Ask(request string)
}

// Inbox holds what a characteristic has notified since it was subscribed to.
type Inbox interface {
	// Next waits for the next whole message.
	Next(context.Context, program.Framing) ([]byte, error)
	Close(context.Context) error
}

// Device is what a script knows of the device before it begins.
type Device struct {
	Advertisement ble.Advertisement
	Endpoints     endpoint.Located
	Gap           time.Duration
	Values        expression.Variables
}

// ErrUnanswered is the cause of the error for a message that did not come in time.
var ErrUnanswered = errors.New("no answer")

// Conversation is a script that has been run, wholly or in part.
type Conversation struct {
	// Device has, among its Values, those that have been kept.
	Device
	// Written lists the frames that were written. Answer is the last value that was read or expected.
	Written []program.Frame
	Answer  []byte

	port    Port
	inboxes map[scalar.Identifier]Inbox
}

// Run takes the steps in order. If one fails, it ends its subscriptions. Otherwise they stay until Close is called or
// the link ends, since some devices listen only while they are subscribed to.
func (steps Script) Run(ctx context.Context, port Port, device Device) (*Conversation, error) {
	c := &Conversation{Device: device, port: port, inboxes: map[scalar.Identifier]Inbox{}}
	c.Values = maps.Clone(device.Values)
	for _, s := range steps {
		if err := c.take(ctx, s); err != nil {
			c.Close(ctx)
			return nil, err
		}
	}
	return c, nil
}

// Close ends the conversation's subscriptions.
func (c *Conversation) Close(ctx context.Context) {
	for name := range c.inboxes {
		_ = c.unsubscribe(ctx, name) // at worst its values go unheard
	}
}

func (c *Conversation) unsubscribe(ctx context.Context, name scalar.Identifier) error {
	inbox := c.inboxes[name]
	if inbox == nil {
		return nil
	}
	delete(c.inboxes, name)
	return inbox.Close(ctx)
}

// take carries out one step. One that its condition leaves out keeps no bytes, or the number 0.
func (c *Conversation) take(ctx context.Context, s *Step) error {
	applies, err := s.Applies(c.Values)
	var value []byte
	if applies && err == nil {
		value, err = c.act(ctx, s)
	}
	if err != nil || s.Keep == "" {
		return err
	}
	c.Values[string(s.Keep)] = value
	if s.Number != nil {
		n, ok := s.Number.Read(value)
		if applies && !ok {
			return ble.Errorf(ble.ProtocolError, "the device gave [% X], which is too short to hold %s", value, s.Keep).
				WithHint("Turn the device off and on, and try again. If that fails, it needs a profile of its own.")
		}
		c.Values[string(s.Keep)] = int(n)
	}
	return nil
}

func (c *Conversation) act(ctx context.Context, s *Step) (value []byte, err error) {
	char := c.Endpoints[s.source()].Found
	switch {
	case !s.canUse(c.Endpoints):
		return nil, ble.Errorf(ble.ConfigError, "the device lacks the endpoint %s, or cannot notify it", s.source()).
			WithHint("It needs a profile of its own.")
	case s.Subscribe != "" && c.inboxes[s.Subscribe] == nil:
		inbox, err := c.port.Subscribe(ctx, char)
		if err == nil {
			c.inboxes[s.Subscribe] = inbox
		}
		return nil, err
	case s.Subscribe != "":
		return nil, nil
	case s.Unsubscribe != "":
		return nil, c.unsubscribe(ctx, s.Unsubscribe)
	case s.Wait > 0:
		return nil, c.port.Wait(ctx, s.Wait)
	case s.Random > 0:
		return c.port.Random(s.Random), nil
	case s.Advertised != nil:
		return s.Advertised.In(c.Advertisement), nil
	case s.Read != "":
		c.Answer, err = c.port.Read(ctx, char)
		return c.Answer, err
	case s.Expect != nil:
		c.Answer, err = c.expect(ctx, s.Expect)
		return c.Answer, err
	case s.Keep != "":
		return s.Bytes(c.Values)
	}
	frames, err := frame.Render([]*frame.Template{&s.Template}, c.Endpoints, c.Values)
	if err != nil {
		return nil, err
	}
	c.Written = append(c.Written, frames[0])
	return nil, c.port.Send(ctx, frames[0], c.Gap)
}

// expect waits for a message, and sends the last frame again for each further try.
func (c *Conversation) expect(ctx context.Context, e *Awaited) ([]byte, error) {
	if e.Ask != "" {
		c.port.Ask(e.Ask)
	}
	for try := 1; ; try++ {
		value, err := c.await(ctx, e)
		if !errors.Is(err, ErrUnanswered) || try >= e.Tries || len(c.Written) == 0 {
			return value, err
		}
		if err := c.port.Send(ctx, c.Written[len(c.Written)-1], c.Gap); err != nil {
			return nil, err
		}
	}
}

func (c *Conversation) await(ctx context.Context, e *Awaited) ([]byte, error) {
	inbox := c.inboxes[e.Source()]
	if inbox == nil {
		return nil, ble.Errorf(ble.ConfigError, "the profile waits for %s, and has not subscribed to it", e.Source()).
			WithHint("Give both steps the same `when:`.")
	}
	waiting, cancel := context.WithTimeout(ctx, e.wait())
	defer cancel()
	var other []byte
	for {
		message, err := inbox.Next(waiting, e.Framing())
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return nil, e.unanswered(other)
		}
		if err != nil {
			return nil, err
		}
		other = message
		message = e.Decrypt.Decrypt(message)
		kept, fits := e.pick(message)
		if !fits {
			continue
		}
		accepted, refusal := e.Status.Compiled().Judge(message)
		if !accepted && refusal == nil {
			refusal = ble.Errorf(ble.ProtocolError, "the device answered [% X], which does not mean success", message).
				WithHint("Turn the device off and on, and try again. If that fails, it needs a profile of its own.")
		}
		return kept, refusal
	}
}

// pick reports whether a message is the expected one, and returns the part of it that is kept.
func (e *Awaited) pick(message []byte) (kept []byte, fits bool) {
	if message == nil || !bytes.HasPrefix(message, e.Prefix) {
		return nil, false
	}
	if e.Pattern == nil {
		return message, true
	}
	groups := e.Pattern.compiled.FindSubmatch(message)
	if len(groups) > 1 {
		return groups[1], true
	}
	return message, groups != nil
}

// unanswered is the error for a message that did not come. other is nil, or the last one that did.
func (e *Awaited) unanswered(other []byte) error {
	problem := fmt.Sprintf("the device did not answer within %v", e.wait())
	if other != nil {
		problem = fmt.Sprintf(
			"the device did not give the expected answer within %v; its last was [% .32X]",
			e.wait(),
			other,
		)
	}
	hint := "Turn the device off and on, and try again."
	if e.Ask != "" {
		problem = fmt.Sprintf("the device waited %v for its owner to %s", e.wait(), ble.CleanText(e.Ask))
		hint = "Tell the owner to be ready to do that, and try again."
	}
	return ble.Errorf(ble.Timeout, "%s", problem).CausedBy(ErrUnanswered).Retry().WithHint("%s", hint)
}
