package guardian

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/journal"
)

const (
	heartbeatEvery = 250 * time.Millisecond
	// hungAfter is the silence that means the parent is frozen.
	hungAfter = 1500 * time.Millisecond
	// deadlineGrace lets the parent's own stop go first.
	deadlineGrace = time.Second
	checkEvery    = 100 * time.Millisecond

	// A device that is out of reach is tried again for this long. Its entry then stays for the next start.
	rescueFor     = 2 * time.Minute
	rescueAttempt = 20 * time.Second
	rescuePause   = time.Second

	ready = "ready"
)

// message is one line from the parent. An empty one is a heartbeat.
type message struct {
	// Watch adds an entry, or renews the one with its token.
	Watch   *journal.Entry  `json:"watch,omitempty"`
	Journal journal.Journal `json:"journal,omitzero"`
	// Release is the token of an entry whose stop was delivered.
	Release string `json:"release,omitempty"`
}

// Serve is the guardian process. It stops what it watches when parent ends or falls
// silent, when a deadline passes, or when ctx ends, and returns once nothing is left to stop.
func Serve(ctx context.Context, parent io.ReadCloser, acknowledge io.Writer, open RadioOpener) {
	messages := make(chan message)
	leaving := make(chan struct{})
	// A read of a pipe cannot be cancelled, so nothing waits for this.
	go func() {
		defer close(messages)
		for lines := json.NewDecoder(parent); ; {
			var m message
			if lines.Decode(&m) != nil {
				return
			}
			select {
			case messages <- m:
			case <-leaving:
				return
			}
		}
	}()
	g := &guard{open: open, watched: map[string]message{}, radios: map[string]ble.Radio{}}
	defer g.finish()
	// The last stops can take minutes. A parent that lives must learn now that it needs another guardian.
	defer parent.Close()
	defer close(leaving)
	fmt.Fprintln(acknowledge, ready)

	ticker := time.NewTicker(checkEvery)
	defer ticker.Stop()
	for heard := time.Now(); ; {
		select {
		case m, alive := <-messages:
			if !alive {
				return
			}
			heard = time.Now()
			g.take(ctx, m)
		case <-ticker.C:
			g.rescue(func(e *journal.Entry) bool {
				return time.Since(heard) > hungAfter || time.Since(e.Deadline) > deadlineGrace
			})
		case <-ctx.Done():
			return
		}
	}
}

type guard struct {
	open    RadioOpener
	watched map[string]message
	rescues sync.WaitGroup

	mu     sync.Mutex
	radios map[string]ble.Radio
}

func (g *guard) take(ctx context.Context, m message) {
	delete(g.watched, m.Release)
	if m.Watch == nil {
		return
	}
	g.watched[m.Watch.Token] = m
	// Opened now, so that the stop has less to do.
	_, _ = g.radio(ctx, m.Watch.Radio) // the stop tries again
}

func (g *guard) radio(ctx context.Context, setting string) (ble.Radio, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.radios[setting] == nil {
		radio, err := g.open(ctx, setting)
		if err != nil {
			return nil, err
		}
		g.radios[setting] = radio
		// macOS grants Bluetooth through the app that started us, which may have quit by the time of a rescue.
		if inspector, ok := radio.(ble.Inspector); ok {
			g.rescues.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, rescueAttempt)
				defer cancel()
				_, _ = inspector.Adapter(ctx) // the stop tries again
			})
		}
	}
	return g.radios[setting], nil
}

// rescue begins to stop each entry that is due, all at once, so that one stuck device delays no other.
func (g *guard) rescue(due func(*journal.Entry) bool) {
	for token, m := range g.watched {
		if due(m.Watch) {
			delete(g.watched, token)
			g.rescues.Go(func() { g.insist(m.Journal, *m.Watch) })
		}
	}
}

func (g *guard) finish() {
	g.rescue(func(*journal.Entry) bool { return true })
	g.rescues.Wait()
	for _, radio := range g.radios {
		_ = radio.Close() // the process is ending
	}
}

func (g *guard) insist(j journal.Journal, e journal.Entry) {
	if current, found := j.Find(e.Device); found && current.Token != e.Token {
		return // another program has the device now, and stopped it first
	}
	// A parent that is only frozen must not carry on when it wakes.
	if j.Locked(e.Device) {
		_ = j.RequestStop(e) // the stop is worth sending either way
	}
	for until := time.Now().Add(rescueFor); g.attempt(j, e) != nil && time.Now().Before(until); {
		if time.Sleep(rescuePause); !j.Pending(e) {
			return
		}
	}
}

func (g *guard) attempt(j journal.Journal, e journal.Entry) (err error) {
	defer ble.Recover(&err) // one device must not take the others' stops with it
	ctx, cancel := context.WithTimeout(context.Background(), rescueAttempt)
	defer cancel()
	radio, err := g.radio(ctx, e.Radio)
	if err != nil {
		return err
	}
	return Rescue(ctx, radio, j, e)
}
