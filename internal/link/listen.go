package link

import (
	"cmp"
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

// Listen passes c's values to listener until the subscription is closed or lost. However many listeners a
// characteristic has, the link subscribes to it on the device only once.
func (l *Link) Listen(ctx context.Context, c *ble.Characteristic, listener ble.Listener) (*Subscription, error) {
	s := &Subscription{l, c, listener}
	j, err := l.queue.submit(ctx, ordinary, s.join)
	if err != nil {
		return nil, err
	}
	abandoned, err := l.queue.await(ctx, j)
	if abandoned {
		_ = s.Close(ctx) // ctx has ended, so this queues the clean-up and does not wait for it
	}
	if err != nil {
		return nil, err
	}
	return s, nil
}

// Close ends the subscription. If ctx ends first, Close returns, and the subscription is still ended later.
func (s *Subscription) Close(ctx context.Context) error {
	j, err := s.link.queue.submit(context.Background(), cleanup, s.leave)
	if err == nil {
		_, err = s.link.queue.await(ctx, j)
	}
	if errors.Is(err, ble.ErrLinkEnded) || errors.Is(err, ble.ErrTableChanged) {
		return nil // the subscription has ended already
	}
	return err
}

// join adds s to the characteristic's listeners, and subscribes on the device if s is the first. It runs on the queue's
// goroutine.
func (s *Subscription) join(ctx context.Context) error {
	if shared := s.link.fanouts[s.char.Ref]; shared != nil {
		if err := shared.add(s); err != nil {
			return err
		}
		if err := s.updateSampling(ctx, shared); err != nil {
			shared.remove(s)
			return err
		}
		return nil
	}
	if err := s.link.checkReservation(s.char); err != nil {
		return err
	}
	first := &fanout{life: s.link.queue.life, members: map[*Subscription]bool{s: true}}
	if err := s.link.conn.Subscribe(ctx, s.char, first); err != nil {
		return err
	}
	s.link.fanouts[s.char.Ref] = first
	return nil
}

// leave removes s from the characteristic's listeners, and unsubscribes on the device if s was the last. It runs on the
// queue's goroutine.
func (s *Subscription) leave(ctx context.Context) error {
	shared := s.link.fanouts[s.char.Ref]
	if shared == nil {
		return nil
	}
	if remaining := shared.remove(s); remaining > 0 {
		return s.updateSampling(ctx, shared)
	}
	if s.link.checkReservation(s.char) != nil {
		return nil // unsubscribing could delay a stop, so stay subscribed and ignore the values
	}
	delete(s.link.fanouts, s.char.Ref)
	return s.link.conn.Unsubscribe(ctx, s.char)
}

// updateSampling makes a remote radio ask again whether the listeners want every value, or only the latest.
func (s *Subscription) updateSampling(ctx context.Context, shared *fanout) error {
	if !s.link.Remote() {
		return nil
	}
	return s.link.conn.Subscribe(ctx, s.char, shared)
}

// fanout is the single ble.Listener of a characteristic. It passes each value on to every Subscription.
type fanout struct {
	// life ends with the link. Its cause says more than the radio can about a link that was closed on purpose.
	life context.Context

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
	err = cmp.Or(context.Cause(f.life), err)
	f.lost = err
	for s := range f.members {
		s.listener.Lost(err)
	}
}
