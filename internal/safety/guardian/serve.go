// Package guardian stops outputs whose own process cannot. A system keeps a link up
// after its program dies, and many devices hold their level, so while an output runs a
// second, detached process holds the stop frames and watches the first.
package guardian

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	heartbeatEvery = 250 * time.Millisecond
	// hungAfter is the silence that means the parent is frozen.
	hungAfter = 1500 * time.Millisecond
	// deadlineGrace lets the parent's own stop go first.
	deadlineGrace = time.Second
	checkEvery    = 100 * time.Millisecond

	// A device that is out of reach is tried again for this long. Its record then stays for the next process.
	rescueFor = 2 * time.Minute
	// askPatience bounds the first request to a radio.
	askPatience = 20 * time.Second

	// answer is the guardian's line when it starts, and after each message.
	answer = "ready"
)

// message is one line from the parent. An empty one is a heartbeat.
type message struct {
	// Watch adds a record of the journal in Dir, or renews the one with its token.
	Watch *output.Record `json:"watch,omitempty"`
	Dir   string         `json:"dir,omitempty"`
	// Release is the token of a record whose stop was delivered.
	Release string `json:"release,omitempty"`
}

// RadioOpener opens the radio that a record names.
type RadioOpener func(ctx context.Context, setting string) (ble.Radio, error)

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
	fmt.Fprintln(acknowledge, answer)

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
			fmt.Fprintln(acknowledge, answer)
		case <-ticker.C:
			g.rescue(func(r *output.Record) bool {
				return time.Since(heard) > hungAfter || time.Since(r.Deadline) > deadlineGrace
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
	g.rescues.Go(func() { _, _ = g.radio(ctx, m.Watch.Radio) }) // the stop tries again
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
				ctx, cancel := context.WithTimeout(ctx, askPatience)
				defer cancel()
				_, _ = inspector.Adapter(ctx) // the stop tries again
			})
		}
	}
	return g.radios[setting], nil
}

// rescue begins to stop each record that is due, all at once, so that one stuck device delays no other.
func (g *guard) rescue(due func(*output.Record) bool) {
	for token, m := range g.watched {
		if due(m.Watch) {
			delete(g.watched, token)
			g.rescues.Go(func() { g.insist(m.Dir, *m.Watch) })
		}
	}
}

func (g *guard) finish() {
	g.rescue(func(*output.Record) bool { return true })
	g.rescues.Wait()
	for _, radio := range g.radios {
		_ = radio.Close() // the process is ending
	}
}

func (g *guard) insist(dir string, record output.Record) {
	ctx, cancel := context.WithTimeout(context.Background(), rescueFor)
	defer cancel()
	outputs := output.Open(output.Config{Dir: dir, Reach: func(ctx context.Context, r output.Record) (*link.Link, func(), error) {
		radio, err := g.radio(ctx, r.Radio)
		if err != nil {
			return nil, nil, err
		}
		return link.Open(ctx, radio, r.Device)
	}})
	outputs.For(record.Device).Rescue(ctx, record)
	outputs.Shutdown()
	outputs.Wait()
}
