package remoteradio

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
)

// conn is the client's ble.Conn. Its link may be shared with other callers.
type conn struct {
	*guarded.Lease
	radio *Radio
	id    string
	// timing is empty if the server had the link already.
	timing ble.Timing
}

// Timing implements ble.Timed.
func (c *conn) Timing() ble.Timing { return c.timing }

func (c *conn) ID() string { return c.id }

// do runs one request as an operation on this connection. detail goes in the audit log.
func (c *conn) do(ctx context.Context, name, detail string, body func(context.Context, *guarded.Device) error) error {
	return c.radio.do(ctx, name, c.Connection, func(ctx context.Context, call *hub.Call) error {
		call.LogDetail(detail)
		d, err := call.Open(ctx, hub.Target{Timeout: hub.MaxAgentSeconds})
		if err != nil {
			return err
		}
		return body(ctx, d)
	})
}

func (c *conn) Read(ctx context.Context, char *ble.Characteristic) (value []byte, err error) {
	err = c.do(ctx, "read", char.UUID.Compact(), func(ctx context.Context, d *guarded.Device) (err error) {
		value, err = d.Read(ctx, char)
		return err
	})
	return value, err
}

func (c *conn) ReadDescriptor(ctx context.Context, descriptor *ble.Descriptor) (value []byte, err error) {
	detail := "descriptor " + descriptor.UUID.Compact()
	err = c.do(ctx, "read", detail, func(ctx context.Context, d *guarded.Device) (err error) {
		value, err = d.ReadDescriptor(ctx, descriptor)
		return err
	})
	return value, err
}

func (c *conn) Write(ctx context.Context, char *ble.Characteristic, value []byte, kind ble.WriteKind) error {
	detail := diagnose.DescribeWrite(char.UUID.Compact(), value)
	return c.write(ctx, detail, func(ctx context.Context, w *guarded.Writer) (*guarded.Write, error) {
		return w.Prepare(ctx, char, value, kind)
	})
}

func (c *conn) WriteDescriptor(ctx context.Context, descriptor *ble.Descriptor, value []byte) error {
	table, err := c.Discover(ctx)
	if err != nil {
		return err
	}
	char := table.OwnerOf(descriptor)
	if char == nil {
		return ble.TableChanged()
	}
	detail := diagnose.DescribeWrite(diagnose.DescribePlace(char.UUID.Compact(), descriptor.UUID.Compact()), value)
	return c.write(ctx, detail, func(ctx context.Context, w *guarded.Writer) (*guarded.Write, error) {
		return w.PrepareDescriptor(ctx, descriptor, value)
	})
}

func (c *conn) write(
	ctx context.Context, detail string, prepare func(context.Context, *guarded.Writer) (*guarded.Write, error),
) error {
	return c.do(ctx, "write", detail, func(ctx context.Context, d *guarded.Device) error {
		writer, err := d.OpenToWrite(ctx, nil)
		if err != nil {
			return err
		}
		write, err := prepare(ctx, writer)
		if err != nil {
			return err
		}
		return write.Send(ctx)
	})
}

func (c *conn) Subscribe(ctx context.Context, char *ble.Characteristic, listener ble.Listener) error {
	return c.do(ctx, "subscribe", char.UUID.Compact(), func(ctx context.Context, d *guarded.Device) error {
		return d.SubscribeFor(ctx, c.Lease, char, listener)
	})
}
