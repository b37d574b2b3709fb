package diagnose

import (
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// ReadRequest reads one value.
type ReadRequest struct {
	hub.Target
	Characteristic string `json:"characteristic" jsonschema:"A UUID (2a19), a name (battery_level), or a selector from ble_inspect."`
	Descriptor     string `json:"descriptor,omitempty" jsonschema:"A descriptor to read instead, such as 2901. Default none."`
}

// ReadResult is one value.
type ReadResult struct {
	results.Outcome
	results.Reached
	// Characteristic and Descriptor repeat the request's spelling.
	Characteristic string        `json:"characteristic"`
	Descriptor     string        `json:"descriptor,omitempty"`
	Description    string        `json:"description,omitempty"`
	Data           ble.Bytes     `json:"data"`
	Decoded        *decode.Value `json:"decoded,omitempty"`
}

// Read reads a characteristic, or one of its descriptors.
var Read = hub.Define("read", read)

func read(ctx context.Context, c *hub.Call, req ReadRequest) (*ReadResult, error) {
	selector, err := target.ParseCharacteristic(req.Characteristic)
	if err != nil {
		return nil, err
	}
	c.LogDetail(DescribePlace(req.Characteristic, req.Descriptor))
	d, err := c.Open(ctx, req.Target)
	if err != nil {
		return nil, err
	}
	char, err := d.Find(ctx, selector)
	if err != nil {
		return nil, err
	}
	result := &ReadResult{Reached: d.Reached(), Characteristic: req.Characteristic, Descriptor: req.Descriptor}
	if req.Descriptor != "" {
		return result, readDescriptor(ctx, d, char, result)
	}
	value, err := d.Read(ctx, char)
	if err != nil {
		return nil, err
	}
	result.Description = assigned.CharacteristicName(char.UUID)
	result.Data = ble.NewBytes(value)
	result.Decoded = d.DecoderFor(ctx, char)(value)
	return result, nil
}

func readDescriptor(ctx context.Context, d *guarded.Device, char *ble.Characteristic, result *ReadResult) error {
	descriptor, err := target.Descriptor(char, result.Descriptor)
	if err != nil {
		return err
	}
	value, err := d.ReadDescriptor(ctx, descriptor)
	if err != nil {
		return err
	}
	result.Description = assigned.DescriptorName(descriptor.UUID)
	result.Data = ble.NewBytes(value)
	result.Decoded = decode.Descriptor(descriptor.UUID, value)
	return nil
}
