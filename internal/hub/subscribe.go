package hub

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Window is how long to listen, and from where.
type Window struct {
	Duration float64 `json:"duration,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to listen, from 0 to 600. The default of 10 shows the rate of most sensors; with a cursor, 0 returns only what is waiting."`
	Cursor   string  `json:"cursor,omitempty" jsonschema:"The cursor of an earlier result: start with what has arrived since, even if the device has disconnected. The default starts a new subscription."`
	Until
}

// SubscribeRequest listens to one characteristic.
type SubscribeRequest struct {
	Target
	Characteristic string `json:"characteristic" jsonschema:"The characteristic: a UUID such as 2a37, an assigned name such as heart_rate_measurement, SERVICE/CHARACTERISTIC, or a selector from ble_inspect."`
	Window
}

// SubscribeResult is what one characteristic sent.
type SubscribeResult struct {
	Outcome
	Reached
	Characteristic string `json:"characteristic"`
	Heard
}

// Subscribe listens to notifications or indications.
func (h *Hub) Subscribe(ctx context.Context, caller Caller, req SubscribeRequest) (*SubscribeResult, error) {
	return perform(ctx, h, caller, "subscribe", func(ctx context.Context, c *call) (*SubscribeResult, error) {
		ref, err := parseReference(req.Characteristic)
		if err != nil {
			return nil, err
		}
		l, err := c.newListening(req.Duration, req.Until)
		if err != nil {
			return nil, err
		}
		c.detail = req.Characteristic
		if req.Cursor != "" {
			err = l.resumeOne(ctx, req.Target, req.Cursor, ref)
		} else {
			err = l.connectAndSubscribe(ctx, req.Target, ref)
		}
		if err != nil {
			return nil, err
		}
		result := &SubscribeResult{Characteristic: req.Characteristic}
		return result, l.run(ctx, result, &result.Reached, &result.Heard)
	})
}

func (l *listening) connectAndSubscribe(ctx context.Context, target Target, ref reference) error {
	if err := l.open(ctx, target); err != nil {
		return err
	}
	table, err := l.discover(ctx)
	if err != nil {
		return err
	}
	char, err := l.findSubscribable(table, ref)
	if err != nil {
		return err
	}
	return l.subscribe(ctx, table, char)
}

func (l *listening) subscribe(ctx context.Context, table *ble.Table, char *ble.Characteristic) error {
	var failures []*ble.Error
	if l.stream, failures = l.openStream(ctx, table, []*ble.Characteristic{char}); failures[0] != nil {
		return l.abandon(ctx, failures[0])
	}
	return nil
}

func (c *call) findSubscribable(table *ble.Table, ref reference) (*ble.Characteristic, error) {
	char, err := c.find(table, ref)
	if err == nil && !char.Subscribable() {
		err = ble.Errorf(ble.ConfigError, "characteristic %s does not notify or indicate", char.UUID.Compact()).
			With("characteristic", char.UUID).With("properties", char.Properties).WithHint("Read it, or inspect the device to see which ones notify.")
	}
	return char, err
}

// resumeOne refuses a cursor that would bring another characteristic's values.
func (l *listening) resumeOne(ctx context.Context, target Target, cursor string, ref reference) error {
	if err := l.resume(ctx, target, cursor); err != nil {
		return err
	}
	if char, _ := ref.resolve(l.stream.table); len(l.stream.sources) != 1 || l.stream.sources[0].char != char {
		return l.abandon(ctx, ble.Errorf(ble.ConfigError, "the cursor does not belong to %s", ble.Quote(ref.text)).
			WithHint("Give the characteristic of the call that returned it, or pass it to ble_observe."))
	}
	return nil
}
