package bluez

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/nudge"
)

// explanationWait is how long a request with an unclear outcome waits for an event that explains it.
const explanationWait = 500 * time.Millisecond

func (c *conn) Read(ctx context.Context, char *ble.Characteristic) ([]byte, error) {
	if !char.Readable() {
		return nil, ble.Lacks(char, "be read")
	}
	var value []byte
	resume := c.holdValues(char.Ref)
	repliedAt, err := c.request(ctx, char.Ref, characteristicInterface+".ReadValue", []any{properties{}}, &value)
	resume(value, repliedAt)
	return value, err
}

func (c *conn) ReadDescriptor(ctx context.Context, d *ble.Descriptor) ([]byte, error) {
	var value []byte
	_, err := c.request(ctx, d.Ref, descriptorInterface+".ReadValue", []any{properties{}}, &value)
	return value, err
}

// Write always names the type of write, because otherwise bluetoothd would pick one.
func (c *conn) Write(ctx context.Context, char *ble.Characteristic, value []byte, kind ble.WriteKind) error {
	if err := c.checkWrite(ctx, char, len(value), kind); err != nil {
		return err
	}
	writeType := "request"
	if kind == ble.WithoutResponse {
		writeType = "command"
	}
	options := properties{"type": dbus.MakeVariant(writeType)}
	_, err := c.request(ctx, char.Ref, characteristicInterface+".WriteValue", []any{value, options})
	return err
}

// checkWrite says why a write must not be sent, or returns nil. It asks bluetoothd for the MTU only if the value is too
// long for the one that is known.
func (c *conn) checkWrite(ctx context.Context, char *ble.Characteristic, length int, kind ble.WriteKind) error {
	mtu := c.knownMTU()
	if kind == ble.WithoutResponse && length > ble.WriteLimit(kind, mtu) {
		mtu = c.MTU(ctx)
		if mtu == 0 {
			c.awaitEnd(ctx) // the MTU may be missing only because the link is going down
		}
	}
	return cmp.Or(c.Err(), ctx.Err(), ble.CheckWrite(char, length, kind, mtu))
}

func (c *conn) WriteDescriptor(ctx context.Context, d *ble.Descriptor, value []byte) error {
	if err := ble.CheckDescriptorWrite(d, len(value)); err != nil {
		return err
	}
	_, err := c.request(ctx, d.Ref, descriptorInterface+".WriteValue", []any{value, properties{}})
	return err
}

// request calls a method of an attribute while it holds the pairing guard. It returns the sequence number of a
// successful reply.
func (c *conn) request(
	ctx context.Context,
	ref ble.Ref,
	method string,
	args []any,
	results ...any,
) (dbus.Sequence, error) {
	release, err := c.daemon.guard.hold(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	path, err := c.locate(ref)
	if err != nil {
		return 0, err
	}
	nudge.Clear(c.refused)
	nudge.Clear(c.refusedOther)

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	reply := make(chan *dbus.Call, 1)
	c.daemon.bus.Object(c.daemon.ownerName(), path).GoWithContext(ctx, method, 0, reply, args...)
	call, refused := c.await(reply)
	if call != nil && call.Err == nil {
		return call.ResponseSequence, translate(call.Store(results...))
	}
	if refused || len(c.refused) > 0 {
		// The kernel leaves the ATT channel suspended after a pairing that failed.
		c.end(ble.Disconnected("the device asked to pair"))
		return 0, pairingCutShort()
	}
	err = c.Err()
	if call != nil {
		err = c.explain(call.Err)
	}
	// A peripheral on this machine's second adapter uses our agent too, and its side of the pairing is refused first.
	// So the refusal that ended this link may name another device.
	if errors.Is(err, ble.ErrLinkEnded) && len(c.refusedOther) > 0 {
		return 0, pairingCutShort()
	}
	return 0, err
}

// pairingCutShort is the error of a request that made the device ask to pair. The device has not answered the request,
// so a write may still have arrived.
func pairingCutShort() error { return ble.NeedsPairing().CausedBy(ble.ErrLinkEnded) }

// await returns the reply, or nil if none will come. It also reports whether the guard refused to pair meanwhile.
func (c *conn) await(reply chan *dbus.Call) (call *dbus.Call, refused bool) {
	var giveUp <-chan time.Time
	for {
		select {
		case call := <-reply:
			return call, refused
		case <-c.refused:
			// The device may have asked to pair for some other reason, so it may still answer.
			refused = true
			giveUp = time.After(explanationWait)
		case <-giveUp:
			return nil, refused
		case <-c.Done():
			if len(reply) > 0 {
				return <-reply, refused
			}
			return nil, refused
		}
	}
}

// unsentTexts are the error texts of a request that bluetoothd could not send. They come from its src/gatt-client.c.
var unsentTexts = []string{"Failed to initiate write", "Failed to send read request", "No ATT transport"}

// explain finds the cause of a failed request. When a link goes down, bluetoothd first fails its requests with a vague
// error and only then reports the disconnect, so explain waits a moment for that report.
func (c *conn) explain(err error) error {
	const unlikelyError = 0x0e
	name, text := busError(err)
	code, _ := attCode(name, text)
	isVague := code == unlikelyError || slices.Contains(unsentTexts, text)
	noAnswer := name == bluezError+"NotConnected" || text == "Not connected" || text == "Operation failed"
	err = translate(err)
	if !noAnswer && !isVague && !errors.Is(err, errObjectGone) {
		return err
	}
	c.awaitEnd(context.Background())
	switch {
	case c.Err() != nil:
		return c.Err()
	case noAnswer:
		c.end(ble.Disconnected("the device stopped answering"))
		return c.Err()
	case errors.Is(err, errObjectGone):
		return ble.TableChanged()
	}
	return err
}

// awaitEnd gives bluetoothd a moment to report that the link has gone down. A stop may be waiting its turn meanwhile,
// so this is only for failures that a lost link can cause.
func (c *conn) awaitEnd(ctx context.Context) {
	select {
	case <-c.Done():
	case <-ctx.Done():
	case <-time.After(explanationWait):
	}
}
