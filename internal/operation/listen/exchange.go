package listen

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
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
	TextView
	diagnose.Payload
	// ExpectsRestart keeps what was heard if the link ends before the write is acknowledged, which is otherwise an error.
	ExpectsRestart bool `json:"-"`
}

// ExchangeResult is a write, and what the device sent around it.
type ExchangeResult struct {
	results.Outcome
	results.Reached
	WriteCharacteristic  string `json:"write_characteristic"`
	NotifyCharacteristic string `json:"notify_characteristic"`
	results.Sent
	// Unacknowledged says that the link ended before the write was acknowledged. See ExpectsRestart.
	Unacknowledged bool `json:"-"`
	// LatencyMS is the time from the write to the first notification after it, and MatchMS to the one that matched.
	// Each is nil if there was none.
	LatencyMS *float64 `json:"latency_ms,omitempty"`
	MatchMS   *float64 `json:"match_ms,omitempty"`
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
	l, err := newListening(c, Window{Duration: req.Duration, Until: req.Until}, req.TextView)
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
	write.OnSending(func() { l.reply = reply{from: listener.End(), sentAt: time.Now()} })

	result := &ExchangeResult{
		WriteCharacteristic:  req.WriteCharacteristic,
		NotifyCharacteristic: req.NotifyCharacteristic,
	}
	result.Sent, err = write.Send(ctx)
	if err != nil && req.ExpectsRestart && ctx.Err() == nil && ble.AsError(err).TellsOfWrite() &&
		write.Device.LinkErr() != nil {
		c.LogFailure(err)
		result.Unacknowledged = true
	} else if err != nil {
		listener.Abandon(ctx)
		return nil, err
	}
	if c.Caller.OnSent != nil {
		c.Caller.OnSent(result.Sent)
	}
	if err := l.run(ctx, result, &result.Reached, &result.Heard); err != nil {
		return nil, diagnose.AfterWrite(err)
	}
	result.LatencyMS = results.Milliseconds(l.reply.latency)
	result.MatchMS = results.Milliseconds(l.reply.untilMatch)
	return result, nil
}

// reply is what follows an exchange's write. Its zero value, for a call that does not write, takes in every value.
type reply struct {
	// Values before the position from came before the write. They are listed, but do not count towards ending the
	// listening.
	from   uint64
	sentAt time.Time
	// latency and untilMatch are nil until their notifications have come.
	latency, untilMatch *time.Duration
}

// time measures a value of the reply. It passes over one that a bridge heard before the write, and delivered after.
func (r *reply) time(arrived time.Time, isMatch bool) {
	if r.sentAt.IsZero() || arrived.Before(r.sentAt) {
		return
	}
	if r.latency == nil {
		r.latency = new(arrived.Sub(r.sentAt))
	}
	if isMatch {
		r.untilMatch = new(arrived.Sub(r.sentAt))
	}
}
