package diagnose

import (
	"context"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// WriteRequest writes one value.
type WriteRequest struct {
	hub.Target
	Characteristic string `json:"characteristic" jsonschema:"A UUID (2a19), a name (battery_level), or a selector from ble_inspect."`
	Descriptor     string `json:"descriptor,omitempty" jsonschema:"A descriptor to write instead, such as 2901. Default none."`
	Payload
}

// DescribePlace names a characteristic, or one of its descriptors if descriptor is not empty.
func DescribePlace(characteristic, descriptor string) string {
	if descriptor == "" {
		return characteristic
	}
	return characteristic + " descriptor " + descriptor
}

// WriteResult describes a write that succeeded. If Response is false, only the radio is known to have accepted it.
type WriteResult struct {
	results.Outcome
	results.Reached
	Characteristic string `json:"characteristic"`
	Descriptor     string `json:"descriptor,omitempty"`
	results.Sent
}

// Write sends raw bytes, once.
var Write = hub.Define("write", write)

func write(ctx context.Context, c *hub.Call, req WriteRequest) (*WriteResult, error) {
	w, err := PrepareWrite(ctx, c, req)
	if err != nil {
		return nil, err
	}
	sent, err := w.Send(ctx)
	return &WriteResult{
		Reached: w.Device.Reached(), Characteristic: req.Characteristic, Descriptor: req.Descriptor, Sent: sent,
	}, err
}

// PreparedWrite is a request that has passed every check that can be made before it is sent.
type PreparedWrite struct {
	Device *guarded.Device
	// Table is the GATT table in which the characteristic was found.
	Table *ble.Table

	write *guarded.Write
	to    *ble.Characteristic
	// descriptor is nil for a write to the characteristic itself.
	descriptor *ble.Descriptor
	value      []byte
	payload    Payload
}

// PrepareWrite does everything that Write does, except send the bytes.
func PrepareWrite(ctx context.Context, c *hub.Call, req WriteRequest) (_ *PreparedWrite, err error) {
	selector, err := target.ParseCharacteristic(req.Characteristic)
	if err != nil {
		return nil, err
	}
	w := &PreparedWrite{payload: req.Payload}
	if w.value, err = req.bytes(); err != nil {
		return nil, err
	}
	if req.Descriptor != "" && !req.Response {
		return nil, ble.Errorf(ble.ConfigError, "a descriptor is always written with response").
			WithHint("Set response to true (leave out --no-response).")
	}
	c.LogDetail(DescribeWrite(DescribePlace(req.Characteristic, req.Descriptor), w.value))
	if w.Device, err = c.Find(ctx, req.Target); err != nil {
		return nil, err
	}
	writer, err := w.Device.OpenToWrite(ctx, &req.Confirmation)
	if err != nil {
		return nil, err
	}
	if w.Table, err = w.Device.Discover(ctx); err != nil {
		return nil, err
	}
	if w.to, err = w.Device.FindIn(w.Table, selector); err != nil {
		return nil, err
	}
	if req.Descriptor != "" {
		if w.descriptor, err = target.Descriptor(w.to, req.Descriptor); err != nil {
			return nil, err
		}
		w.write, err = writer.PrepareDescriptor(ctx, w.descriptor, w.value)
		return w, err
	}
	if req.ReadBack && !w.to.Readable() {
		return nil, ble.Lacks(w.to, "be read back").WithHint("Write without reading back; nothing was sent.")
	}
	w.write, err = writer.Prepare(ctx, w.to, w.value, ble.WriteKind(req.Response))
	return w, err
}

// OnSending has a function called at the moment when the write goes out: after the audit log, the last checks and any
// wait for the link. It runs on another goroutine, and must not block.
func (w *PreparedWrite) OnSending(note func()) { w.write.OnSending = note }

// Send sends the write, and reads the value back if the request asked for that.
func (w *PreparedWrite) Send(ctx context.Context) (results.Sent, error) {
	sent := results.Sent{Written: ble.NewBytes(w.value), Response: w.payload.Response}
	if err := w.write.Send(ctx); err != nil || !w.payload.ReadBack {
		return sent, err
	}
	value, decoded, err := w.readBack(ctx)
	if err != nil {
		return sent, AfterWrite(err)
	}
	sent.ReadBack = new(ble.NewBytes(value))
	sent.ReadBackDecoded = decoded
	return sent, nil
}

func (w *PreparedWrite) readBack(ctx context.Context) ([]byte, *decode.Value, error) {
	if w.descriptor != nil {
		value, err := w.Device.ReadDescriptor(ctx, w.descriptor)
		return value, decode.Descriptor(w.descriptor.UUID, value), err
	}
	value, err := w.Device.Read(ctx, w.to)
	if err != nil {
		return nil, nil, err
	}
	return value, w.Device.DecoderFor(ctx, w.to)(value), nil
}

// DescribeWrite is a write's detail in the audit log. It leaves the bytes out, since they may be a password.
func DescribeWrite(characteristic string, value []byte) string {
	return fmt.Sprintf("%s, %d B", characteristic, len(value))
}

// AfterWrite rewords a failure that came after a write, so that nobody takes it for a write that never happened.
func AfterWrite(err error) error {
	failure := ble.AsError(err).
		With("written", true).
		WithHint("The device has the value: do not write it again just because of this.")
	failure.Message = "the write was sent, and then " + failure.Message
	failure.Retryable = false
	return failure
}
