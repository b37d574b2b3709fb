package stream

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/support/lifetime"
)

const (
	// maxWaiting bounds the streams that wait for a cursor. Beyond it, streams that have ended are dropped first, and
	// then the oldest.
	maxWaiting = 16
	// keptFor is how long a stream waits for its next reader.
	keptFor = 10 * time.Minute
)

// Registry is one tenant's streams. It is safe for concurrent use.
type Registry struct {
	life *lifetime.Group

	mu sync.Mutex
	// streams is in order of creation.
	streams []*stream
}

// NewRegistry returns an empty registry. Call StopTimers once life has ended.
func NewRegistry(life *lifetime.Group) *Registry { return &Registry{life: life} }

// Device is what a new stream needs from the device that it listens to.
type Device struct {
	DecoderFor func(*ble.Characteristic) func([]byte) *decode.Value
	Subscribe  func(*ble.Characteristic, ble.Listener) (*link.Subscription, error)
	// LinkErr is why the link has ended, or nil.
	LinkErr func() error
}

// Open subscribes to each of chars, and returns one error for each, which is nil if subscribing succeeded. The caller
// must Leave the reader, even if every subscription failed.
func (r *Registry) Open(
	ctx context.Context, origin Origin, device Device, chars []*ble.Characteristic,
) (*Reader, []*ble.Error) {
	id := make([]byte, 8)
	_, _ = rand.Read(id) // it never fails
	s := &stream{id: hex.EncodeToString(id), origin: origin, readers: 1}
	for _, old := range r.add(s, chars) {
		r.unsubscribe(ctx, old, errReplaced)
	}

	s.live.Store(1)
	failures := make([]*ble.Error, len(chars))
	for i, char := range chars {
		source := &Source{
			Characteristic: char,
			UUID:           char.UUID.String(),
			Selector:       target.InstanceSelector(origin.Table, char),
			Decode:         device.DecoderFor(char),
		}
		listener := &feed{stream: s, source: source}
		s.live.Add(1)
		var err error
		if source.subscription, err = device.Subscribe(char, listener); err != nil {
			failures[i] = ble.AsError(err).With("characteristic", source.UUID)
			listener.Lost(err)
			continue
		}
		r.mu.Lock()
		s.sources = append(s.sources, source)
		r.mu.Unlock()
	}
	s.loseOne(cmp.Or(device.LinkErr(), errNoSources))
	return &Reader{registry: r, stream: s}, failures
}

// add keeps a new stream, and returns the streams that must unsubscribe: those that it supersedes, and any that are
// dropped to stay within maxWaiting.
func (r *Registry) add(s *stream, chars []*ble.Characteristic) (displaced []*stream) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s.expiry = time.AfterFunc(keptFor, func() { r.expire(s) })
	waiting := slices.DeleteFunc(slices.Clone(r.streams), func(old *stream) bool { return old.readers > 0 })
	for _, old := range waiting {
		if supersedes(s, chars, old) {
			displaced = append(displaced, old)
		}
	}
	hasEnded := func(old *stream) bool {
		_, ended := old.State()
		return ended != nil
	}
	for len(waiting) >= maxWaiting {
		i := max(0, slices.IndexFunc(waiting, hasEnded))
		displaced = append(displaced, waiting[i])
		r.forgetLocked(waiting[i])
		waiting = slices.Delete(waiting, i, i+1)
	}
	r.streams = append(r.streams, s)
	return displaced
}

// supersedes reports whether a new stream on chars replaces an old one. It does if they have the same credential, and
// the old one listens to nothing outside chars. The reason is that some devices send only at the moment of subscribing,
// so they need a fresh subscription. An exchange replaces only another exchange.
func supersedes(s *stream, chars []*ble.Characteristic, old *stream) bool {
	isElsewhere := func(source *Source) bool {
		isSource := func(c *ble.Characteristic) bool { return c.Ref == source.Characteristic.Ref }
		return !slices.ContainsFunc(chars, isSource)
	}
	return old.origin.Credential == s.origin.Credential &&
		!slices.ContainsFunc(old.sources, isElsewhere) &&
		(!s.origin.IsExchange || old.origin.IsExchange)
}

func (r *Registry) forgetLocked(s *stream) {
	s.expiry.Stop()
	r.streams = slices.DeleteFunc(r.streams, func(other *stream) bool { return other == s })
}

func (r *Registry) expire(s *stream) {
	if !r.life.Enter() {
		return
	}
	defer r.life.Leave()
	r.mu.Lock()
	unread := s.readers == 0
	if unread {
		r.forgetLocked(s)
	}
	r.mu.Unlock()
	if unread {
		r.unsubscribe(r.life.Context(), s, errFinished)
	}
}

// unsubscribe ends s, and returns what failed.
func (r *Registry) unsubscribe(ctx context.Context, s *stream, cause error) []*ble.Error {
	ctx, cancel := context.WithTimeout(ctx, session.ReleaseTimeout)
	defer cancel()
	s.End(cause)
	r.mu.Lock()
	sources := s.sources
	r.mu.Unlock()
	failures := []*ble.Error{}
	for _, source := range sources {
		if err := source.subscription.Close(ctx); err != nil {
			failure := ble.AsError(err).With("operation", "unsubscribe").With("characteristic", source.UUID)
			failures = append(failures, failure)
		}
	}
	return failures
}

// Resume returns a reader that starts at a cursor, unless allow returns an error for the stream's origin. It needs no
// connection. The caller must Leave the reader.
func (r *Registry) Resume(credential, cursor string, allow func(Origin) error) (*Reader, error) {
	s, position := r.find(credential, cursor)
	if s == nil {
		return nil, ble.Errorf(ble.ConfigError, "the cursor %s is unknown or has expired", ble.Quote(cursor)).
			WithHint("Subscribe again without a cursor; one lasts %.0f minutes from its last use.", keptFor.Minutes())
	}
	if err := allow(s.origin); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s.readers++
	return &Reader{registry: r, stream: s, position: position, resumed: true}, nil
}

func (r *Registry) find(credential, cursor string) (*stream, uint64) {
	id, number, _ := strings.Cut(strings.TrimSpace(cursor), ".")
	position, err := strconv.ParseUint(number, 10, 64)
	if err != nil {
		return nil, 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.streams {
		next, _ := s.State()
		if s.id == id && s.origin.Credential == credential && (position <= next || s.origin.Player != nil) {
			return s, position
		}
	}
	return nil, 0
}

// HasAnyOn reports whether a session has a stream.
func (r *Registry) HasAnyOn(of *session.Session) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.streams, func(s *stream) bool { return s.origin.Session == of })
}

// DiscardAgents throws away what agents' streams on a session hold. Their readers get the refusal.
func (r *Registry) DiscardAgents(of *session.Session, refusal error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.streams {
		if s.origin.Session == of && !s.origin.Owner {
			s.Discard(refusal)
		}
	}
}

// DiscardCredential throws away the streams of a credential that has been revoked.
func (r *Registry) DiscardCredential(credential string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.streams {
		if s.origin.Credential == credential {
			s.Discard(ble.Errorf(ble.GuardDenied, "the credential was revoked"))
			s.expiry.Reset(0)
		}
	}
}

// StopTimers keeps a hub that has closed from being woken by a stream's expiry.
func (r *Registry) StopTimers() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.streams {
		s.expiry.Stop()
	}
}
