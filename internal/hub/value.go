package hub

import (
	"cmp"
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// ValueRequest names one value of one device. It is the plainest way to use a device.
type ValueRequest struct {
	Device         string `json:"device,omitempty" jsonschema:"An id or a whole name from list_bluetooth_devices. The default is the one device that is connected."`
	Service        string `json:"service,omitempty" jsonschema:"The service: a UUID such as 180f, or an assigned name. The default looks in every service."`
	Characteristic string `json:"characteristic" jsonschema:"The characteristic: a UUID such as 2a19, or an assigned name such as battery_level."`
}

func (req ValueRequest) reference() string {
	if strings.TrimSpace(req.Service) == "" {
		return req.Characteristic
	}
	return req.Service + "/" + req.Characteristic
}

// ValuePlace is where a value is.
type ValuePlace struct {
	Device         string `json:"device"`
	Service        string `json:"service"`
	Characteristic string `json:"characteristic"`
	Description    string `json:"description,omitempty"`
}

func (c *call) placeOf(char *ble.Characteristic) ValuePlace {
	return ValuePlace{c.device.ID, char.Service.String(), char.UUID.String(), decode.CharacteristicName(char.UUID)}
}

// ValueResult is one value.
type ValueResult struct {
	Outcome
	ValuePlace
	Hex string `json:"hex"`
	// BestEffortText is the bytes as UTF-8, whether or not they are text.
	BestEffortText string        `json:"best_effort_text"`
	Decoded        *decode.Value `json:"decoded,omitempty"`
	// AgeMS is there for a value that the device notified, and is how long ago.
	AgeMS *int64 `json:"age_ms,omitempty"`
}

// ReadValue reads a characteristic, or for one that only notifies, gives its last value.
func (h *Hub) ReadValue(ctx context.Context, caller Caller, req ValueRequest) (*ValueResult, error) {
	return h.value(ctx, caller, "read", req, func(ctx context.Context, c *call, char *ble.Characteristic) (value []byte, at time.Time, err error) {
		canListen := char.Subscribable() && c.recording == nil
		if !canListen || char.Readable() && (c.table.Assume == nil || !c.hasLatest(char)) {
			value, err = c.read(ctx, char)
			// Where properties are unknown, a read that the bridge refuses is the sign that it only notifies.
			if err == nil || c.table.Assume == nil || ble.AsError(err).Reason != ble.ProtocolError {
				return value, at, err
			}
		}
		return c.lastValue(ctx, char)
	})
}

// Watch gives the last value that a characteristic has notified. It is for a console to poll, and is logged only when it subscribes.
func (h *Hub) Watch(ctx context.Context, caller Caller, req ValueRequest) (*ValueResult, error) {
	return h.value(ctx, caller, "subscribe", req, func(ctx context.Context, c *call, char *ble.Characteristic) ([]byte, time.Time, error) {
		c.unlogged = caller.Owner && c.hasLatest(char)
		return c.lastValue(ctx, char)
	})
}

// value takes a way to get one, which returns a zero time for what was read just now.
func (h *Hub) value(
	ctx context.Context, caller Caller, operation string, req ValueRequest, get func(context.Context, *call, *ble.Characteristic) ([]byte, time.Time, error),
) (*ValueResult, error) {
	return perform(ctx, h, caller, operation, func(ctx context.Context, c *call) (*ValueResult, error) {
		c.detail = req.reference()
		char, err := c.openValue(ctx, req, func() error { return c.authorize(ctx, Read) })
		if err != nil {
			return nil, err
		}
		value, at, err := get(ctx, c, char)
		if err != nil {
			return nil, err
		}
		result := &ValueResult{ValuePlace: c.placeOf(char), Hex: hex.EncodeToString(value), BestEffortText: ble.LossyText(value), Decoded: c.decoderFor(ctx, char)(value)}
		if !at.IsZero() {
			result.AgeMS = new(max(time.Since(at).Milliseconds(), 0))
		}
		return result, nil
	})
}

// openValue finds the device, connects if allowed agrees, and finds the characteristic.
func (c *call) openValue(ctx context.Context, req ValueRequest, allowed func() error) (*ble.Characteristic, error) {
	ref, err := parseReference(req.reference())
	if err == nil {
		err = c.locateConnected(ctx, req.Device)
	}
	if err != nil {
		return nil, err
	}
	if err := allowed(); err != nil {
		return nil, err
	}
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	table, err := c.discover(ctx)
	if err != nil {
		return nil, err
	}
	return c.find(table, ref)
}

// locateConnected is locate for a caller that knows only of connected devices, and not of radios.
func (c *call) locateConnected(ctx context.Context, device string) error {
	const hint = "Ask the owner to turn the device on and connect it in the console, then call list_bluetooth_devices."
	if strings.TrimSpace(device) == "" {
		switch ids := slices.Sorted(maps.Keys(c.hub.connectedDevices())); len(ids) {
		case 0:
			return ble.Errorf(ble.DeviceUnavailable, "there is no connected device").Retry().WithHint(hint)
		case 1:
			device = "id:" + ids[0]
		default:
			return ble.Errorf(ble.ConfigError, "%d devices are connected", len(ids)).With("candidates", ids).WithHint("Name one of them.")
		}
	}
	err := c.locate(ctx, Target{device, DefaultTimeout})
	if err == nil {
		return nil
	}
	if failure := ble.AsError(err); failure.Details["observed"] == nil && failure.Details["problem"] == nil {
		return err
	}
	return ble.Errorf(ble.DeviceUnavailable, "there is no connected device %s", ble.Quote(device)).Retry().WithHint(hint)
}

// WriteValueRequest writes one value.
type WriteValueRequest struct {
	ValueRequest
	ValueHex string `json:"value_hex" jsonschema:"The bytes as hex, such as 01ff, up to 512 bytes."`
	Reason   string `json:"reason,omitempty" jsonschema:"Why, in up to 200 characters, for the owner's audit log. Empty by default."`
}

// WriteValueResult is a write that the device, or without response the radio, has taken.
type WriteValueResult struct {
	Outcome
	ValuePlace
	Hex      string `json:"hex"`
	Response bool   `json:"response"`
}

// WriteValue sends raw bytes once, with response if the characteristic can give one.
func (h *Hub) WriteValue(ctx context.Context, caller Caller, req WriteValueRequest) (*WriteValueResult, error) {
	return perform(ctx, h, caller, "write", func(ctx context.Context, c *call) (*WriteValueResult, error) {
		w, err := c.newWrite(req.reference(), Payload{HexValue: &req.ValueHex})
		if err != nil {
			return nil, err
		}
		c.reason = req.Reason
		if w.To, err = c.openValue(ctx, req.ValueRequest, func() error { return c.authorizeWrite(ctx) }); err != nil {
			return nil, err
		}
		w.table, w.Kind = c.table, ble.WriteKind(w.To.Takes(ble.WithResponse))
		if err := c.guardWrite(ctx, w); err != nil {
			return nil, err
		}
		sent, err := c.send(ctx, w)
		return &WriteValueResult{ValuePlace: c.placeOf(w.To), Hex: sent.Written.Hex, Response: sent.Response}, err
	})
}

func (c *call) authorizeWrite(ctx context.Context) error {
	if c.recording != nil {
		return ble.ReadOnly()
	}
	err := c.authorize(ctx, Write)
	if err != nil && ble.AsError(err).Reason == ble.GuardDenied && c.hub.settings.Serving {
		refusal := ble.AsError(err)
		refusal.Message = "writes are not enabled; the owner can enable them in the console"
		return refusal
	}
	return cmp.Or(err, c.checkLatch(ctx))
}
