package hub

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// stream is the subscriptions that one call began, and the buffer that they feed. It
// can outlive that call and the connection, for later calls to read by cursor.
type stream struct {
	buffer
	id         string
	credential string
	forOwner   bool
	operation  string
	session    *session
	table      *ble.Table
	// A recording's values come from player, not from the buffer, and played is how far its time has come.
	recording ble.Recording
	player    ble.Player
	played    atomic.Int64
	// live counts the sources that are not lost, and one more while they are being added.
	live atomic.Int32

	// Guarded by the hub's mutex.
	sources []*source
	readers int
	expiry  *time.Timer
}

// source is one characteristic of a stream.
type source struct {
	stream       *stream
	char         *ble.Characteristic
	uuid         string
	selector     string
	decode       decoder
	subscription *link.Subscription
	lost         atomic.Bool
	dropped      atomic.Int64
}

func (s *source) Notify(at time.Time, value []byte) {
	if s.stream.player == nil {
		s.stream.add(entry{at, s, value, int(s.dropped.Swap(0))})
	}
}

func (s *source) Dropped(count int) { s.dropped.Add(int64(count)) }

func (s *source) Lost(err error) {
	if !s.lost.Swap(true) {
		s.stream.loseOne(err)
	}
}

func (s *stream) loseOne(cause error) {
	if s.live.Add(-1) == 0 {
		s.end(cause)
	}
}

func (s *stream) cursorAt(position uint64) string { return fmt.Sprintf("%s.%d", s.id, position) }

var (
	errReplaced  = errors.New("a newer subscription took its place")
	errFinished  = errors.New("listening is over")
	errNoSources = errors.New("no subscription is left")
)

// openStream subscribes to each of chars, and returns the failure of each, if any. The
// call becomes the stream's reader, and must finish with leaveStream.
func (c *call) openStream(ctx context.Context, table *ble.Table, chars []*ble.Characteristic) (*stream, []*ble.Error) {
	h := c.hub
	s := &stream{
		id: randomID(8), credential: c.caller.Credential, forOwner: c.caller.Owner, operation: c.operation,
		session: c.session, table: table, readers: 1, recording: c.recording, player: c.link.Player(),
	}
	for _, old := range h.register(s, chars) {
		h.unsubscribe(ctx, old, errReplaced)
	}

	s.live.Store(1)
	failures := make([]*ble.Error, len(chars))
	for i, char := range chars {
		src := &source{stream: s, char: char, uuid: char.UUID.String(), selector: instanceSelector(table, char), decode: c.decoderFor(ctx, char)}
		s.live.Add(1)
		var err error
		src.subscription, err = step(ctx, c, "subscribe", func(ctx context.Context) (*link.Subscription, error) {
			if err := c.checkNotRunningElsewhere(); err != nil {
				return nil, err
			}
			return c.link.Listen(ctx, char, src)
		})
		if err != nil {
			failures[i] = ble.AsError(err).With("characteristic", src.uuid)
			src.Lost(err)
			continue
		}
		h.mu.Lock()
		s.sources = append(s.sources, src)
		h.mu.Unlock()
	}
	if err := c.link.Err(); err != nil {
		s.loseOne(err)
	} else {
		s.loseOne(errNoSources)
	}
	return s, failures
}

// register adds s, and returns the streams that must unsubscribe: those that it
// supersedes, and one to make room. Superseding gives a device that sends only when
// subscribed to a fresh subscription. An exchange supersedes only another exchange.
func (h *Hub) register(s *stream, chars []*ble.Characteristic) (displaced []*stream) {
	h.mu.Lock()
	defer h.mu.Unlock()
	s.expiry = time.AfterFunc(streamLifetime, func() { h.expire(s) })
	waiting := slices.DeleteFunc(slices.Clone(h.streams), func(old *stream) bool { return old.readers > 0 })
	for _, old := range waiting {
		covered := !slices.ContainsFunc(old.sources, func(src *source) bool {
			return !slices.ContainsFunc(chars, func(c *ble.Characteristic) bool { return c.Ref == src.char.Ref })
		})
		if covered && old.credential == s.credential && (s.operation != "exchange" || old.operation == "exchange") {
			displaced = append(displaced, old)
		}
	}
	for len(waiting) >= maxStreams {
		oldest := max(0, slices.IndexFunc(waiting, func(old *stream) bool {
			_, ended := old.state()
			return ended != nil
		}))
		displaced = append(displaced, waiting[oldest])
		h.forgetStreamLocked(waiting[oldest])
		waiting = slices.Delete(waiting, oldest, oldest+1)
	}
	h.streams = append(h.streams, s)
	return displaced
}

