package sim

import (
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// readOnlyDescriptors are those that no client may write: Extended Properties, Presentation Format and Aggregate Format
// (Core Specification Vol 3, Part G, 3.3.3).
var readOnlyDescriptors = []ble.UUID{ble.ShortUUID(0x2900), ble.ShortUUID(0x2904), ble.ShortUUID(0x2905)}

func (c *conn) ReadDescriptor(ctx context.Context, d *ble.Descriptor) ([]byte, error) {
	return c.read(ctx, d.Ref, func(a attribute) ([]byte, error) {
		if value, written := c.device.writtenDescriptors[a.descriptor]; written {
			return slices.Clone(value), nil
		}
		return a.descriptor.bytes(), nil
	})
}

func (c *conn) WriteDescriptor(ctx context.Context, d *ble.Descriptor, value []byte) error {
	if err := ble.CheckDescriptorWrite(d, len(value)); err != nil {
		return err
	}
	var refusedWith attCode
	if slices.Contains(readOnlyDescriptors, d.UUID) {
		const writeNotPermitted = 0x03
		refusedWith = writeNotPermitted
	}
	return c.request(ctx, d.Ref, func(a attribute) error {
		write := Write{Characteristic: a.characteristic.UUID, Descriptor: d.UUID, Response: true}
		if err := c.device.logLocked(write, value); err != nil {
			return err
		}
		if refusal := c.device.refusalLocked(a.characteristic, refusedWith); refusal != nil {
			return refusal
		}
		c.device.writtenDescriptors[a.descriptor] = slices.Clone(value)
		return nil
	})
}
