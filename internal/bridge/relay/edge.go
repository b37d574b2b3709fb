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
	// A bridge is dead after this much silence, or the shorter time while it runs a program.
	silenceLimit        = 3 * PingEvery
	runningSilenceLimit = LeaseLength + RenewEvery
	// maxUnsent bounds the messages that wait for a bridge to read. One more drops it.
	maxUnsent    = 256
	writeTimeout = 5 * time.Second
	// closeTimeout is how long a bridge has to acknowledge the close.
	closeTimeout = 500 * time.Millisecond

	// What a bridge sends unasked is paid for from an allowance. A bridge that overdraws it is dropped.
	allowancePerSecond, allowanceBurst = 500, 5000
	bytesPerUnit                       = 4096
	// costOfStoring is for whatever may write to the database.
	costOfStoring = 50
)

// bridge is one socket. While it is idle it has one goroutine, which waits to read.
type bridge struct {
	radio  *Radio
	socket Socket
	owner  Owner
	tag    string
	// born is the zero of the server's clock in clockOffsets.
	born      time.Time
	allowance *rate.Limiter
	watchdog  *time.Timer

	// Guarded by the radio's mutex.
	features []string
	limits   Limits
	// held and conns are by the bridge's own id for a device.
	held    map[string]*announcement
	conns   map[string]*conn
	pending map[string]chan Message
	lastID  uint64
	// clockOffsets is the bridge's clock less ours, as its last few messages have shown it.
	clockOffsets []Instant
	unsent       [][]byte
	writing      bool
	// gone is why it was dropped.
	gone error
}

// Serve takes over a socket, and returns at once. The bridge is dropped when life ends, and ended is called when it has gone.
func (r *Radio) Serve(life context.Context, socket Socket, owner Owner, ended func()) {
	e := &bridge{radio: r, socket: socket, owner: owner, tag: owner.Tag(), born: time.Now(), allowance: rate.NewLimiter(allowancePerSecond, allowanceBurst)}
	r.mu.Lock()
	if r.closed {
		r.mu.Unlock()
		_ = socket.CloseNow()
		ended()
		return
	}
	siblings := slices.DeleteFunc(slices.Clone(r.bridges), func(other *bridge) bool { return other.owner.Key != owner.Key })
	r.bridges = append(r.bridges, e)
	e.watchdog = time.AfterFunc(silenceLimit, func() { e.drop(goingAway, "it fell silent") })
	r.goroutines.Go(func() {
		defer ended()
		defer context.AfterFunc(life, func() { e.drop(violation, "its credential is no longer valid") })()
		e.read()
	})
	r.mu.Unlock()
	r.host.Attached()
	if len(siblings) >= maxBridgesPerOwner {
		siblings[0].drop(violation, "its owner has opened too many")
	}
}

func (e *bridge) has(feature string) bool { return slices.Contains(e.features, feature) }

func (e *bridge) read() {
	for {
		_, text, err := e.socket.Read(context.Background())
		if err != nil {
			e.drop(goingAway, "its socket closed")
			return
		}
		// A goroutine of its own takes the stack that decoding needs, so that an idle bridge's stays small.
		handled := make(chan error)
		go func() { handled <- e.handle(text) }()
		if err := <-handled; err != nil {
			slog.Info("dropped a bridge", "bridge", e.owner.Name, "problem", ble.Quote(err.Error()))
			e.drop(violation, err.Error())
		}
	}
}

// drop ends everything that depends on the bridge at once, whatever its socket does.
func (e *bridge) drop(code websocket.StatusCode, why string) {
	r := e.radio
	r.mu.Lock()
	if e.gone != nil {
		r.mu.Unlock()
		return
	}
	e.gone = ble.Disconnected("the bridge has gone: " + why)
	e.watchdog.Stop()
	r.bridges = slices.DeleteFunc(r.bridges, func(other *bridge) bool { return other == e })
	for _, a := range e.held {
		r.withdrawLocked(a)
	}
	for _, answer := range e.pending {
		close(answer)
	}
	e.pending = nil
	e.endScansLocked(nil)
	conns := slices.Collect(maps.Values(e.conns))
	if e.has(Events) {
		r.watchers--
	}
	r.goroutines.Go(func() { e.close(code, why) })
	r.mu.Unlock()
	for _, c := range conns {
		c.end(e.gone)
	}
}

func (e *bridge) close(code websocket.StatusCode, why string) {
	const longestReason = 120
	defer time.AfterFunc(closeTimeout, func() { _ = e.socket.CloseNow() }).Stop()
	_ = e.socket.Close(code, strings.ToValidUTF8(why[:min(len(why), longestReason)], "")) // it is closed either way
}

// sendLocked never blocks. Messages leave in order.
func (e *bridge) sendLocked(m Message) {
	if e.gone != nil || len(e.unsent) > maxUnsent {
		return
	}
	encoded, _ := json.Marshal(m) // it is plain data
	if e.unsent = append(e.unsent, encoded); len(e.unsent) > maxUnsent {
		e.radio.goroutines.Go(func() { e.drop(violation, "it does not read what it is sent") })
	} else if !e.writing {
		e.writing = true
		e.radio.goroutines.Go(e.write)
	}
}

func (e *bridge) write() {
	for {
		e.radio.mu.Lock()
		batch := e.unsent
		e.unsent, e.writing = nil, len(batch) > 0
		e.radio.mu.Unlock()
		if len(batch) == 0 {
			return
		}
		stuck := time.AfterFunc(writeTimeout, func() { e.drop(violation, "it does not read what it is sent") })
		for _, encoded := range batch {
			if e.socket.Write(context.Background(), websocket.MessageText, encoded) != nil {
				e.drop(goingAway, "its socket closed")
			}
		}
		stuck.Stop()
	}
}

// noteClockLocked learns the bridge's clock. A message that was slow makes it look behind, so the largest
// offset is the truest. Old ones are let go, since a clock can stand still while its machine sleeps.
func (e *bridge) noteClockLocked(at Instant) {
	const kept = 4
	if at != 0 {
		e.clockOffsets = append(e.clockOffsets[max(len(e.clockOffsets)+1-kept, 0):], at-InstantOf(time.Now(), e.born))
	}
}

// onItsClockLocked is 0 for a bridge that has not shown its clock.
func (e *bridge) onItsClockLocked(t time.Time) Instant {
	if len(e.clockOffsets) == 0 {
		return 0
	}
	return InstantOf(t, e.born) + slices.Max(e.clockOffsets)
}

// onOurClockLocked is never in the future, nor older than a message can be.
func (e *bridge) onOurClockLocked(ts Instant) time.Time {
	now := time.Now()
	if len(e.clockOffsets) == 0 || ts == 0 {
		return now
	}
	age := min(max(e.onItsClockLocked(now)-ts, 0), Instant(silenceLimit.Milliseconds()))
	return now.Add(-time.Duration(age * Instant(time.Millisecond)))
}

func (e *bridge) programsLocked() (ids []string) {
	for _, c := range e.conns {
		if c.running != nil {
			ids = append(ids, c.running.id)
		}
	}
	return ids
}

func (e *bridge) resetWatchdogLocked() {
	switch {
	case e.gone != nil:
	case len(e.programsLocked()) > 0:
		e.watchdog.Reset(runningSilenceLimit)
	default:
		e.watchdog.Reset(silenceLimit)
	}
}
