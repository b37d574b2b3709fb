package firmware

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/smp"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
)

const (
	// An operation gives up after this many lost links in a row with no progress, or this many in all.
	mostFruitlessLinks = 5
	mostLostLinks      = 100
	reconnectPause     = 100 * time.Millisecond

	// longestRequest bounds a request, however large the device's buffers are, and mostAtOnce how many go unanswered.
	longestRequest = 4096
	mostAtOnce     = 16
	// usualBuffer fits a device that does not report its buffers. Zephyr's default is 384 bytes.
	usualBuffer = 256
	// bufferReserve is kept free in a buffer. A serial transport, as behind the simulator's backend, needs it for its
	// own length and checksum.
	bufferReserve = 4
)

// errSilence is the cause when the device has not answered in time.
var errSilence = errors.New("silence")

// client carries SMP requests to one device, over as many links as it takes.
type client struct {
	call   *hub.Call
	device *guarded.Firmware
	// timeout is how long an answer may take, and patience how long the device may be out of reach.
	timeout, patience time.Duration

	sequence                  uint8
	isConnected, hasAnswered  bool
	lostLinks, fruitlessLinks int
	// buffers is nil until the device has been asked for them.
	buffers *buffers
}

// buffers is how much a device can take.
type buffers struct {
	size int
	// atOnce is how many requests may go unanswered. It is lowered whenever the device seems not to keep up.
	atOnce int
	// joinsWrites says that a request may come in several writes.
	joinsWrites bool
}

func (b *buffers) slowDown() {
	if b != nil {
		b.atOnce = max(b.atOnce/2, 1)
	}
}

func (c *client) connect(ctx context.Context) error {
	err := c.device.Connect(ctx)
	c.isConnected = err == nil
	return err
}

func (c *client) disconnect() {
	c.device.Disconnect()
	c.isConnected = false
}

// persist runs work with a link. If the link is lost or the device falls silent, it makes a new link and runs work
// again, from its start.
func (c *client) persist(ctx context.Context, work func() error) error {
	c.fruitlessLinks = 0
	for {
		if err := c.ensureLink(ctx); err != nil {
			return err
		}
		err := work()
		isSilence := errors.Is(err, errSilence)
		// One new link is worth trying even for a device that has never answered. It may hold half of an old request.
		isDeaf := isSilence && !c.hasAnswered && c.lostLinks > 0
		if err == nil || !isTemporary(ctx, err) || isDeaf {
			return err
		}
		c.lostLinks++
		c.fruitlessLinks++
		if c.fruitlessLinks == mostFruitlessLinks || c.lostLinks == mostLostLinks {
			return ble.Errorf(ble.DeviceUnavailable, "the link failed %d times, and at last: %s", c.lostLinks, err).
				Retry().
				WithHint("Move closer to the device, and run this again. It carries on from where it got.")
		}
		if isSilence {
			c.buffers.slowDown()
		}
		c.call.Announce("Reconnecting, since the link failed")
		c.disconnect()
	}
}

// isTemporary reports whether a new link may mend an error. A device that is restarting may be absent, refuse a
// connection, or change its table.
func isTemporary(ctx context.Context, err error) bool {
	reason := ble.AsError(err).Reason
	isOfLink := reason == ble.DeviceUnavailable || reason == ble.Timeout || errors.Is(err, ble.ErrTableChanged)
	return isOfLink && ctx.Err() == nil
}

