package listen

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// SubscribeRequest listens to one characteristic.
type SubscribeRequest struct {
	hub.Target
	Characteristic string `json:"characteristic" jsonschema:"A UUID (2a19), a name (battery_level), or a selector from ble_inspect."`
	Window
	TextView
}

// SubscribeResult is what one characteristic sent.
type SubscribeResult struct {
	results.Outcome
	results.Reached
	Characteristic string `json:"characteristic"`
	Heard
}

// Subscribe listens to one characteristic's notifications or indications.
var Subscribe = hub.Define("subscribe", subscribe)

func subscribe(ctx context.Context, c *hub.Call, req SubscribeRequest) (*SubscribeResult, error) {
	selector, err := target.ParseCharacteristic(req.Characteristic)
	if err != nil {
		return nil, err
	}
	l, err := newListening(c, req.Window, req.TextView)
	if err != nil {
		return nil, err
	}
	c.LogDetail(req.Characteristic)
	if req.Cursor != "" {
		err = l.resumeOne(ctx, req.Target, req.Cursor, selector)
	} else {
		err = l.subscribeOne(ctx, req.Target, selector)
	}
	if err != nil {
		return nil, err
	}
	result := &SubscribeResult{Characteristic: req.Characteristic}
	return result, l.run(ctx, result, &result.Reached, &result.Heard)
}

func (l *listening) subscribeOne(
	ctx context.Context, where hub.Target, selector target.CharacteristicSelector,
) (err error) {
	if l.device, err = l.call.Open(ctx, where); err != nil {
		return err
	}
	table, err := l.device.Discover(ctx)
	if err != nil {
		return err
	}
	char, err := findSubscribable(l.device, table, selector)
	if err != nil {
		return err
	}
	listener, failures := l.device.Listen(ctx, table, []*ble.Characteristic{char})
	if failures[0] != nil {
		listener.Abandon(ctx)
		return failures[0]
	}
	l.listener = listener
	return nil
}

// resumeOne goes on from a cursor. It refuses one that would bring another characteristic's values.
func (l *listening) resumeOne(
	ctx context.Context, where hub.Target, cursor string, selector target.CharacteristicSelector,
) error {
	if err := l.resume(ctx, where, cursor); err != nil {
		return err
	}
	char, _ := selector.Resolve(l.listener.Table()) // nil matches no source
	if sources := l.listener.Sources(); len(sources) != 1 || sources[0].Characteristic != char {
		l.listener.Abandon(ctx)
		return ble.Errorf(ble.ConfigError, "the cursor does not belong to %s", ble.Quote(selector.Text)).
			WithHint("Give the characteristic of the call that returned it, or pass it to ble_observe.")
	}
	return nil
}
