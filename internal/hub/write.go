package hub

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// Payload is what to write, and how.
type Payload struct {
	HexValue    *string `json:"hex_value,omitempty" jsonschema:"The bytes as hex, such as 01ff or 01 FF, up to 512 bytes. No default: give exactly one of hex_value, text_value and base64_value."`
	TextValue   *string `json:"text_value,omitempty" jsonschema:"The bytes as UTF-8 text, up to 512 bytes, sent with no line ending added. No default: give exactly one of the three."`
	Base64Value *string `json:"base64_value,omitempty" jsonschema:"The bytes as padded base64, such as Af8=, up to 512 bytes. No default: give exactly one of the three."`
	Response    bool    `json:"response,omitempty" jsonschema:"Have the device acknowledge the write. The default is true, so that a refusal shows; set false for a characteristic that has only write-without-response."`
	ReadBack    bool    `json:"read_back,omitempty" jsonschema:"Read the characteristic after writing. The default is false, since many cannot be read."`
	Confirmation
}

func (p Payload) bytes() (value []byte, err error) {
	given := 0
	for _, spelling := range []*string{p.HexValue, p.TextValue, p.Base64Value} {
		if spelling != nil && *spelling != "" { // some clients fill unused parameters with ""
			given++
		}
	}
	switch text := func(s *string) string { return *cmp.Or(s, new("")) }; {
	case given == 0 && p.TextValue != nil && p.HexValue == nil && p.Base64Value == nil:
		return []byte{}, nil
	case given != 1:
		return nil, ble.Errorf(ble.ConfigError, "give exactly one value to write: hex, text or base64").WithHint("Give the bytes as hex, such as 01ff.")
	case text(p.TextValue) != "":
		value = []byte(*p.TextValue)
	case text(p.HexValue) != "":
		value, err = ble.ParseHex(*p.HexValue)
	default:
		if value, err = base64.StdEncoding.Strict().DecodeString(strings.TrimSpace(*p.Base64Value)); err != nil {
			err = ble.Errorf(ble.ConfigError, "%s is not base64", ble.Quote(*p.Base64Value)).WithHint("Use the standard alphabet, with padding, such as Af8=.")
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(value) == 0:
		return nil, ble.Errorf(ble.ConfigError, "the value has no bytes").WithHint("Give the bytes as hex, such as 01ff.")
	case len(value) > ble.MaxValueLength:
		return nil, ble.TooLong(len(value))
	}
	return value, nil
}

// WriteRequest writes one value.
type WriteRequest struct {
	Target
	Characteristic string `json:"characteristic" jsonschema:"The characteristic: a UUID such as ffe1, an assigned name, SERVICE/CHARACTERISTIC, or a selector from ble_inspect such as ffe1#2."`
	Payload
}

// Sent is what a write sent, and what was read back.
type Sent struct {
	Written         ble.Bytes     `json:"written"`
	Response        bool          `json:"response"`
	ReadBack        *ble.Bytes    `json:"read_back"`
	ReadBackDecoded *decode.Value `json:"read_back_decoded,omitempty"`
}

// WriteResult is a write that the device, or without response the radio, has taken.
type WriteResult struct {
	Outcome
	Reached
	Characteristic string `json:"characteristic"`
	Sent
}

// Write sends raw bytes, once.
func (h *Hub) Write(ctx context.Context, caller Caller, req WriteRequest) (*WriteResult, error) {
	return perform(ctx, h, caller, "write", func(ctx context.Context, c *call) (*WriteResult, error) {
		w, err := c.prepareWrite(ctx, req.Target, req.Characteristic, req.Payload)
		if err != nil {
			return nil, err
		}
		sent, err := c.send(ctx, w)
		return &WriteResult{Reached: c.reached(), Characteristic: req.Characteristic, Sent: sent}, err
	})
}

// preparedWrite has passed every check that can be made before it is sent.
type preparedWrite struct {
	link.Write
	table    *ble.Table
	readBack bool
}

// describeWrite keeps the bytes out of the log: they may be a password.
func describeWrite(characteristic string, value []byte) string {
	return fmt.Sprintf("%s, %d B", characteristic, len(value))
}

func (c *call) newWrite(characteristic string, payload Payload) (*preparedWrite, error) {
	value, err := payload.bytes()
	c.detail = describeWrite(characteristic, value)
	return &preparedWrite{Write: link.Write{Value: value, Kind: ble.WriteKind(payload.Response)}, readBack: payload.ReadBack}, err
}

func (c *call) prepareWrite(ctx context.Context, target Target, characteristic string, payload Payload) (*preparedWrite, error) {
	ref, err := parseReference(characteristic)
	if err != nil {
		return nil, err
	}
	w, err := c.newWrite(characteristic, payload)
	if err != nil {
		return nil, err
	}
	if err := c.locate(ctx, target); err != nil {
		return nil, err
	}
	if err := c.authorizeChange(ctx, payload.Confirmation); err != nil {
		return nil, err
	}
	if err := c.checkLatch(ctx); err != nil {
		return nil, err
	}
	if err := c.connect(ctx); err != nil {
		return nil, err
	}
	if w.table, err = c.discover(ctx); err != nil {
		return nil, err
	}
	if w.To, err = c.find(w.table, ref); err != nil {
		return nil, err
	}
	if w.readBack && !w.To.Readable() {
		return nil, ble.Lacks(w.To, "be read back").WithHint("Write without reading back; nothing was sent.")
	}
	return w, c.guardWrite(ctx, w)
}

// guardWrite checks the locks, and has them and the grant checked again when the write's turn comes.
func (c *call) guardWrite(ctx context.Context, w *preparedWrite) error {
	// It may run after this call has given up, so it has its own copy.
	asker := *c
	w.Permit = func(ctx context.Context) error {
		if err := asker.authorize(ctx, Write); err != nil {
			return err
		}
		return asker.checkLocks(ctx, w.table, w.To)
	}
	return c.checkLocks(ctx, w.table, w.To)
}

func (c *call) send(ctx context.Context, w *preparedWrite) (Sent, error) {
	if err := c.auditIntent(ctx); err != nil {
		return Sent{}, err
	}
	record, err := c.recordOfRawWrite(ctx, w.table)
	if err != nil {
		return Sent{}, err
	}
	c.announce("Writing")
	err = c.do(ctx, "write", func(ctx context.Context) (err error) {
		write := w.Write
		if write.Permit, err = c.admit(ctx, output.Request{Record: record}, w.Permit); err != nil {
			return err
		}
		return c.link.Write(ctx, write)
	})
	if err != nil {
		return Sent{}, err
	}
	c.written = true
	sent := Sent{Written: ble.NewBytes(w.Value), Response: bool(w.Kind)}
	if !w.readBack {
		return sent, nil
	}
	value, err := c.read(ctx, w.To)
	if err != nil {
		return sent, afterWrite(err)
	}
	sent.ReadBack, sent.ReadBackDecoded = new(ble.NewBytes(value)), c.decoderFor(ctx, w.To)(value)
	return sent, nil
}

// afterWrite keeps a later failure from being taken for a write that never happened.
func afterWrite(err error) error {
	failure := ble.AsError(err).With("written", true).WithHint("The device has the value: do not write it again just because of this.")
	failure.Message, failure.Retryable = "the write was sent, and then "+failure.Message, false
	return failure
}