func (h *Hub) forgetStreamLocked(s *stream) {
	s.expiry.Stop()
	h.streams = slices.DeleteFunc(h.streams, func(other *stream) bool { return other == s })
}

func (h *Hub) expire(s *stream) {
	if !h.enter() {
		return
	}
	defer h.busy.Done()
	h.mu.Lock()
	unread := s.readers == 0
	if unread {
		h.forgetStreamLocked(s)
	}
	h.mu.Unlock()
	if unread {
		h.unsubscribe(h.life, s, errFinished)
	}
}

// unsubscribe ends s, and returns what failed.
func (h *Hub) unsubscribe(ctx context.Context, s *stream, cause error) []*ble.Error {
	ctx, cancel := context.WithTimeout(ctx, releaseTimeout)
	defer cancel()
	s.end(cause)
	h.mu.Lock()
	sources := s.sources
	h.mu.Unlock()
	failures := []*ble.Error{}
	for _, src := range sources {
		if err := src.subscription.Close(ctx); err != nil {
			failures = append(failures, ble.AsError(err).With("operation", "unsubscribe").With("characteristic", src.uuid))
		}
	}
	return failures
}

// Cleanup says how the subscriptions of a call were ended. Those that were left on,
// for a cursor, count as started but not stopped.
type Cleanup struct {
	OK           bool         `json:"ok"`
	StartedCount int          `json:"started_count"`
	StoppedCount int          `json:"stopped_count"`
	FailureCount int          `json:"failure_count"`
	Errors       []*ble.Error `json:"errors"`
}

// leaveStream ends the call's reading. Unless keep, the stream ends too.
func (c *call) leaveStream(ctx context.Context, s *stream, keep bool) Cleanup {
	h := c.hub
	h.mu.Lock()
	s.readers--
	cleanup := Cleanup{OK: true, StartedCount: len(s.sources), Errors: []*ble.Error{}}
	if keep && h.life.Err() == nil {
		s.expiry.Reset(streamLifetime)
	} else {
		h.forgetStreamLocked(s)
	}
	h.mu.Unlock()
	if !keep {
		cleanup.Errors = h.unsubscribe(ctx, s, errFinished)
		cleanup.FailureCount = len(cleanup.Errors)
		cleanup.OK, cleanup.StoppedCount = cleanup.FailureCount == 0, cleanup.StartedCount-cleanup.FailureCount
	}
	return cleanup
}

func (h *Hub) discardAgentStreams(of *session, cause error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.streams {
		if s.session == of && !s.forOwner {
			s.discard(cause)
		}
	}
}

// resumeStream makes the call a reader of the stream that cursor points into. It
// needs no connection. The call must finish with leaveStream.
func (c *call) resumeStream(ctx context.Context, target Target, cursor string) (_ *stream, position uint64, err error) {
	if c.timeout, err = c.positiveSeconds("timeout", target.Timeout); err != nil {
		return nil, 0, err
	}
	if err := c.hub.followRenames(ctx); err != nil {
		return nil, 0, err
	}
	s, position := c.hub.streamAt(c.caller.Credential, cursor)
	if s == nil {
		return nil, 0, ble.Errorf(ble.ConfigError, "the cursor %s is unknown or has expired", ble.Quote(cursor)).
			WithHint("Subscribe again without a cursor; one lasts %.0f minutes from its last use.", streamLifetime.Minutes())
	}
	device := c.hub.deviceOf(s.session)
	if wanted := parseSelector(target.Device); !wanted.matchesID(device.ID) && !wanted.matchesNameOf(device) && wanted.value != RecordedDevice {
		return nil, 0, ble.Errorf(ble.ConfigError, "the cursor belongs to %s, not to %s", device.ID, ble.Quote(target.Device)).
			WithHint("Give the device of the call that returned the cursor.")
	}
	c.device, c.recording = device, s.recording
	if err := c.authorize(ctx, Read); err != nil {
		return nil, 0, err
	}
	c.holdSession()
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	s.readers++
	c.link = c.session.link
	c.device.Connected = false // the link, if there is one, says otherwise
	return s, position, nil
}

func (h *Hub) streamAt(credential, cursor string) (*stream, uint64) {
	id, number, _ := strings.Cut(strings.TrimSpace(cursor), ".")
	position, err := strconv.ParseUint(number, 10, 64)
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.streams {
		if next, _ := s.state(); err == nil && s.id == id && s.credential == credential && (position <= next || s.player != nil) {
			return s, position
		}
	}
	return nil, 0
}
