package follow

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/measure"
	"github.com/gattkeeper/gattkeeper/internal/hub/guarded"
	"github.com/gattkeeper/gattkeeper/internal/hub/history"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/support/lifetime"
)

const (
	// KeptFor is the longest that a follower waits for its next reader.
	KeptFor = 10 * time.Minute
	// maxWaiting bounds the followers that wait for a reader. Beyond it, the one that would expire first is ended.
	maxWaiting = 16
)

// Registry is one tenant's followers. It is safe for concurrent use.
type Registry struct {
	life      *lifetime.Group
	explainer results.Explainer
	history   *history.Book

	mu        sync.Mutex
	followers []*follower
}

// NewRegistry returns an empty registry. Its followers end with life.
func NewRegistry(life *lifetime.Group, explainer results.Explainer, book *history.Book) *Registry {
	return &Registry{life: life, explainer: explainer, history: book}
}

// Asker is whose follower it is.
type Asker struct {
	Credential string
	Owner      bool
}

// Open follows one reading of a device, or all of them if reading is empty. It returns once it is known which
// readings the device has. The caller must Leave the reader.
func (r *Registry) Open(ctx context.Context, asker Asker, d *guarded.Device, reading string) (*Reader, error) {
	adv, err := d.Advertisement(ctx)
	if err != nil {
		return nil, err
	}
	reader := r.join(key{asker.Credential, asker.Owner, d.ID(), measure.Fold(reading)}, d, adv)
	if err := reader.awaitListing(ctx, reading); err != nil {
		reader.Leave(0)
		return nil, err
	}
	return reader, nil
}

// join returns a reader of the follower for a key, which it starts if there is none. A recording always gets a new one,
// which plays it from the start.
func (r *Registry) join(wanted key, d *guarded.Device, adv ble.Advertisement) *Reader {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.followers, func(f *follower) bool { return f.key == wanted && f.isAlive() })
	if i >= 0 && !d.IsRecording() {
		f := r.followers[i]
		position, _ := f.events.State()
		f.begin(adv)
		return f.newReader(position, true)
	}
	r.makeRoomLocked()
	ctx, end := context.WithCancel(r.life.Context())
	f := &follower{
		key:       wanted,
		id:        strings.ToLower(rand.Text()[:12]),
		registry:  r,
		found:     d.Found(),
		end:       end,
		wake:      make(chan struct{}, 1),
		advanced:  make(chan struct{}, 1),
		device:    guarded.Detach(d),
		link:      linkState{refused: map[request]error{}},
		knowledge: knowledge{latest: map[string]Latest{}, advertised: map[string]*decode.Value{}},
	}
	f.expiry = time.AfterFunc(KeptFor, func() { r.expire(f) })
	f.begin(adv)
	f.wasAdvertising = len(f.advertised) > 0 && !f.wasConnected
	reader := f.newReader(0, true)
	r.followers = append(r.followers, f)
	r.life.Go(func() {
		f.run(ctx)
		f.expiry.Stop()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.followers = slices.DeleteFunc(r.followers, func(other *follower) bool { return other == f })
	})
	return reader
}

func (f *follower) isAlive() bool {
	_, ended := f.events.State()
	return ended == nil
}

func (r *Registry) makeRoomLocked() {
	waiting := slices.DeleteFunc(slices.Clone(r.followers), func(f *follower) bool {
		return f.readers.Load() > 0 || !f.isAlive()
	})
	if len(waiting) >= maxWaiting {
		slices.MinFunc(waiting, func(a, b *follower) int { return a.expiresAt.Compare(b.expiresAt) }).
			discard(errExpired)
	}
}

var errExpired = errors.New("the watch has expired")

func (r *Registry) expire(f *follower) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if f.readers.Load() == 0 && !time.Now().Before(f.expiresAt) {
		f.discard(errExpired)
	}
}

// Resume returns a reader that starts at a cursor. The caller must check its own access to the reader's device, and
// must Leave the reader.
func (r *Registry) Resume(asker Asker, cursor Cursor) (*Reader, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range r.followers {
		next, ended := f.events.State()
		isOwn := f.credential == asker.Credential && f.owner == asker.Owner
		if f.id == cursor.follower && isOwn && ended == nil && cursor.position <= next {
			return f.newReader(cursor.position, false), nil
		}
	}
	return nil, unknownCursor(cursor.String())
}

// DiscardCredential ends the followers of a credential that has been revoked.
func (r *Registry) DiscardCredential(credential string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range r.followers {
		if f.credential == credential {
			f.discard(ble.Errorf(ble.GuardDenied, "the credential was revoked"))
		}
	}
}
