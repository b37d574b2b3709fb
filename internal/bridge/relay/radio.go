package relay

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// MaxInFlight bounds a tenant's unanswered commands. One more is refused, unless it is a stop.
	MaxInFlight = 32
	// maxBridgesPerOwner bounds the sockets of one user or gateway. One more drops the oldest.
	maxBridgesPerOwner = 16
	// changedEvery is the least time between two notices that the console is out of date.
	changedEvery = 400 * time.Millisecond
)

// Owner is the user or gateway to whom a bridge's devices belong.
type Owner struct {
	// Key is the same for all of the owner's sockets. Name is for people to read.
	Key, Name string
	// RemoteRadio says that the other end is a server that offers its devices to this process. It is trusted, so its
	// ids and errors are taken as they are.
	RemoteRadio bool
}

// Tag returns the text that is added to a device's id, after ble.BridgeMark, where the id alone would not show whose
// device it is.
func (o Owner) Tag() string {
	sum := sha256.Sum256([]byte(o.Key))
	return hex.EncodeToString(sum[:5])
}

// Host is what a Radio needs from the tenant that it belongs to. Its methods may block.
type Host interface {
	// Claim registers a device that a bridge has announced, and returns its id within the tenant. The id is
	// empty for a resumed device that the owner has removed, unless it is still owed a stop.
	Claim(ctx context.Context, by Owner, device Device) (id string, err error)
	// Reachable says that devices which could not be reached may be reachable now.
	Reachable()
	// Stop presses the owner's Stop. Signal passes on a press of a signal button.
	Stop(by Owner) error
	Signal(by Owner, name string)
	// Attached says that there is a new bridge.
	Attached()
}

// Radio is the ble.Radio that reaches devices through one tenant's bridges. With no bridges, it runs no goroutine.
type Radio struct {
	host Host

	// mu guards these, and the state of every bridge and conn.
	mu      sync.Mutex
	bridges []*bridge
	// announced holds the devices of each hello, by canonical id.
	announced map[string]*announcement
	scans     []*scan
	inFlight  int
	// watchers counts the bridges that are consoles, and want to be told of changes.
	watchers int
	// visits counts the consoles that have ever attached.
	visits int
	// notice is the timer that will tell consoles of a change, or nil if they know of every change.
	notice *time.Timer
	closed bool

	goroutines sync.WaitGroup
}

// announcement is a device that a bridge has listed in its hello.
type announcement struct {
	bridge  *bridge
	localID string
	adv     ble.Advertisement
}

// NewRadio returns a radio with no bridges.
func NewRadio(host Host) *Radio { return &Radio{host: host} }

// Name implements ble.Radio.
func (*Radio) Name() string { return "relay" }

// Close hangs up on every bridge, which makes each stop whatever it is still running.
func (r *Radio) Close() error {
	r.mu.Lock()
	r.closed = true
	if r.notice != nil {
		r.notice.Stop()
	}
	r.mu.Unlock()
	r.DropAll("the server is shutting down")
	r.goroutines.Wait()
	return nil
}

// DropAll hangs up on every bridge. They may come back.
func (r *Radio) DropAll(why string) {
	r.mu.Lock()
	bridges := slices.Clone(r.bridges)
	r.mu.Unlock()
	for _, b := range bridges {
		b.drop(goingAway, why)
	}
}

// Attached counts the bridges.
func (r *Radio) Attached() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.bridges)
}

// Held lists the devices that bridges have announced, whether or not they are connected.
func (r *Radio) Held() (held []ble.Advertisement) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, a := range r.announced {
		held = append(held, a.adv)
	}
	return held
}

// Holds reports whether a bridge has announced a device, and whether it is connected to it.
func (r *Radio) Holds(id string) (held, connected bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.announced[ble.CanonicalID(id)]
	return a != nil, a != nil && a.adv.Connected
}

