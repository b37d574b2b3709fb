package link

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Subscription is one listener's share of a characteristic's notifications.
type Subscription struct {
	link     *Link
	char     *ble.Characteristic
	listener ble.Listener
}

// Listen passes c's values to listener until the subscription is closed or lost.
// The device is subscribed to once, however many listen.
func (l *Link) Listen(ctx context.Context, c *ble.Characteristic, listener ble.Listener) (*Subscription, error) {
	s := &Subscription{l, c, listener}
	j, err := l.queue.submit(ctx, ordinary, s.join)
	if err != nil {
		return nil, err
	}
	abandoned, err := l.queue.await(ctx, j)
	if abandoned {
		_ = s.Close(ctx) // ctx has ended, so this only queues the undoing
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Close ends the subscription. The work goes on if ctx ends first.
func (s *Subscription) Close(ctx context.Context) error {
	j, err := s.link.queue.submit(context.Background(), cleanup, s.leave)
	if err == nil {
		_, err = s.link.queue.await(ctx, j)
	}
	if errors.Is(err, ble.ErrLinkEnded) || errors.Is(err, ble.ErrTableChanged) {
		return nil // it has ended already
	}
	return err
}

func (s *Subscription) join(ctx context.Context) error {
	if shared := s.link.fanouts[s.char.Ref]; shared != nil {
		if err := shared.add(s); err != nil {
			return err
		}
		if err := s.retune(ctx, shared); err != nil {
			shared.remove(s)
			return err
		}
		return nil
	}
	if err := s.link.checkReservation(s.char); err != nil {
		return err
	}
	first := &fanout{members: map[*Subscription]bool{s: true}}
	if err := s.link.conn.Subscribe(ctx, s.char, first); err != nil {
		return err
	}
	s.link.fanouts[s.char.Ref] = first
	return nil
}

func (s *Subscription) leave(ctx context.Context) error {
	shared := s.link.fanouts[s.char.Ref]
	if shared == nil {
		return nil
	} else if shared.remove(s) > 0 {
		return s.retune(ctx, shared)
	}
	if s.link.checkReservation(s.char) != nil {
		return nil // the request could hold up a stop, so the values go unheard instead
	}
	delete(s.link.fanouts, s.char.Ref)
	return s.link.conn.Unsubscribe(ctx, s.char)
}

// retune lets a remote radio know whether every value is still wanted.
func (s *Subscription) retune(ctx context.Context, shared *fanout) error {
	if !s.link.Remote() {
		return nil
	}
	return s.link.conn.Subscribe(ctx, s.char, shared)
}

// fanout is the one ble.Listener of a characteristic.
type fanout struct {
	mu      sync.Mutex
	members map[*Subscription]bool
	lost    error
}

func (f *fanout) add(s *Subscription) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.lost == nil {
		f.members[s] = true
	}
	return f.lost
}

func (f *fanout) remove(s *Subscription) (remaining int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.members, s)
	return len(f.members)
}

func (f *fanout) Notify(at time.Time, value []byte) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for s := range f.members {
		s.listener.Notify(at, value)
	}
}

func (f *fanout) WantsLatestOnly() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for s := range f.members {
		if sampler, ok := s.listener.(ble.Sampler); !ok || !sampler.WantsLatestOnly() {
			return false
		}
	}
	return true
}

func (f *fanout) Dropped(count int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for s := range f.members {
		if counter, ok := s.listener.(ble.LossCounter); ok {
			counter.Dropped(count)
		}
	}
}

func (f *fanout) Lost(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lost = err
	for s := range f.members {
		s.listener.Lost(err)
	}
}
