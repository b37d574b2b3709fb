package gateway

import (
	"context"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/link"
)

// largestBatch keeps a message of the longest values within the server's limit.
const largestBatch = 200

// batch collects a device's values and sends them together, in order. It counts those that could not be sent.
type batch struct {
	device *device

	mu      sync.Mutex
	values  []relay.Value
	dropped map[uint64]int
	timer   *time.Timer
}

func (b *batch) add(value relay.Value) {
	b.mu.Lock()
	defer b.mu.Unlock()
	value.Dropped += b.dropped[value.Ref]
	delete(b.dropped, value.Ref)
	b.values = append(b.values, value)
	if len(b.values) >= largestBatch {
		b.flushLocked()
	} else if b.timer == nil {
		b.timer = time.AfterFunc(relay.BatchEvery, b.flush)
	}
}

func (b *batch) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.flushLocked()
}

func (b *batch) flushLocked() {
	if b.timer != nil {
		b.timer.Stop()
	}
	values := b.values
	b.values, b.timer = nil, nil
	if len(values) == 0 {
		return
	}
	sent := b.device.sendIfRoom(relay.Message{Type: "values", DeviceID: b.device.id, Values: values})
	if sent {
		return
	}
	if b.dropped == nil {
		b.dropped = map[uint64]int{}
	}
	for _, value := range values {
		b.dropped[value.Ref] += value.Dropped + 1
	}
}

// subscription is a ble.Listener that passes a characteristic's values on to the other end.
type subscription struct {
	device *device
	char   *ble.Characteristic
	share  *link.Subscription

	mu      sync.Mutex
	mode    string
	dropped int
	// In the mode latest, pause runs for a while after each value is sent. held is the newest value since then.
	held  *relay.Message
	pause *time.Timer
}

func (d *device) subscribe(ctx context.Context, l *link.Link, char *ble.Characteristic, mode string) (err error) {
	if s := d.subscriptions[char.Ref]; s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.mode = mode
		return nil
	}
	s := &subscription{device: d, char: char, mode: mode}
	if s.share, err = l.Listen(ctx, char, s); err == nil {
		d.subscriptions[char.Ref] = s
	}
	return err
}

func (d *device) unsubscribe(ctx context.Context, ref ble.Ref) error {
	s := d.subscriptions[ref]
	if s == nil {
		return nil
	}
	delete(d.subscriptions, ref)
	s.mute()
	return s.share.Close(ctx)
}

func (s *subscription) mute() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held = nil
}

// Lost does nothing, because the device's own goroutine notices a lost link or a changed table.
func (*subscription) Lost(error) {}

func (s *subscription) Dropped(count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropped += count
}

func (s *subscription) Notify(at time.Time, value []byte) {
	d := s.device
	ts := relay.InstantOf(at, d.clockZero)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.mode == relay.All {
		d.batch.add(relay.Value{Ref: uint64(s.char.Ref), Hex: value, TS: ts, Dropped: s.dropped})
		s.dropped = 0
		return
	}
	s.held = &relay.Message{
		Type:           "value",
		DeviceID:       d.id,
		Service:        s.char.Service,
		Characteristic: s.char.UUID,
		Ref:            uint64(s.char.Ref),
		Hex:            new(ble.Hex(value)),
		TS:             ts,
	}
	if s.pause == nil {
		s.releaseLocked()
	}
}

// releaseLocked sends the held value, if there is one, and starts the next pause.
func (s *subscription) releaseLocked() {
	s.pause = nil
	if s.held == nil {
		return
	}
	sent := s.device.sendIfRoom(*s.held)
	if sent {
		s.held = nil
	}
	s.pause = time.AfterFunc(relay.LatestEvery, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.releaseLocked()
	})
}
