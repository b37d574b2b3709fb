package hub

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// Tenants gives each tenant a hub of its own, so that nothing in memory is shared between
// two. A hub is made on first use, and one with no device in use runs no goroutine or timer.
type Tenants struct {
	home *Hub

	mu     sync.Mutex
	others map[string]*tenancy
	closed bool
}

type tenancy struct {
	hub      *Hub
	holders  int
	lastUsed time.Time
}

// NewTenants takes the default tenant's hub. The others share its database, profiles and
// limits, but not its radio or keys. The caller closes home, after Close.
func NewTenants(home *Hub) *Tenants { return &Tenants{home: home, others: map[string]*tenancy{}} }

// Hold returns a tenant's hub, which must not be used after release.
func (t *Tenants) Hold(tenant string) (h *Hub, release func()) {
	if tenant == t.home.tenant {
		return t.home, func() {}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	held := t.others[tenant]
	if held == nil {
		from := t.home.settings
		held = &tenancy{hub: New(nothingInRange{}, t.home.store, tenant, Settings{
			DefaultAccess: from.DefaultAccess, IdleTimeout: from.IdleTimeout, OutputLimits: from.OutputLimits, Serving: from.Serving, BatchAudit: from.BatchAudit,
		})}
		held.hub.profiles, held.hub.cutOff, t.others[tenant] = t.home.profiles, t.home.cutOff, held
		if t.closed {
			held.hub.end()
		}
	}
	held.holders++
	return held.hub, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		held.holders--
		held.lastUsed = time.Now()
	}
}

// Run forgets the hubs that have long been unused, until ctx ends.
func (t *Tenants) Run(ctx context.Context) {
	ticker := time.NewTicker(keepTryingFor / 4)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			for _, h := range t.takeUnused() {
				h.drain()
			}
		}
	}
}

// takeUnused waits out the longest run, and then the time for which its stop could still be retried.
func (t *Tenants) takeUnused() (unused []*Hub) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for tenant, held := range t.others {
		if held.holders == 0 && time.Since(held.lastUsed) > LongestRunSeconds*time.Second+keepTryingFor && len(held.hub.openSessions()) == 0 {
			unused = append(unused, held.hub)
			delete(t.others, tenant)
		}
	}
	return unused
}

func (t *Tenants) all() []*Hub {
	t.mu.Lock()
	defer t.mu.Unlock()
	hubs := []*Hub{t.home}
	for _, held := range t.others {
		hubs = append(hubs, held.hub)
	}
	return hubs
}

// Census counts what is in use, across tenants.
type Census struct {
	Tenants, Bridges, Links, Outputs, Unconfirmed int
}

// Census is as of now.
func (t *Tenants) Census() (c Census) {
	count := map[bool]int{true: 1}
	for _, h := range t.all() {
		c.Tenants, c.Bridges = c.Tenants+1, c.Bridges+h.edges.Attached()
		h.mu.Lock()
		for _, s := range h.sessions {
			c.Links, c.Outputs, c.Unconfirmed = c.Links+count[s.link != nil], c.Outputs+count[s.driver != nil], c.Unconfirmed+count[s.lastStop != nil && !s.lastStop.Confirmed]
		}
		h.mu.Unlock()
	}
	return c
}

// SetCutOff says whether other instances have lost their way to this one. No output runs meanwhile, since a stop might not arrive.
func (t *Tenants) SetCutOff(cutOff bool) { t.home.cutOff.Store(cutOff) }

// StopOutputs begins to stop every tenant's, and lets no other start. Calls of other kinds go on.
func (t *Tenants) StopOutputs() {
	for _, h := range t.all() {
		h.mu.Lock()
		h.allStoppedAt = math.MaxUint64
		for _, s := range h.sessions {
			if s.driver != nil {
				s.driver.stopBecause(stoppedByExit)
			}
		}
		h.mu.Unlock()
	}
}

// Close stops every tenant's outputs at once, the default tenant's too, and refuses further calls.
func (t *Tenants) Close() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	var all sync.WaitGroup
	for _, h := range t.all() {
		all.Go(h.drain)
	}
	all.Wait()
}

// EndCredential stops what a credential has running, and discards what waits for it.
func (h *Hub) EndCredential(credential string) {
	const reason = "the credential that started it was revoked"
	if !h.enter() {
		return
	}
	defer h.busy.Done()
	written, _ := h.rawWrites().Entries() // the owner's Stop reports one that cannot be read
	for _, e := range written {
		if e.Credential == credential && h.pursueRawWrite(e) {
			h.busy.Go(func() {
				if !h.stopEntry(context.Background(), e, reason).Confirmed {
					h.keepTryingToStop(e)
				}
			})
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, s := range h.sessions {
		if s.driver != nil && s.driver.latest.credential == credential {
			s.driver.stopBecause(reason)
		}
	}
	for _, s := range h.streams {
		if s.credential == credential {
			s.discard(ble.Errorf(ble.GuardDenied, "the credential was revoked"))
			s.expiry.Reset(0)
		}
	}
}

// nothingInRange is the radio of a tenant that has no local one.
type nothingInRange struct{}

func (nothingInRange) Name() string                                        { return "none" }
func (nothingInRange) Close() error                                        { return nil }
func (nothingInRange) Scan(context.Context, func(ble.Advertisement)) error { return nil }

func (nothingInRange) Connect(context.Context, string) (ble.Conn, error) {
	return nil, ble.Errorf(ble.DeviceUnavailable, "no connected device has this identifier")
}
