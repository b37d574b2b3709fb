package bletest

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Central drives a radio in a test. Any error from the radio fails the test.
type Central struct {
	T     *testing.T
	Radio ble.Radio
	// ID is the peripheral's id on this radio.
	ID string
	// Conn and Table are set by the latest call of Connect.
	Conn  ble.Conn
	Table *ble.Table
}

// Context returns a context with a time limit, for one step of the test.
func (c *Central) Context() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), waitTimeout)
	c.T.Cleanup(cancel)
	return ctx
}

// Scan returns the peripheral's first advertisement for which accept returns true.
func (c *Central) Scan(accept func(ble.Advertisement) bool) ble.Advertisement {
	c.T.Helper()
	ctx, cancel := context.WithCancel(c.Context())
	defer cancel()
	var seen *ble.Advertisement
	// Scan repeatedly, because a radio may end its scan early, before a device that disconnected is visible again.
	for ; ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		require.NoError(c.T, c.Radio.Scan(ctx, func(adv ble.Advertisement) {
			if adv.ID == c.ID && seen == nil && accept(adv) {
				seen = &adv
				cancel()
			}
		}))
		if seen != nil {
			break
		}
	}
	require.NotNil(c.T, seen, "the scan did not report the peripheral")
	return *seen
}

// Find scans until the peripheral is seen.
func (c *Central) Find() ble.Advertisement {
	c.T.Helper()
	return c.Scan(func(ble.Advertisement) bool { return true })
}

// Connect finds the peripheral, connects to it, and discovers its table. The connection closes when the test ends.
func (c *Central) Connect() {
	c.T.Helper()
	c.Find()
	conn, err := c.Radio.Connect(c.Context(), c.ID)
	require.NoError(c.T, err)
	c.T.Cleanup(func() { require.NoError(c.T, conn.Close(c.Context())) })
	c.Conn = conn
	c.Table, err = conn.Discover(c.Context())
	require.NoError(c.T, err)
}

// All returns every instance of a characteristic.
func (c *Central) All(uuid ble.UUID) []*ble.Characteristic {
	return c.Table.Filter(func(char *ble.Characteristic) bool { return char.UUID == uuid })
}

// One returns a characteristic, and fails the test unless the table has exactly one instance of it.
func (c *Central) One(uuid ble.UUID) *ble.Characteristic {
	c.T.Helper()
	all := c.All(uuid)
	require.Len(c.T, all, 1, uuid.String())
	return all[0]
}

// Read returns a value as a string.
func (c *Central) Read(char *ble.Characteristic) string {
	c.T.Helper()
	value, err := c.Conn.Read(c.Context(), char)
	require.NoError(c.T, err)
	return string(value)
}

// Command writes to the reference peripheral's control point.
func (c *Central) Command(command string) {
	c.T.Helper()
	require.NoError(c.T, c.Conn.Write(c.Context(), c.One(Control), []byte(command), ble.WithResponse))
}

// Subscribe records a characteristic's values.
func (c *Central) Subscribe(uuid ble.UUID) *Recorder {
	c.T.Helper()
	recorder := &Recorder{}
	require.NoError(c.T, c.Conn.Subscribe(c.Context(), c.One(uuid), recorder))
	return recorder
}
