package hub

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"log/slog"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/link"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// session is what the hub remembers of a device, across its connections.
type session struct {
	id string
	// gate, of capacity one, is held to open or close the link, so that a new link
	// never meets the undoing of the old one.
	gate chan struct{}

	// Guarded by the hub's mutex.
	device  ble.Advertisement
	foundAs string
	// link is nil while there is none.
	link              *link.Link
	timeout           time.Duration
	users, ownerUsers int
	lastUsed          time.Time
	// usedByAgent says that a revocation concerns this link.
	usedByAgent bool
	// shown is the table by which callers have been naming characteristics.
	shown *ble.Table
	// formats holds Presentation Format descriptors that were read on this link.
	formats map[ble.Ref][]byte
	// latest holds the last values of this link's characteristics that only notify.
	latest map[ble.Ref]*latest
	// exchanging has a channel, closed at its end, for each characteristic on which an exchange listens.
	exchanging     map[ble.Ref]chan struct{}
	lastDisconnect string

	// drivable says that its advertisement fits a profile, and control is the one that was last identified.
	drivable bool
	control  *controlled
}

func (s *session) connectedLocked() bool { return s.link != nil && s.link.Err() == nil }

func randomID(length int) string {
	id := make([]byte, length)
	_, _ = rand.Read(id) // it never fails
	return hex.EncodeToString(id)
}

// connectedDevice finds a device with no scan. A name counts only if a search has
// already shown that it belongs to that device alone.
func (h *Hub) connectedDevice(wanted selector) (ble.Advertisement, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s := h.sessions[ble.CanonicalID(wanted.value)]; s != nil && s.connectedLocked() && wanted.kind != "name" {
		return s.device, true
	}
	var named []*session
	for _, s := range h.sessions {
		switch {
		case !s.connectedLocked():
		case wanted.matchesID(s.device.ID) && s.foundAs == ble.CanonicalID(wanted.value):
			return s.device, true
		case wanted.matchesNameOf(s.device) && !isReplayID(s.device.ID):
			named = append(named, s)
		}
	}
	if len(named) == 1 && wanted.matchesName(named[0].foundAs) {
		return named[0].device, true
	}
	return ble.Advertisement{}, false
}

