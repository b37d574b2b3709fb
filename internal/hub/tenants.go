package hub

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/radios"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// keptFor is how long an unused hub is kept. It outlasts the longest run, and the time for which its stop is retried.
const keptFor = access.LongestRunSeconds*time.Second + output.RetryFor

// Tenants gives each tenant a hub of its own, so that two tenants share nothing in memory. A hub is made on first use,
// and one with no device in use runs no goroutine or timer.
type Tenants struct {
	defaultHub *Hub

	mu     sync.Mutex
	others map[string]*tenancy
	closed bool
}

type tenancy struct {
	hub      *Hub
	holders  int
	lastUsed time.Time
}

// NewTenants takes the default tenant's hub. The others share its database, profiles and limits, but not its radio or
// keys. The caller closes defaultHub, after Close.
func NewTenants(defaultHub *Hub) *Tenants {
	return &Tenants{defaultHub: defaultHub, others: map[string]*tenancy{}}
}

// Hold returns a tenant's hub, which must not be used after release.
func (t *Tenants) Hold(tenant string) (h *Hub, release func()) {
	if tenant == t.defaultHub.tenant {
		return t.defaultHub, func() {}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	held := t.others[tenant]
	if held == nil {
		held = &tenancy{hub: t.newHub(tenant)}
		t.others[tenant] = held
		if t.closed {
			held.hub.parts.Outputs.Shutdown()
			held.hub.life.End()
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

func (t *Tenants) newHub(tenant string) *Hub {
	from := t.defaultHub
	settings := Settings{
		DefaultAccess: from.settings.DefaultAccess,
		IdleTimeout:   from.settings.IdleTimeout,
		OutputLimits:  from.settings.OutputLimits,
		Serving:       from.settings.Serving,
		BatchAudit:    from.settings.BatchAudit,
	}
	return assemble(radios.None{}, from.store, tenant, settings, from.parts.Explainer.Profiles, from.parts.CutOff)
}

// Run forgets the hubs that have long been unused, until ctx ends.
func (t *Tenants) Run(ctx context.Context) {
	ticker := time.NewTicker(keptFor / 8)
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

func (t *Tenants) takeUnused() (unused []*Hub) {
	t.mu.Lock()
	defer t.mu.Unlock()
	isConnected := func(s *session.Session) bool { return s.Info().Device.Connected }
	for tenant, held := range t.others {
		isIdle := held.holders == 0 && time.Since(held.lastUsed) > keptFor
		if isIdle && !slices.ContainsFunc(held.hub.parts.Sessions.All(), isConnected) {
			unused = append(unused, held.hub)
			delete(t.others, tenant)
		}
	}
	return unused
}

func (t *Tenants) all() []*Hub {
	t.mu.Lock()
	defer t.mu.Unlock()
	hubs := []*Hub{t.defaultHub}
	for _, held := range t.others {
		hubs = append(hubs, held.hub)
	}
	return hubs
}

// Census counts what is in use, across tenants.
type Census struct {
	Tenants, Bridges, Links, Outputs, Unconfirmed int
}

// Census counts what is in use now.
func (t *Tenants) Census() (c Census) {
	for _, h := range t.all() {
		c.Tenants++
		c.Bridges += h.Bridges().Attached()
		for _, s := range h.parts.Sessions.All() {
			info := s.Info()
			supervisor := h.parts.Outputs.For(info.Device.ID)
			if info.HasLink {
				c.Links++
			}
			if supervisor.Running() != nil {
				c.Outputs++
			}
			if last := supervisor.LastStop(); last != nil && last.Problem != nil {
				c.Unconfirmed++
			}
		}
	}
	return c
}

// SetCutOff says whether other instances are unable to reach this one. No output runs while that lasts, since a stop
// might not arrive.
func (t *Tenants) SetCutOff(cutOff bool) {
	t.defaultHub.parts.CutOff.Store(cutOff)
	if cutOff {
		for _, h := range t.all() {
			h.parts.Outputs.EndPrograms(output.InstancesCutOff)
		}
	}
}

// StopOutputs begins to stop every tenant's outputs, and lets no other start. Calls that change no device go on.
func (t *Tenants) StopOutputs() {
	for _, h := range t.all() {
		h.parts.Outputs.Shutdown()
	}
}

// ShareLatches is called at start-up. It writes to a shared database each Stop that never reached it.
func (t *Tenants) ShareLatches() {
	for _, tenant := range t.defaultHub.stops.TenantsWithUnsharedLatch() {
		h, release := t.Hold(tenant)
		_ = h.stops.ShareLatch(h.life.Context()) // it goes on trying
		release()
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
