package guarded

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Done is closed when the connection has ended.
func (c *Connection) Done() <-chan struct{} { return c.link.Done() }

// Err says why the connection has ended, or is nil.
func (c *Connection) Err() error { return c.link.Err() }

// Elapse tells a replay that time has passed in which nothing listened. If the capture lost its link within that time,
// the connection ends, and Elapse returns why. It never waits, and does nothing on a live device.
func (c *Connection) Elapse(ctx context.Context, length time.Duration) error {
	if player := c.link.Player(); player != nil {
		return player.Play(ctx, nil, ble.Span{Until: length, LinkListened: &c.listened}, nil)
	}
	return nil
}