func (h *Hub) connectedDevices() sightings {
	connected := sightings{}
	for _, adv := range h.bridges.Held() {
		if adv.Connected {
			connected.add(adv)
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sessions {
		if s.connectedLocked() && !isReplayID(s.device.ID) {
			connected.add(s.device)
		}
	}
	return connected
}

// holdSession keeps the call's device from idling out until the call ends.
func (c *call) holdSession() {
	h := c.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if c.session != nil {
		return
	}
	s := h.sessions[c.deviceID()]
	if s == nil {
		h.makeRoomForSessionLocked()
		s = &session{id: randomID(16), gate: make(chan struct{}, 1), device: c.device, exchanging: map[ble.Ref]chan struct{}{}}
		h.sessions[c.deviceID()] = s
	}
	s.users++
	if c.caller.Owner {
		s.ownerUsers++
	}
	s.timeout, s.usedByAgent = c.timeout, s.usedByAgent || !c.caller.Owner
	if c.foundAs != "" {
		s.foundAs = c.foundAs
	}
	c.session = s
}

func (h *Hub) makeRoomForSessionLocked() {
	if len(h.sessions) < maxSessions {
		return
	}
	var oldest string
	for id, s := range h.sessions {
		if s.link == nil && s.users == 0 && (oldest == "" || s.lastUsed.Before(h.sessions[oldest].lastUsed)) {
			oldest = id
		}
	}
	delete(h.sessions, oldest)
}

func (c *call) releaseSession() {
	if c.session == nil {
		return
	}
	c.hub.mu.Lock()
	defer c.hub.mu.Unlock()
	c.session.users--
	if c.caller.Owner {
		c.session.ownerUsers--
	}
	c.session.lastUsed = time.Now()
}

// connect gives the call a live link, which it shares with other calls.
func (c *call) connect(ctx context.Context) error {
	c.holdSession()
	if c.caller.Connection != nil {
		c.link = c.caller.Connection.link
		return c.link.Err()
	}
	h, s := c.hub, c.session
	return c.do(ctx, "connect", func(ctx context.Context) error {
		select {
		case s.gate <- struct{}{}:
			defer func() { <-s.gate }()
		case <-ctx.Done():
			return ctx.Err()
		}
		h.mu.Lock()
		c.link = s.link
		h.mu.Unlock()
		if c.link != nil && c.link.Err() == nil {
			return nil
		}
		h.closeLinkGated(s, c.link, nil)

		c.announce("Connecting to %s", c.device.ID)
		conn, err := c.dial(ctx)
		if err != nil {
			return err
		}
		opened := link.New(conn)
		c.link = opened
		live := c.recording == nil
		if live {
			h.outputs.For(c.device.ID).Attach(ctx, opened)
		}
		drivable := live && len(h.drivers(c.device)) > 0
		h.mu.Lock()
		s.latest = map[ble.Ref]*latest{}
		if s.link, s.formats, s.drivable = opened, map[ble.Ref][]byte{}, s.drivable || drivable; !c.unseen {
			s.device = c.device
		}
		h.mu.Unlock()
		h.busy.Go(func() { h.supervise(s, opened) })
		h.bridges.Changed()
		if !live || c.unseen {
			return nil
		}
		return cmp.Or(h.store.Remember(ctx, h.tenant, c.deviceID(), storable(c.device.Name), c.device.Via, ""), c.rememberProfile(ctx))
	})
}

func (c *call) dial(ctx context.Context) (ble.Conn, error) {
	if err := c.checkIsLocal(ctx); err != nil {
		return nil, err
	}
	if c.unseen {
		return link.Reach(relay.ForStop(ctx), c.radio(), c.device.ID)
	}
	return c.radio().Connect(ctx, c.device.ID)
}

// supervise closes a link when it is lost, idle or revoked, or when the hub closes.
func (h *Hub) supervise(s *session, l *link.Link) {
	// Only the default tenant's grants can be changed behind this process's back, from a shell.
	polls, every := h.tenant == DefaultTenant, idleCheckEvery
	if polls {
		every = accessCheckEvery
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	// The first look is at once, for a change made while the link was being opened.
	first := make(chan struct{})
	close(first)
	changed := (<-chan struct{})(first)
	for closed, revoked := false, false; !closed; {
		var onlyIf func() bool
		look := polls || revoked
		select {
		case <-l.Done():
		case <-h.life.Done():
		case <-changed:
			changed, look = h.nextAccessChange(), true
		case <-ticker.C:
			h.lapseLatest(s)
		}
		if l.Err() == nil && h.life.Err() == nil {
			revoked = look && h.enforceRevocation(s)
			onlyIf = func() bool {
				idle := h.settings.IdleTimeout > 0 && time.Since(s.lastUsed) >= h.settings.IdleTimeout
				return !h.isRunningLocked(s) && (idle && s.users == 0 || revoked && s.ownerUsers == 0)
			}
		}
		closed = h.closeLink(s, l, onlyIf)
	}
}

// enforceRevocation ends agents' listening to a device that they may no longer read.
func (h *Hub) enforceRevocation(s *session) (revoked bool) {
	h.mu.Lock()
	concerned := s.usedByAgent
	h.mu.Unlock()
	if !concerned || h.followRenames(h.life) != nil {
		return false
	}
	id := h.deviceOf(s).ID
	if current, _ := h.accessTo(h.life, id); current.level.includes(Read) || h.life.Err() != nil { // none, if the store fails
		return false
	}
	h.discardAgentStreams(s, ble.Errorf(ble.GuardDenied, "the owner has withdrawn access to %s", id).
		WithHint("Leave the device alone, unless the owner grants access again."))
	return true
}

func (h *Hub) isRunningLocked(s *session) bool { return h.outputs.For(s.device.ID).Running() != nil }

func (h *Hub) deviceOf(s *session) ble.Advertisement {
	h.mu.Lock()
	defer h.mu.Unlock()
	return s.device
}

// disconnect closes whatever link s has.
func (h *Hub) disconnect(s *session) {
	h.mu.Lock()
	l := s.link
	h.mu.Unlock()
	h.closeLink(s, l, nil)
}

// closeLink closes l, unless onlyIf, which runs under the hub's mutex, objects. It
// reports whether l is now closed.
func (h *Hub) closeLink(s *session, l *link.Link, onlyIf func() bool) bool {
	s.gate <- struct{}{}
	defer func() { <-s.gate }()
	return h.closeLinkGated(s, l, onlyIf)
}

func (h *Hub) closeLinkGated(s *session, l *link.Link, onlyIf func() bool) bool {
	h.mu.Lock()
	current := l != nil && s.link == l
	if current && onlyIf != nil && !onlyIf() {
		h.mu.Unlock()
		return false
	}
	lost := current && l.Err() != nil
	if current {
		clear(s.latest)
		s.link, s.foundAs, s.lastDisconnect = nil, "", "Gattkeeper closed the connection"
		if lost {
			s.lastDisconnect = l.Err().Error()
		}
	}
	id := s.device.ID
	h.mu.Unlock()
	if current {
		if !isReplayID(id) {
			h.outputs.For(id).Detach(l)
		}
		h.bridges.Changed()
		ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
		defer cancel()
		if err := l.Close(ctx); err != nil {
			slog.Warn("a device may still be connected", "device", l.ID(), "error", err)
		}
	}
	return true
}

// followRenames notices devices whose id has changed under an open link, as when
// another program pairs with them.
func (h *Hub) followRenames(ctx context.Context) error {
	renames := map[string]string{}
	h.mu.Lock()
	for _, s := range h.sessions {
		if s.link != nil && s.link.ID() != s.device.ID {
			renames[s.device.ID] = s.link.ID()
		}
	}
	h.mu.Unlock()
	for from, to := range renames {
		if err := h.rename(ctx, from, to); err != nil {
			return err
		}
	}
	return nil
}

// rename carries a device's grant and session to its new id.
func (h *Hub) rename(ctx context.Context, from, to string) error {
	oldKey, newKey := ble.CanonicalID(from), ble.CanonicalID(to)
	if oldKey == newKey {
		return nil
	}
	if err := h.store.Rename(ctx, h.tenant, oldKey, newKey); err != nil {
		return err
	}
	moved := store.Entry{At: time.Now(), Actor: "gattkeeper", Operation: "rename", DeviceID: newKey, Detail: "was " + oldKey, Outcome: "ok"}
	if err := h.store.Append(ctx, h.tenant, moved); err != nil {
		return err
	}
	var moving *link.Link
	h.mu.Lock()
	if s := h.sessions[oldKey]; s != nil {
		delete(h.sessions, oldKey)
		s.device.ID, h.sessions[newKey], moving = to, s, s.link
	}
	h.mu.Unlock()
	// What runs is recorded under the old id, which no longer reaches the device, so it is stopped.
	if moving != nil {
		h.outputs.For(from).Detach(moving)
		h.outputs.For(to).Attach(ctx, moving)
	}
	return nil
}
