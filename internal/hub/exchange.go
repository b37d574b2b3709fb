package hub

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// ExchangeRequest writes a command and listens for the reply.
type ExchangeRequest struct {
	Target
	WriteCharacteristic  string  `json:"write_characteristic" jsonschema:"The characteristic to write: a UUID, an assigned name, SERVICE/CHARACTERISTIC, or a selector from ble_inspect."`
	NotifyCharacteristic string  `json:"notify_characteristic" jsonschema:"The characteristic on which the reply comes, named in the same ways."`
	Duration             float64 `json:"duration,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to listen after the write, from 0 to 600. The default of 5 outlasts most replies; count or until_text returns sooner."`
	Until
	Payload
}

// ExchangeResult is a write, and what the device sent around it.
type ExchangeResult struct {
	Outcome
	Reached
	WriteCharacteristic  string `json:"write_characteristic"`
	NotifyCharacteristic string `json:"notify_characteristic"`
	Sent
	Heard
}

// Exchange subscribes before it writes, so that no reply comes too soon to be heard.
func (h *Hub) Exchange(ctx context.Context, caller Caller, req ExchangeRequest) (*ExchangeResult, error) {
	return perform(ctx, h, caller, "exchange", func(ctx context.Context, c *call) (*ExchangeResult, error) {
		ref, err := parseReference(req.NotifyCharacteristic)
		if err != nil {
			return nil, err
		}
		l, err := c.newListening(req.Duration, req.Until)
		if err != nil {
			return nil, err
		}
		w, err := c.prepareWrite(ctx, req.Target, req.WriteCharacteristic, req.Payload)
		if err != nil {
			return nil, err
		}
		char, err := c.findSubscribable(w.table, ref)
		if err != nil {
			return nil, err
		}
		finish, err := c.takeTurn(ctx, char)
		if err != nil {
			return nil, err
		}
		defer finish()
		if err := l.subscribe(ctx, w.table, char); err != nil {
			return nil, err
		}
		l.replyFrom, _ = l.stream.state()
		result := &ExchangeResult{WriteCharacteristic: req.WriteCharacteristic, NotifyCharacteristic: req.NotifyCharacteristic}
		if result.Sent, err = c.send(ctx, w); err != nil {
			return nil, l.abandon(ctx, err)
		}
		if caller.OnSent != nil {
			caller.OnSent(result.Sent)
		}
		if err := l.run(ctx, result, &result.Reached, &result.Heard); err != nil {
			return nil, afterWrite(err)
		}
		return result, nil
	})
}

// takeTurn waits until no other exchange is listening on char, since nothing in a
// reply says which command it answers.
func (c *call) takeTurn(ctx context.Context, char *ble.Characteristic) (finish func(), err error) {
	h, turns, mine := c.hub, c.session.exchanging, make(chan struct{})
	for {
		h.mu.Lock()
		earlier := turns[char.Ref]
		if earlier == nil {
			turns[char.Ref] = mine
		}
		h.mu.Unlock()
		if earlier == nil {
			return func() {
				h.mu.Lock()
				defer h.mu.Unlock()
				delete(turns, char.Ref)
				close(mine)
			}, nil
		}
		c.announce("Waiting for another exchange")
		select {
		case <-earlier:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
