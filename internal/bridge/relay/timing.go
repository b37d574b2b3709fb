package relay

import (
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Timing is a bridge's own measure of how long a connection took. It is empty if the link was up already.
type Timing struct {
	ConnectMS   *float64 `json:"connectMs,omitempty"`
	DiscoveryMS *float64 `json:"discoveryMs,omitempty"`
}

// TimingOf converts a timing for a bridge to send.
func TimingOf(t ble.Timing) *Timing {
	milliseconds := func(d *time.Duration) *float64 {
		if d == nil {
			return nil
		}
		return new(d.Seconds() * 1000)
	}
	return &Timing{milliseconds(t.Connect), milliseconds(t.Discovery)}
}

// received converts a timing from a bridge. No part can have taken longer than the server waited for the whole.
func (t Timing) received(waited time.Duration) ble.Timing {
	duration := func(ms *float64) *time.Duration {
		if ms == nil {
			return nil
		}
		return new(time.Duration(min(max(*ms*float64(time.Millisecond), 0), float64(waited))))
	}
	return ble.Timing{Connect: duration(t.ConnectMS), Discovery: duration(t.DiscoveryMS)}
}

// noteTiming keeps the timing of the connection that was asked for at began. If the bridge has not measured it, the
// server's own wait stands in, provided that the device is known not to have been connected.
func (c *conn) noteTiming(began time.Time, measured *Timing) {
	switch {
	case measured != nil:
		c.timing = measured.received(time.Since(began))
	case !c.adv.Connected:
		c.timing = ble.Timing{Connect: new(time.Since(began))}
	}
}

// Timing implements ble.Timed.
func (c *conn) Timing() ble.Timing { return c.timing }
