// Package guardian stops outputs whose own process has died or frozen. The operating system keeps a link up after
// its program dies, and many devices hold their level. So while an output runs, a second, detached process holds the
// stop frames and watches the first, which is called its parent.
package guardian

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

const (
	heartbeatEvery = 250 * time.Millisecond
	// hungAfter is how long the parent may be silent before it is taken to be frozen.
	hungAfter = 1500 * time.Millisecond
	// deadlineGrace is how long after a record's deadline the guardian waits, so that the parent can stop it first.
	deadlineGrace = time.Second
	checkEvery    = 100 * time.Millisecond

	// rescueFor is how long a device that is out of reach is retried. Its record then stays for the next process.
	rescueFor = 2 * time.Minute
	// adapterTimeout bounds the first request to a radio.
	adapterTimeout = 20 * time.Second

	// answer is the line that the guardian writes when it starts, and after each message.
	answer = "ready"
)

// message is one line from the parent. An empty one is a heartbeat.
type message struct {
	// Watch adds a record, or replaces the one that has the same token. Dir is the folder of the record's journal.
	Watch *output.Record `json:"watch,omitempty"`
	Dir   string         `json:"dir,omitempty"`
	// Release is the token of a record whose stop was delivered.
	Release string `json:"release,omitempty"`
}

// RadioOpener opens the radio that a record names.
type RadioOpener func(ctx context.Context, setting string) (ble.Radio, error)

// Serve is the main loop of the guardian process. It stops the devices that it watches when parent ends or falls
// silent, when a record's deadline passes, or when ctx ends. It returns once nothing is left to stop.
func Serve(
	ctx context.Context, parent io.ReadCloser, acknowledge io.Writer, open RadioOpener, startUp output.StartUpFunc,
) {
	messages := make(chan message)
	leaving := make(chan struct{})
	// Nothing waits for this goroutine, because a read from a pipe cannot be cancelled.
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
	g := &guard{open: open, startUp: startUp, watched: map[string]message{}, radios: map[string]ble.Radio{}}
	defer g.finish()
	// The pipe is closed before the last stops, which can take minutes. A parent that is still alive must learn at
	// once that it needs another guardian.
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
	startUp output.StartUpFunc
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
	// The radio is opened now, so that a stop has less to do. If that fails, the stop tries again.
	g.rescues.Go(func() { _, _ = g.radio(ctx, m.Watch.Radio) })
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
		// The radio is used once now. macOS grants Bluetooth through the app that started this process, and that app
		// may have quit by the time of a rescue.
		if inspector, ok := radio.(ble.Inspector); ok {
			g.rescues.Go(func() {
				ctx, cancel := context.WithTimeout(ctx, adapterTimeout)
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
			g.rescues.Go(func() { g.stopDevice(m.Dir, *m.Watch) })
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

// stopDevice keeps trying to deliver a record's stop, for at most rescueFor.
func (g *guard) stopDevice(dir string, record output.Record) {
	ctx, cancel := context.WithTimeout(context.Background(), rescueFor)
	defer cancel()
	reach := func(ctx context.Context, r output.Record) (*link.Link, func(), error) {
		radio, err := g.radio(ctx, r.Radio)
		if err != nil {
			return nil, nil, err
		}
		return link.Open(ctx, radio, r.Device)
	}
	outputs := output.Open(output.Config{Dir: dir, Reach: reach, StartUp: g.startUp})
	outputs.For(record.Device).Rescue(ctx, record)
	outputs.Shutdown()
	outputs.Wait()
}
