package relay

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// A bridge is dropped after silenceLimit without a message, or after runningSilenceLimit while it runs a program.
	silenceLimit        = 3 * PingEvery
	runningSilenceLimit = LeaseLength + RenewEvery
	// maxUnsent bounds the messages that wait for a bridge to read them. One more drops the bridge.
	maxUnsent    = 256
	writeTimeout = 5 * time.Second
	// closeTimeout is how long a bridge has to acknowledge the close.
	closeTimeout = 500 * time.Millisecond

	// Each message that is not an answer has a Cost, which is taken from the bridge's allowance. A bridge that
	// exceeds its allowance is dropped.
	allowancePerSecond, allowanceBurst = 500, 5000
	bytesPerUnit                       = 4096
	// costOfStoring is the extra cost of a message that may write to the database.
	costOfStoring = 50
)

// bridge is the server's side of one socket. While it is idle it has only one goroutine, which waits to read.
type bridge struct {
	radio  *Radio
	socket Socket
	owner  Owner
	tag    string
	// clockZero is the zero of the server's clock in clockOffsets.
	clockZero time.Time
	allowance *rate.Limiter
	watchdog  *time.Timer

	// The radio's mutex guards the rest.
	features []string
	limits   Limits
	// held and conns are keyed by the bridge's own id for a device, and pending by a command's id.
	held    map[string]*announcement
	conns   map[string]*conn
	pending map[string]chan Message
	lastID  uint64
	// clockOffsets has the bridge's clock minus the server's, as each of its last few messages showed it.
	clockOffsets []Instant
	unsent       [][]byte
	writing      bool
	// gone is why the bridge was dropped, or nil while it is attached.
	gone error
}

// Serve takes over a bridge's socket, and returns at once. The bridge is dropped when lifetime ends. ended is called
// when the bridge has gone, for whatever reason.
func (r *Radio) Serve(lifetime context.Context, socket Socket, owner Owner, ended func()) {
	b := &bridge{
		radio:     r,
		socket:    socket,
		owner:     owner,
		tag:       owner.Tag(),
		clockZero: time.Now(),
		allowance: rate.NewLimiter(allowancePerSecond, allowanceBurst),
	}
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		_ = socket.CloseNow()
		ended()
		return
	}
	siblings := slices.DeleteFunc(slices.Clone(r.bridges), func(other *bridge) bool {
		return other.owner.Key != owner.Key
	})
	r.bridges = append(r.bridges, b)
	b.watchdog = time.AfterFunc(silenceLimit, func() { b.drop(goingAway, "it fell silent") })
	r.goroutines.Go(func() {
		defer ended()
		unregister := context.AfterFunc(lifetime, func() { b.drop(violation, "its credential is no longer valid") })
		defer unregister()
		b.read()
	})
	r.mu.Unlock()
	r.host.Attached()
	if len(siblings) >= maxBridgesPerOwner {
		siblings[0].drop(violation, "its owner has opened too many")
	}
}

func (b *bridge) has(feature string) bool { return slices.Contains(b.features, feature) }

func (b *bridge) read() {
	for {
		_, text, err := b.socket.Read(context.Background())
		if err != nil {
			b.drop(goingAway, "its socket closed")
			return
		}
		// Decoding needs a large stack. It runs on a goroutine of its own, so that an idle bridge's stack stays small.
		handled := make(chan error)
		go func() { handled <- b.handle(text) }()
		if err := <-handled; err != nil {
			slog.Info("dropped a bridge", "bridge", b.owner.Name, "problem", ble.Quote(err.Error()))
			b.drop(violation, err.Error())
		}
	}
}

