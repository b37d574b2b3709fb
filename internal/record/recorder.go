// Package record is --record: it keeps what passes between this process and its devices in a pcapng file.
//
// Nothing that talks to a device ever waits for the file. Events go into a bounded queue, and one goroutine writes them.
package record

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
	"github.com/gattkeeper/gattkeeper/internal/format/trace/pcapng"
)

// An entry is dropped, and counted, if as many as its limit are waiting. What devices send unasked has the lower limit,
// so that a flood of it leaves room for the writes.
const (
	limitOfUnasked = 24_576
	limitOfRest    = 32_768
)

// closeTimeout is how long Close waits for the disk.
const closeTimeout = 5 * time.Second

// entry adds something to the file. It runs on the goroutine that writes that.
type entry func(*pcapng.Writer)

type queued struct {
	entry entry
	// droppedBefore counts the entries that were dropped since the one before.
	droppedBefore int
	// endsPart takes the place of entry. See NextPart.
	endsPart *part
}

// Recorder makes one recording. It is safe for concurrent use, and a nil Recorder records nothing.
type Recorder struct {
	path string
	// isHeld says that only the parts which are asked for are kept.
	isHeld bool
	warn   func(message string)
	// opened gets the outcome of opening the file. done is closed when the file is finished.
	opened chan error
	done   chan struct{}
	// hasReached says that the command has got as far as scanning, listening or connecting.
	hasReached atomic.Bool
	links      atomic.Int64
	bridgeOnce sync.Once

	mu      sync.Mutex
	queue   chan queued
	dropped int
	closed  bool
	failed  bool
	// part is the current part of a held recording.
	part *part
}

// Start begins a recording, without waiting for the file. warn is told, on another goroutine, of whatever the file will
// lack. The caller must Close the recorder.
func Start(path string, warn func(message string)) *Recorder {
	r := newRecorder(path, warn)
	go r.run(maxFileBytes)
	return r
}

func newRecorder(path string, warn func(message string)) *Recorder {
	return &Recorder{
		path: path, warn: warn,
		opened: make(chan error, 1), done: make(chan struct{}), queue: make(chan queued, limitOfRest),
	}
}

// Ready waits until the file is open, or says why it cannot be. Call it at most once. If it is not called, Close warns
// of that failure.
func (r *Recorder) Ready(ctx context.Context) error {
	select {
	case err := <-r.opened:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Close writes what is waiting, and finishes the file. failed says whether the command has failed.
func (r *Recorder) Close(failed bool) {
	if r == nil {
		return
	}
	r.mu.Lock()
	r.closed, r.failed = true, failed
	close(r.queue)
	r.mu.Unlock()
	select {
	case <-r.done:
	case <-time.After(closeTimeout):
		r.warn(fmt.Sprintf("the recording is incomplete, since its disk has not answered for %v", closeTimeout))
	}
	select {
	case err := <-r.opened:
		if err != nil {
			r.warn("nothing was recorded: " + err.Error())
		}
	default:
	}
}

// Found records the advertisement by which a command has found its device.
func (r *Recorder) Found(adv ble.Advertisement) {
	if r == nil {
		return
	}
	e := &trace.Event{
		Time: time.Now(), Device: &trace.Device{Advertisement: adv}, Kind: trace.Advertisement, Advertised: &adv,
	}
	r.add(limitOfUnasked, writing(e))
}

// Heard records an advertisement that a command is listening for.
func (r *Recorder) Heard(adv ble.Advertisement) {
	if r != nil {
		r.hasReached.Store(true)
		r.Found(adv)
	}
}

// Note adds a comment to the file.
func (r *Recorder) Note(format string, args ...any) {
	if r != nil {
		r.add(limitOfRest, noting(format, args...))
	}
}

func writing(e *trace.Event) entry {
	return func(w *pcapng.Writer) { _ = w.Write(e) } // Flush returns the error too
}

func noting(format string, args ...any) entry {
	at, text := time.Now(), fmt.Sprintf(format, args...)
	return func(w *pcapng.Writer) { w.Note(at, text) }
}

// add never blocks.
func (r *Recorder) add(limit int, e entry) { r.enqueue(limit, queued{entry: e}) }

func (r *Recorder) enqueue(limit int, next queued) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.closed:
	case len(r.queue) >= limit:
		r.dropped++
	default:
		next.droppedBefore = r.dropped
		r.queue <- next
		r.dropped = 0
	}
}

// awaitRoom is for a replay, which can wait, and is far faster than a radio.
func (r *Recorder) awaitRoom(ctx context.Context) {
	for len(r.queue) >= limitOfUnasked/2 && ctx.Err() == nil {
		select {
		case <-r.done:
			return
		case <-time.After(time.Millisecond):
		}
	}
}

// run writes the file. After a failure nothing empties the queue, so all that follows is dropped.
func (r *Recorder) run(maxBytes int64) {
	defer close(r.done)
	f, err := createFile(r.path, maxBytes, r.isHeld)
	r.opened <- err
	if err != nil {
		return
	}
	defer f.discard()
	if err := r.writeQueue(f); err != nil {
		r.warn("the recording has ended early, and lacks what follows: " + err.Error())
	}
}

func (r *Recorder) writeQueue(f *file) (err error) {
	defer ble.Recover(&err)
	isEmpty, dropped := true, 0
	noteDropped := func(count int) {
		if count > 0 {
			dropped += count
			f.writer.Note(time.Now(), fmt.Sprintf("%s events that came faster than the disk took them, %d in all.",
				pcapng.Lacks, count))
		}
	}
	for next := range r.queue {
		isEmpty = false
		noteDropped(next.droppedBefore)
		if next.endsPart != nil {
			if err := cmp.Or(f.endPart(next.endsPart), f.begin(about)); err != nil {
				return err
			}
			continue
		}
		next.entry(f.writer)
		if len(r.queue) > 0 && !f.isDue() {
			continue
		}
		if err := f.save(r.hasReached.Load()); err != nil {
			return err
		}
	}
	// The queue is closed, so nothing changes the recorder's fields any more.
	noteDropped(r.dropped)
	if dropped > 0 {
		r.warn(fmt.Sprintf("the recording lacks %d events, which came faster than the disk took them", dropped))
	}
	if r.isHeld {
		return f.endPart(r.part)
	}
	if err := f.save(!isEmpty && !r.failed); err != nil {
		return err
	}
	if !f.isPublished() {
		r.warn(fmt.Sprintf("there was no traffic to record, so %s is left as it was", r.path))
		return nil
	}
	return f.close()
}
