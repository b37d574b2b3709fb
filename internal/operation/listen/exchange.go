package listen

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
)

// ExchangeRequest writes a command and listens for the reply.
type ExchangeRequest struct {
	hub.Target
	WriteCharacteristic  string  `json:"write_characteristic" jsonschema:"Where to write: a UUID, selector or name, such as nordic_uart_rx."`
	NotifyCharacteristic string  `json:"notify_characteristic" jsonschema:"Where the reply comes, such as nordic_uart_tx."`
	Duration             float64 `json:"duration,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to listen after the write. Default 5."`
	Until
	diagnose.Payload
}

// ExchangeResult is a write, and what the device sent around it.
type ExchangeResult struct {
	results.Outcome
	results.Reached
	WriteCharacteristic  string `json:"write_characteristic"`
	NotifyCharacteristic string `json:"notify_characteristic"`
	results.Sent
	Heard
}

// Exchange writes a command and listens for the reply. It subscribes before it writes, so that no reply comes too soon
// to be heard.
var Exchange = hub.Define("exchange", exchange)

func exchange(ctx context.Context, c *hub.Call, req ExchangeRequest) (*ExchangeResult, error) {
	selector, err := target.ParseCharacteristic(req.NotifyCharacteristic)
	if err != nil {
		return nil, err
	}
	l, err := newListening(c, Window{Duration: req.Duration, Until: req.Until})
	if err != nil {
		return nil, err
	}
	command := diagnose.WriteRequest{Target: req.Target, Characteristic: req.WriteCharacteristic, Payload: req.Payload}
	write, err := diagnose.PrepareWrite(ctx, c, command)
	if err != nil {
		return nil, err
	}
	char, err := findSubscribable(write.Device, write.Table, selector)
	if err != nil {
		return nil, err
	}
	listener, finish, err := write.Device.ListenForReply(ctx, write.Table, char)
	if err != nil {
		return nil, err
	}
	defer finish()
	l.device, l.listener = write.Device, listener
	l.replyFrom = listener.End()

	result := &ExchangeResult{
		WriteCharacteristic:  req.WriteCharacteristic,
		NotifyCharacteristic: req.NotifyCharacteristic,
	}
	if result.Sent, err = write.Send(ctx); err != nil {
		listener.Abandon(ctx)
		return nil, err
	}
	if c.Caller.OnSent != nil {
		c.Caller.OnSent(result.Sent)
	}
	if err := l.run(ctx, result, &result.Reached, &result.Heard); err != nil {
		return nil, diagnose.AfterWrite(err)
	}
	return result, nil
}