// drop ends everything that depends on the bridge at once. It does not wait for the socket to close.
func (b *bridge) drop(code websocket.StatusCode, why string) {
	r := b.radio
	r.mu.Lock()
	if b.gone != nil {
		r.mu.Unlock()
		return
	}
	b.gone = ble.Disconnected("the bridge has gone: " + why).CausedBy(ble.ErrBridgeGone)
	b.watchdog.Stop()
	r.bridges = slices.DeleteFunc(r.bridges, func(other *bridge) bool { return other == b })
	for _, a := range b.held {
		r.withdrawLocked(a)
	}
	for _, answer := range b.pending {
		close(answer)
	}
	b.pending = nil
	b.endScansLocked(nil)
	conns := slices.Collect(maps.Values(b.conns))
	if b.has(Events) {
		r.watchers--
	}
	r.goroutines.Go(func() { b.close(code, why) })
	r.mu.Unlock()
	for _, c := range conns {
		c.end(b.gone)
	}
}

func (b *bridge) close(code websocket.StatusCode, why string) {
	const longestReason = 120
	giveUp := time.AfterFunc(closeTimeout, func() { _ = b.socket.CloseNow() })
	defer giveUp.Stop()
	_ = b.socket.Close(code, strings.ToValidUTF8(why[:min(len(why), longestReason)], "")) // it is closed either way
}

// sendLocked queues a message, and never blocks. Messages are sent in order.
func (b *bridge) sendLocked(m Message) {
	if b.gone != nil || len(b.unsent) > maxUnsent {
		return
	}
	encoded, _ := json.Marshal(m) // it is plain data
	b.unsent = append(b.unsent, encoded)
	if len(b.unsent) > maxUnsent {
		b.radio.goroutines.Go(func() { b.drop(violation, "it does not read what it is sent") })
	} else if !b.writing {
		b.writing = true
		b.radio.goroutines.Go(b.write)
	}
}

func (b *bridge) write() {
	for {
		b.radio.mu.Lock()
		batch := b.unsent
		b.unsent = nil
		b.writing = len(batch) > 0
		b.radio.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		stuck := time.AfterFunc(writeTimeout, func() { b.drop(violation, "it does not read what it is sent") })
		for _, encoded := range batch {
			if err := b.socket.Write(context.Background(), websocket.MessageText, encoded); err != nil {
				b.drop(goingAway, "its socket closed")
			}
		}
		stuck.Stop()
	}
}

// noteClockLocked records how far the bridge's clock is ahead of the server's. A slow message makes the bridge's
// clock look behind, so the largest offset is the most accurate. Old offsets are discarded, because a clock can stand
// still while its machine sleeps.
func (b *bridge) noteClockLocked(at Instant) {
	const kept = 4
	if at != 0 {
		surplus := max(len(b.clockOffsets)+1-kept, 0)
		b.clockOffsets = append(b.clockOffsets[surplus:], at-InstantOf(time.Now(), b.clockZero))
	}
}

// toBridgeClockLocked converts a time to the bridge's clock. It returns 0 if the bridge has never sent its time.
func (b *bridge) toBridgeClockLocked(t time.Time) Instant {
	if len(b.clockOffsets) == 0 {
		return 0
	}
	return InstantOf(t, b.clockZero) + slices.Max(b.clockOffsets)
}

// toServerClockLocked converts a bridge's timestamp. The result is never in the future, nor older than a message can
// be.
func (b *bridge) toServerClockLocked(ts Instant) time.Time {
	now := time.Now()
	if len(b.clockOffsets) == 0 || ts == 0 {
		return now
	}
	age := min(max(b.toBridgeClockLocked(now)-ts, 0), Instant(silenceLimit.Milliseconds()))
	return now.Add(-time.Duration(age * Instant(time.Millisecond)))
}

func (b *bridge) programsLocked() (ids []string) {
	for _, c := range b.conns {
		if c.running != nil {
			ids = append(ids, c.running.id)
		}
	}
	return ids
}

func (b *bridge) resetWatchdogLocked() {
	switch {
	case b.gone != nil:
	case len(b.programsLocked()) > 0:
		b.watchdog.Reset(runningSilenceLimit)
	default:
		b.watchdog.Reset(silenceLimit)
	}
}