// ensureLink connects, unless there is a link. It waits for a device only if that has been reached before.
func (c *client) ensureLink(ctx context.Context) error {
	if c.isConnected {
		return nil
	}
	if !c.hasAnswered && c.lostLinks == 0 {
		return c.connect(ctx)
	}
	giveUpAt := time.Now().Add(c.patience)
	for {
		err := c.connect(ctx)
		failsToConnect := err != nil && ble.AsError(err).Reason == ble.ProtocolError &&
			!errors.Is(err, smp.ErrNoService)
		if err == nil || !failsToConnect && !isTemporary(ctx, err) {
			return err
		}
		if time.Now().After(giveUpAt) {
			return ble.Errorf(ble.DeviceUnavailable, "the device did not come back within %v", c.patience).Retry().
				With("last_error", err.Error()).
				WithHint("Scan for it, since its address may have changed. If it is only slow, raise the restart timeout.")
		}
		c.disconnect()
		select {
		case <-time.After(reconnectPause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// measureBuffers learns how much the device can take, once.
func (c *client) measureBuffers(ctx context.Context) error {
	if c.buffers != nil {
		return nil
	}
	var reported smp.Buffers
	err := c.ask(ctx, smp.ReadBuffers, smp.Nothing{}, &reported)
	if errors.Is(err, smp.ErrRefused) || err == nil && reported.Size <= 0 {
		c.buffers = &buffers{size: usualBuffer, atOnce: 1}
		return nil
	}
	if err != nil {
		return err
	}

	// No command says whether a device joins writes. So it is asked the same again, in two pieces.
	header, request := c.encode(smp.ReadBuffers, smp.Nothing{})
	if err := c.device.Send(ctx, [][]byte{request[:smp.HeaderSize], request[smp.HeaderSize:]}); err != nil {
		return err
	}
	answer, err := c.await(ctx, c.timeout, header)
	if err != nil && !errors.Is(err, errSilence) {
		return err
	}
	c.buffers = &buffers{
		size:        min(reported.Size-bufferReserve, longestRequest),
		atOnce:      min(max(reported.Count-1, 1), mostAtOnce), // one buffer is needed for the answer
		joinsWrites: err == nil && answer.Decode(&smp.Nothing{}) == nil,
	}
	return nil
}

// requestLimit is the size of the longest request that can be sent on the current link.
func (c *client) requestLimit() int {
	switch b := c.buffers; {
	case b == nil:
		return c.device.WriteLimit()
	case b.joinsWrites:
		return b.size
	default:
		return min(b.size, c.device.WriteLimit())
	}
}

func (c *client) tooLong(size int) error {
	return ble.Errorf(ble.ProtocolError, "a request needs %d bytes, and the device takes %d on this link",
		size, max(c.requestLimit(), 0)).
		WithHint("Use a radio with a larger MTU, or build the device with CONFIG_MCUMGR_TRANSPORT_BT_REASSEMBLY, " +
			"CONFIG_MCUMGR_GRP_OS_MCUMGR_PARAMS and buffers of at least 256 bytes.")
}

func (c *client) encode(command smp.Command, body any) (smp.Header, []byte) {
	c.sequence++
	header := smp.Header{Command: command, Sequence: c.sequence}
	return header, smp.Encode(header, body)
}

// send writes a request, and does not wait for its answer.
func (c *client) send(ctx context.Context, command smp.Command, body any) (smp.Header, error) {
	header, request := c.encode(command, body)
	if len(request) > c.device.WriteLimit() {
		if err := c.measureBuffers(ctx); err != nil {
			return header, err
		}
	}
	if len(request) > c.requestLimit() {
		return header, c.tooLong(len(request))
	}
	return header, c.device.Send(ctx, slices.Collect(slices.Chunk(request, c.device.WriteLimit())))
}

// await returns the next answer to any of the requests, with that request's header. It passes over other packets.
func (c *client) await(ctx context.Context, within time.Duration, requests ...smp.Header) (smp.Packet, error) {
	waiting, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	for {
		data, err := c.device.Next(waiting)
		if err != nil && waiting.Err() != nil && ctx.Err() == nil {
			return smp.Packet{}, ble.Errorf(ble.Timeout, "the device did not answer an SMP request within %v", within).
				CausedBy(errSilence).Retry().
				WithHint("Pair with it if its firmware asks for that, or raise the timeout.")
		}
		if err != nil {
			return smp.Packet{}, err
		}
		packet, _ := smp.Parse(data) // the body of one that is not whole fails to decode
		isAnswer := packet.IsAnswer
		packet.IsAnswer = false
		if isAnswer && slices.Contains(requests, packet.Header) {
			c.hasAnswered = true
			return packet, nil
		}
	}
}

// ask sends a request, and decodes its answer.
func (c *client) ask(ctx context.Context, command smp.Command, body, answer any) error {
	header, err := c.send(ctx, command, body)
	if err != nil {
		return err
	}
	packet, err := c.await(ctx, c.timeout, header)
	if err != nil {
		return err
	}
	return packet.Decode(answer)
}