// Reaches reports whether an attached bridge is responsible for this id.
func (r *Radio) Reaches(id string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.findLocked(id) != nil
}

// NameOf returns the name of the bridge that is responsible for a device, or "" if there is no such bridge.
func (r *Radio) NameOf(id string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.findLocked(id); a != nil {
		return a.bridge.owner.Name
	}
	return ""
}

// LimitsOf returns the limits of the bridge that is responsible for a device, or none if there is no such bridge.
func (r *Radio) LimitsOf(id string) Limits {
	r.mu.Lock()
	defer r.mu.Unlock()
	if a := r.findLocked(id); a != nil {
		return a.bridge.limits
	}
	return Limits{}
}

func (r *Radio) findLocked(id string) *announcement {
	if a := r.announced[ble.CanonicalID(id)]; a != nil {
		return a
	}
	localID, tag := ble.CutBridge(id)
	for _, b := range slices.Backward(r.bridges) {
		if b.owner.RemoteRadio {
			return &announcement{b, id, ble.Advertisement{ID: id, Connected: true}}
		}
		if tag != "" && b.has(Scanning) && strings.EqualFold(tag, b.tag) {
			return &announcement{b, localID, ble.Advertisement{ID: b.scannedID(localID), Connected: true}}
		}
	}
	return nil
}

func notConnected(id string) *ble.Error {
	return ble.Errorf(ble.DeviceUnavailable, "no device connected has the id %s", ble.Quote(id)).Retry().
		WithHint("Ask the owner to open the console where the device is, and to connect it there.")
}

// Connect implements ble.Radio.
func (r *Radio) Connect(ctx context.Context, id string) (ble.Conn, error) {
	r.mu.Lock()
	a := r.findLocked(id)
	if a == nil || !a.adv.Connected && !a.bridge.has(Discovery) {
		r.mu.Unlock()
		return nil, notConnected(id)
	}
	c := newConn(a)
	earlier := a.bridge.conns[a.localID]
	discovers := a.bridge.has(Discovery)
	runs := discovers && a.bridge.has(Programs) && a.bridge.has(Lease) && len(a.bridge.clockOffsets) > 0
	r.mu.Unlock()
	if earlier != nil {
		earlier.end(ble.Closed("another connection took its place"))
	}
	if err := c.open(ctx, discovers); err != nil {
		_ = c.Close(ctx) // it cannot fail
		return nil, err
	}
	if runs {
		return runnerConn{c}, nil
	}
	return c, nil
}

// Revoke tells the bridge that holds a device to let it go.
func (r *Radio) Revoke(id string) {
	r.mu.Lock()
	a := r.announced[ble.CanonicalID(id)]
	if a == nil {
		r.mu.Unlock()
		return
	}
	a.bridge.sendLocked(Message{Type: "revoked", DeviceID: a.localID})
	orphan := r.withdrawLocked(a)
	r.mu.Unlock()
	orphan.end(ble.Closed("the owner removed the device"))
}

// withdrawLocked forgets an announcement. It returns the device's conn, which the caller must end, or nil.
func (r *Radio) withdrawLocked(a *announcement) *conn {
	delete(r.announced, ble.CanonicalID(a.adv.ID))
	delete(a.bridge.held, a.localID)
	r.changedLocked()
	return a.bridge.conns[a.localID]
}

// Changed tells every open console, soon, that what it shows is out of date.
func (r *Radio) Changed() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.changedLocked()
}

func (r *Radio) changedLocked() {
	if r.watchers == 0 || r.notice != nil || r.closed {
		return
	}
	r.notice = time.AfterFunc(changedEvery, func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.notice = nil
		for _, b := range r.bridges {
			if b.has(Events) {
				b.sendLocked(Message{Type: "changed"})
			}
		}
	})
}

// Consoles counts the consoles that are open, and those that have ever been.
func (r *Radio) Consoles() (open, ever int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.watchers, r.visits
}
