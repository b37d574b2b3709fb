package sim

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// WriteFault makes some of the writes to a device go wrong. If several faults cover a write, the first applies.
type WriteFault struct {
	Keys       yamlfile.Keys
	Writes     []writeNumber `yaml:"writes" jsonschema:"Which writes to the device, counting from 1."`
	From       writeNumber   `yaml:"from" jsonschema:"This write, and every later one."`
	Error      attCode       `yaml:"error" jsonschema:"Fail the write with this ATT error code, such as 0x0e."`
	Hang       hangTime      `yaml:"hang" jsonschema:"How long the write hangs, such as 5s, or until_disconnect."`
	Disconnect bool          `yaml:"disconnect" jsonschema:"Lose the link at this write."`
	Received   arrival       `yaml:"received" jsonschema:"When the device receives it. By default after_hang if the write succeeds, and otherwise never."`
}

// Validate implements yamlfile.Validator.
func (f *WriteFault) Validate() error {
	switch {
	case (len(f.Writes) > 0) == (f.From > 0):
		return yamlfile.Invalid("a write fault needs one of writes and from").
			WithHint("Give `writes: [2, 3]` for those writes, or `from: 2` for every write from the second on.")
	case f.Keys.Has("error") && f.Error == 0:
		return f.Keys.Line("error").Errorf("0 is not an ATT error code").WithHint("Give 0x01 to 0xff, such as 0x0e.")
	case f.Error == 0 && f.Hang == 0 && f.Received != never && !f.Disconnect:
		return yamlfile.Invalid("the write fault has nothing go wrong").
			WithHint("Add `error: 0x0e`, `hang: 5s`, `disconnect: true` or `received: never`.")
	case f.Disconnect && (f.Error != 0 || f.Hang == untilDisconnect):
		return f.Keys.Line("disconnect").
			Errorf("a write that loses the link has no ATT error, and cannot hang for ever").
			WithHint("Remove disconnect, or the other fault.")
	case f.Hang == untilDisconnect && f.Error != 0:
		return f.Keys.Line("error").Errorf("a write that hangs until the link ends gets no ATT error").
			WithHint("Remove error, or give hang a time such as 5s.")
	case f.Received == afterHang && f.Hang <= 0:
		return f.Keys.Line("received").Errorf("after_hang needs a hang that ends").
			WithHint("Give hang a time such as 5s, or use at_once or never.")
	}
	return nil
}

func (f *WriteFault) covers(n writeNumber) bool {
	return slices.Contains(f.Writes, n) || f.From > 0 && n >= f.From
}

func (f *WriteFault) arrival() arrival {
	switch {
	case f.Received != "":
		return f.Received
	case f.Error == 0 && f.Hang > 0 && !f.Disconnect:
		return afterHang
	default:
		return never
	}
}

// writeNumber counts the writes to one device, over all its characteristics and connections.
type writeNumber int

func (n *writeNumber) UnmarshalText(text []byte) error {
	number, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || number < 1 {
		return yamlfile.Invalid("%s is not the number of a write", ble.Quote(string(text))).
			WithHint("The first write is 1. List several as [2, 3].")
	}
	*n = writeNumber(number)
	return nil
}

// hangTime is how long a write hangs. It is 0 for a write that does not.
type hangTime time.Duration

const (
	untilDisconnect     hangTime = -1
	untilDisconnectWord          = "until_disconnect"
)

func (h *hangTime) UnmarshalText(text []byte) error {
	length, isTime := yamlfile.Duration(string(text))
	_, notTheWord := yamlfile.OneOf("hang", string(text), "_", []string{untilDisconnectWord})
	switch {
	case isTime && length > 0:
		*h = hangTime(length)
	case notTheWord == nil:
		*h = untilDisconnect
	default:
		return yamlfile.Invalid("%s is not a time to hang for", ble.Quote(string(text))).
			WithHint("Give a number above zero and a unit, such as 5s, or %s.", untilDisconnectWord)
	}
	return nil
}

// arrival is when a device receives a faulty write.
type arrival string

const (
	atOnce    arrival = "at_once"
	afterHang arrival = "after_hang"
	never     arrival = "never"
)

var arrivals = []string{string(atOnce), string(afterHang), string(never)}

func (a *arrival) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("value of received", string(text), "_", arrivals)
	*a = arrival(word)
	return err
}

// countWriteLocked counts a write that has just begun, and returns its fault, or nil if it has none.
func (d *device) countWriteLocked() *WriteFault {
	d.writeCount++
	for i := range d.spec.WriteFaults {
		if fault := &d.spec.WriteFaults[i]; fault.covers(d.writeCount) {
			return fault
		}
	}
	return nil
}

// startFaultLocked starts a faulty write, and returns the channel on which its answer will come. The connection stays
// busy until then, even if the caller gives up. deliver hands the write to the device.
func (c *conn) startFaultLocked(fault *WriteFault, deliver func() error) <-chan error {
	var failure error
	if fault.arrival() == atOnce {
		failure = deliver()
	}
	answer := make(chan error, 1)
	finish := func() {
		c.hung = false
		if fault.arrival() == afterHang {
			failure = deliver()
		}
		if fault.Error != 0 {
			failure = ble.ATTError(byte(fault.Error))
		}
		if fault.Disconnect {
			c.endLocked("the link was lost")
		}
		answer <- failure
	}
	c.hung = true
	if fault.Hang != untilDisconnect && c.Err() == nil {
		c.laterLocked(time.Duration(fault.Hang), finish)
	}
	return answer
}

// awaitAnswer waits for the answer to a faulty write. If the link ends at the same moment, it reports that instead.
func (c *conn) awaitAnswer(ctx context.Context, answer <-chan error) error {
	select {
	case err := <-answer:
		return cmp.Or(c.Err(), err)
	case <-c.Done():
		return c.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}
