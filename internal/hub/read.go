package hub

import (
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// The descriptors that give a custom value its meaning.
const (
	userDescription    = 0x2901
	presentationFormat = 0x2904
)

// ReadRequest reads one value.
type ReadRequest struct {
	Target
	Characteristic string `json:"characteristic" jsonschema:"The characteristic: a UUID such as 2a19, an assigned name such as battery_level, SERVICE/CHARACTERISTIC, or a selector from ble_inspect such as ffe1#2."`
	Descriptor     string `json:"descriptor,omitempty" jsonschema:"Read this descriptor of the characteristic instead: a UUID such as 2901, with #2 for the second of several. The default reads the characteristic's own value."`
}

// ReadResult is one value.
type ReadResult struct {
	Outcome
	Reached
	// Characteristic and Descriptor repeat the request's spelling.
	Characteristic string        `json:"characteristic"`
	Descriptor     string        `json:"descriptor,omitempty"`
	Description    string        `json:"description,omitempty"`
	Data           ble.Bytes     `json:"data"`
	Decoded        *decode.Value `json:"decoded,omitempty"`
}

// Read reads a characteristic or one of its descriptors.
func (h *Hub) Read(ctx context.Context, caller Caller, req ReadRequest) (*ReadResult, error) {
	return perform(ctx, h, caller, "read", func(ctx context.Context, c *call) (*ReadResult, error) {
		ref, err := parseReference(req.Characteristic)
		if err != nil {
			return nil, err
		}
		c.detail = req.Characteristic
		if err := c.open(ctx, req.Target); err != nil {
			return nil, err
		}
		table, err := c.discover(ctx)
		if err != nil {
			return nil, err
		}
		char, err := c.find(table, ref)
		if err != nil {
			return nil, err
		}
		result := &ReadResult{Reached: c.reached(), Characteristic: req.Characteristic, Descriptor: req.Descriptor}
		if req.Descriptor != "" {
			return result, c.readNamedDescriptor(ctx, char, result)
		}
		value, err := c.read(ctx, char)
		if err != nil {
			return nil, err
		}
		result.Description, result.Data, result.Decoded = decode.CharacteristicName(char.UUID), ble.NewBytes(value), c.decoderFor(ctx, char)(value)
		return result, nil
	})
}

func (c *call) read(ctx context.Context, char *ble.Characteristic) ([]byte, error) {
	if !char.Readable() && char.Subscribable() && c.recording == nil {
		return nil, ble.Lacks(char, "be read").WithHint("It only notifies: subscribe to it, with a count of 1 for a single value.")
	}
	return c.fetch(ctx, "read", func(ctx context.Context) ([]byte, error) { return c.link.Read(ctx, char) })
}

func (c *call) readDescriptor(ctx context.Context, d *ble.Descriptor) ([]byte, error) {
	return c.fetch(ctx, "descriptor read", func(ctx context.Context) ([]byte, error) { return c.link.ReadDescriptor(ctx, d) })
}

// fetch withholds a value if access was withdrawn while its read waited.
func (c *call) fetch(ctx context.Context, name string, read func(context.Context) ([]byte, error)) ([]byte, error) {
	if err := c.checkNotRunningElsewhere(); err != nil {
		return nil, err
	}
	value, err := step(ctx, c, name, read)
	if err == nil {
		err = c.authorize(ctx, Read)
	}
	if err != nil {
		return nil, err
	}
	return value, nil
}

func (c *call) readNamedDescriptor(ctx context.Context, char *ble.Characteristic, result *ReadResult) error {
	c.detail += " descriptor " + result.Descriptor
	wanted, _ := parseTerm(result.Descriptor) // one that does not parse matches nothing
	matches := descriptorsOf(char, wanted)
	if len(matches) != 1 {
		return ble.Errorf(ble.ConfigError, "%s matches %d descriptors of %s", ble.Quote(result.Descriptor), len(matches), char.UUID.Compact()).
			With("available", convert(char.Descriptors, func(d *ble.Descriptor) string { return d.UUID.Compact() })).
			WithHint("Inspect the device to see its descriptors, and add #2 for the second of several.")
	}
	value, err := c.readDescriptor(ctx, matches[0])
	uuid := matches[0].UUID
	result.Description, result.Data, result.Decoded = decode.DescriptorName(uuid), ble.NewBytes(value), decode.Descriptor(uuid, value)
	return err
}

func descriptorsOf(char *ble.Characteristic, wanted term) []*ble.Descriptor {
	return pick(wanted, slices.DeleteFunc(slices.Clone(char.Descriptors), func(d *ble.Descriptor) bool {
		return !wanted.matches(d.UUID, decode.DescriptorName)
	}))
}

// optionalDescriptor reads a descriptor that only adds meaning, and is nil if char
// does not have exactly one, or it cannot be read.
func (c *call) optionalDescriptor(ctx context.Context, char *ble.Characteristic, number uint32) []byte {
	matches := descriptorsOf(char, term{uuid: new(ble.ShortUUID(number))})
	if len(matches) != 1 {
		return nil
	}
	value, _ := c.readDescriptor(ctx, matches[0])
	return value
}

// decoder returns nil for a value whose meaning is not known.
type decoder = func(value []byte) *decode.Value

// readingOf is nil unless a profile knows the value. Profiles that do not load hold up no read.
func (h *Hub) readingOf(adv ble.Advertisement, table *ble.Table, char *ble.Characteristic) decoder {
	if profiles, err := h.profiles(); err == nil {
		return profiles.Decode(adv, table, char)
	}
	return nil
}

// decoderFor prefers the standard's layout, then a profile's reading, then the device's own Presentation Format.
func (c *call) decoderFor(ctx context.Context, char *ble.Characteristic) decoder {
	standard := func(value []byte) *decode.Value { return decode.Characteristic(char.UUID, value) }
	if standard(nil) != nil {
		return standard
	}
	if reading := c.hub.readingOf(c.device, c.table, char); reading != nil {
		return reading
	}
	c.hub.mu.Lock()
	format := c.session.formats[char.Ref]
	c.hub.mu.Unlock()
	if format == nil {
		if format = c.optionalDescriptor(ctx, char, presentationFormat); format == nil {
			return standard
		}
		c.hub.mu.Lock()
		c.session.formats[char.Ref] = format
		c.hub.mu.Unlock()
	}
	return func(value []byte) *decode.Value { return decode.Presented(format, value) }
}
