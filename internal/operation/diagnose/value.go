package diagnose

import (
	"context"
	"encoding/hex"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/decode/assigned"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/locate"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// ValueRequest names one value of one device. It is the plainest way to use a device.
type ValueRequest struct {
	Device         string `json:"device,omitempty" jsonschema:"An id or whole name. Default: the connected one."`
	Service        string `json:"service,omitempty" jsonschema:"A UUID (180f) or name. Default any."`
	Characteristic string `json:"characteristic" jsonschema:"A UUID (2a19) or name (battery_level)."`
}

func (req ValueRequest) selector() string {
	if strings.TrimSpace(req.Service) == "" {
		return req.Characteristic
	}
	return req.Service + "/" + req.Characteristic
}

// ValuePlace says which device, service and characteristic a value belongs to.
type ValuePlace struct {
	Device         string `json:"device"`
	Service        string `json:"service"`
	Characteristic string `json:"characteristic"`
	Description    string `json:"description,omitempty"`
}

func placeOf(d *guarded.Device, char *ble.Characteristic) ValuePlace {
	return ValuePlace{d.ID(), char.Service.String(), char.UUID.String(), assigned.CharacteristicName(char.UUID)}
}

// Value is the bytes of a characteristic, and what they mean.
type Value struct {
	Hex string `json:"hex"`
	// BestEffortText is the bytes as UTF-8, whether or not they are text.
	BestEffortText string        `json:"best_effort_text"`
	Decoded        *decode.Value `json:"decoded,omitempty"`
	// AgeMS is how long ago the device notified the value. It is nil for a value that was read.
	AgeMS *int64 `json:"age_ms,omitempty"`
}

// newValue describes a value. got.At is zero if the value was read, and not notified.
func newValue(ctx context.Context, d *guarded.Device, char *ble.Characteristic, got session.Notified) Value {
	value := Value{
		Hex:            hex.EncodeToString(got.Value),
		BestEffortText: ble.LossyText(got.Value),
		Decoded:        d.DecoderFor(ctx, char)(got.Value),
	}
	if !got.At.IsZero() {
		value.AgeMS = new(max(time.Since(got.At).Milliseconds(), 0))
	}
	return value
}

// ValueResult is one value.
type ValueResult struct {
	results.Outcome
	ValuePlace
	Value
}

func newValueResult(
	ctx context.Context, d *guarded.Device, char *ble.Characteristic, got session.Notified,
) *ValueResult {
	return &ValueResult{ValuePlace: placeOf(d, char), Value: newValue(ctx, d, char, got)}
}

// ReadValue reads a characteristic. For one that only notifies, it gives the last value.
var ReadValue = hub.Define("read", readValue)

func readValue(ctx context.Context, c *hub.Call, req ValueRequest) (*ValueResult, error) {
	d, table, char, err := openValue(ctx, c, req)
	if err != nil {
		return nil, err
	}
	// Some bridges do not say what a characteristic can do. There, a read that is refused is the sign that it only
	// notifies, and once it has been subscribed to, it is not read again.
	propertiesAreKnown := table.Assume == nil
	canListen := char.Subscribable() && !d.IsRecording()
	if !canListen || char.Readable() && (propertiesAreKnown || !d.HasLastValue(char)) {
		value, err := d.Read(ctx, char)
		if err == nil {
			return newValueResult(ctx, d, char, session.Notified{Value: value}), nil
		}
		if propertiesAreKnown || ble.AsError(err).Reason != ble.ProtocolError {
			return nil, err
		}
	}
	last, err := d.LastValue(ctx, char)
	if err != nil {
		return nil, err
	}
	return newValueResult(ctx, d, char, last), nil
}

// Watch gives the last value that a characteristic has notified. It is meant to be polled, so the owner's call is
// logged only when it subscribes.
var Watch = hub.Define("subscribe", watch)

func watch(ctx context.Context, c *hub.Call, req ValueRequest) (*ValueResult, error) {
	d, _, char, err := openValue(ctx, c, req)
	if err != nil {
		return nil, err
	}
	if d.HasLastValue(char) {
		c.LogNothingForOwner()
	}
	last, err := d.LastValue(ctx, char)
	if err != nil {
		return nil, err
	}
	return newValueResult(ctx, d, char, last), nil
}

// openValue finds the device and the characteristic of a request.
func openValue(
	ctx context.Context, c *hub.Call, req ValueRequest,
) (*guarded.Device, *ble.Table, *ble.Characteristic, error) {
	c.LogDetail(req.selector())
	selector, err := target.ParseCharacteristic(req.selector())
	if err != nil {
		return nil, nil, nil, err
	}
	d, err := findConnected(ctx, c, req.Device, func(_ ble.Advertisement, table *ble.Table) bool {
		return selector.MayBeIn(table)
	})
	if err != nil {
		return nil, nil, nil, err
	}
	table, err := d.Discover(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	char, err := d.FindIn(table, selector)
	return d, table, char, err
}

// findConnected finds a device for a caller that knows only of connected devices, so its errors do not speak of scans
// or radios. If selector is empty, it takes the one device that is connected and that serves the request.
func findConnected(
	ctx context.Context, c *hub.Call, selector string, serves func(ble.Advertisement, *ble.Table) bool,
) (*guarded.Device, error) {
	const hint = "Ask the owner to turn the device on and connect it in the console, then call list_bluetooth_devices."
	if strings.TrimSpace(selector) == "" {
		switch devices := c.ConnectedAmong(serves); len(devices) {
		case 0:
			return nil, ble.Errorf(ble.DeviceUnavailable, "there is no connected device").Retry().WithHint(hint)
		case 1:
			selector = "id:" + devices[0].ID
		default:
			several := locate.Several("devices are connected", devices)
			return nil, ble.Errorf(ble.ConfigError, "%s", several.Message).
				With("candidates", several.Details["candidates"]).
				WithHint("Name one of them.")
		}
	}
	d, err := c.Find(ctx, hub.Target{Device: selector, Timeout: hub.DefaultTimeout})
	if err == nil {
		return d, nil
	}
	details := ble.AsError(err).Details
	if isAboutScan := details["observed"] != nil || details["problem"] != nil; !isAboutScan {
		return nil, err
	}
	return nil, ble.Errorf(ble.DeviceUnavailable, "there is no connected device %s", ble.Quote(selector)).
		Retry().
		WithHint(hint)
}

// WriteValueRequest writes one value.
type WriteValueRequest struct {
	ValueRequest
	ValueHex string `json:"value_hex" jsonschema:"Up to 512 bytes, such as 01ff."`
	Reason   string `json:"reason,omitempty" jsonschema:"Why, for the owner. Default none."`
}

// WriteValueResult describes a write that succeeded. If Response is false, only the radio is known to have accepted it.
type WriteValueResult struct {
	results.Outcome
	ValuePlace
	Hex      string `json:"hex"`
	Response bool   `json:"response"`
}

// WriteValue sends raw bytes once, with response if the characteristic can give one.
var WriteValue = hub.Define("write", writeValue)

func writeValue(ctx context.Context, c *hub.Call, req WriteValueRequest) (*WriteValueResult, error) {
	value, err := Payload{HexValue: &req.ValueHex}.bytes()
	if err != nil {
		return nil, err
	}
	selector, err := target.ParseCharacteristic(req.selector())
	if err != nil {
		return nil, err
	}
	c.LogDetail(DescribeWrite(req.selector(), value))
	c.LogReason(req.Reason)
	// Raw bytes mean something to one device only, so which one is never worked out from the characteristic.
	d, err := findConnected(ctx, c, req.Device, func(ble.Advertisement, *ble.Table) bool { return true })
	if err != nil {
		return nil, err
	}
	writer, err := d.OpenToWrite(ctx, nil)
	if err != nil {
		return nil, err
	}
	char, err := d.Find(ctx, selector)
	if err != nil {
		return nil, err
	}
	withResponse := char.Takes(ble.WithResponse)
	prepared, err := writer.Prepare(ctx, char, value, ble.WriteKind(withResponse))
	if err != nil {
		return nil, err
	}
	result := &WriteValueResult{ValuePlace: placeOf(d, char), Hex: hex.EncodeToString(value), Response: withResponse}
	return result, prepared.Send(ctx)
}
