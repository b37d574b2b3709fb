package bluez

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	firstRetryPause   = 100 * time.Millisecond
	longestRetryPause = time.Second
)

// errDroppedEarly means that a link came up and went down again before its services were resolved.
var errDroppedEarly = errors.New("the link dropped during service discovery")

// Connect implements ble.Radio.
func (r *Radio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	v, err := r.view(ctx)
	if err != nil {
		return nil, err
	}
	path, _, err := v.device(id)
	if err != nil {
		return nil, err
	}
	// Hold the pairing guard, because bluetoothd reads some attributes by itself while it resolves services.
	release, err := v.guard.hold(ctx)
	if err != nil {
		return nil, err
	}
	defer release()

	began := time.Now()
	c := newConn(v.daemon, path)
	if err := retryAborted(ctx, func() error { return c.attempt(ctx) }); err != nil {
		undo, cancel := context.WithTimeout(context.Background(), housekeepingTimeout)
		defer cancel()
		_ = c.Close(undo) // the attempt's own error says more
		return nil, err
	}
	c.noteTiming(began)
	return c, nil
}

// retryAborted repeats an attempt to make a link until it works, fails for good, or ctx ends.
func retryAborted(ctx context.Context, attempt func() error) error {
	var lastCause error
	attempts := 0
	for pause := firstRetryPause; ctx.Err() == nil; pause = min(2*pause, longestRetryPause) {
		attempts++
		err := attempt()
		switch {
		case err == nil:
			return nil
		case isAborted(err):
			lastCause = err
		case !isContextError(err):
			return connectionError(err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	if lastCause == nil || errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return ble.Errorf(ble.Timeout, "no connection after %d attempts: %v", attempts, lastCause).Retry().
		With("attempts", attempts).With("backend_message", lastCause.Error()).
		WithHint("Move closer to the device, close any app that holds it, and try again.")
}

// abortedTexts are parts of the error texts of an aborted connection attempt. They come from bluetoothd's
// src/error.h, and from strerror in older versions.
var abortedTexts = []string{
	"le-connection-abort-by", "le-connection-timeout", "connection-canceled",
	"Software caused connection abort", "Page Timeout",
}

// isAborted reports whether err is a failure that another attempt usually fixes.
func isAborted(err error) bool {
	_, text := busError(err)
	for _, sign := range abortedTexts {
		if strings.Contains(text, sign) {
			return true
		}
	}
	return errors.Is(err, errDroppedEarly) || isBusy(err)
}

// isBusy reports whether err means that another program's attempt is under way.
func isBusy(err error) bool {
	name, text := busError(err)
	return name == bluezError+"InProgress" || text == "Operation already in progress"
}

func connectionError(err error) error {
	if _, ours := errors.AsType[*ble.Error](err); ours {
		return err
	}
	return translate(err)
}

// open asks bluetoothd for a link, and records whether Close will have to disconnect it.
func (c *conn) open(ctx context.Context) (properties, dbus.Sequence, error) {
	failure := c.daemon.call(ctx, c.path, deviceInterface+".Connect").Err
	c.linkedAt = time.Time{}
	if failure == nil {
		c.linkedAt = time.Now()
	}
	c.setOpened(!isBusy(failure))
	if isContextError(failure) {
		return nil, 0, failure
	}
	state, sequence, err := c.daemon.deviceState(ctx, c.path)
	if err == nil && !get[bool](state, "Connected") {
		c.setOpened(false)
	}
	return state, sequence, cmp.Or(failure, err)
}

// attempt makes the link if it is not up already, and waits for its services to be resolved. It reads the device's
// state instead of trusting signals, because bluetoothd may never signal Connected, and signals the end of an aborted
// attempt late.
func (c *conn) attempt(ctx context.Context) error {
	state, sequence, err := c.daemon.deviceState(ctx, c.path)
	if err == nil && !get[bool](state, "Connected") {
		state, sequence, err = c.open(ctx)
	}
	for err == nil {
		switch {
		case !get[bool](state, "Connected") && len(c.refused) > 0:
			return ble.NeedsPairing()
		case !get[bool](state, "Connected"):
			return errDroppedEarly
		case get[bool](state, "ServicesResolved"):
			if established := c.establish(state, sequence); established {
				return nil
			}
		}
		select {
		case <-c.stateChanged:
		case <-c.Done():
			return c.Err()
		case <-ctx.Done():
			if len(c.refused) > 0 {
				return ble.NeedsPairing()
			}
			return ctx.Err()
		}
		state, sequence, err = c.daemon.deviceState(ctx, c.path)
	}
	return err
}
