package hub

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/safety/output"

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
			held.hub.outputs.Shutdown()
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

// keptFor outlasts the longest run, and then the time for which its stop could still be retried.
const keptFor = LongestRunSeconds*time.Second + output.RetryFor

func (t *Tenants) takeUnused() (unused []*Hub) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for tenant, held := range t.others {
		if held.holders == 0 && time.Since(held.lastUsed) > keptFor && len(held.hub.openSessions()) == 0 {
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
		c.Tenants, c.Bridges = c.Tenants+1, c.Bridges+h.bridges.Attached()
		h.mu.Lock()
		for _, s := range h.sessions {
			last := h.lastStop(s.device.ID)
			c.Links += count[s.link != nil]
			c.Outputs += count[h.isRunningLocked(s)]
			c.Unconfirmed += count[last != nil && !last.Confirmed]
		}
		h.mu.Unlock()
	}
	return c
}

// SetCutOff says whether other instances have lost their way to this one. No output runs meanwhile, since a stop might not arrive.
func (t *Tenants) SetCutOff(cutOff bool) {
	t.home.cutOff.Store(cutOff)
	if cutOff {
		for _, h := range t.all() {
			h.outputs.EndPrograms(output.InstancesCutOff)
		}
	}
}

// StopOutputs begins to stop every tenant's, and lets no other start. Calls that change no device go on.
func (t *Tenants) StopOutputs() {
	for _, h := range t.all() {
		h.outputs.Shutdown()
	}
}

// tenantFile names the tenant of a journal, whose folder may be a hash.
const tenantFile = "tenant"

// ShareLatches is for a start, after a Stop that the database never got.
func (t *Tenants) ShareLatches() {
	outputs := filepath.Dir(t.home.outputs.Dir)
	folders, _ := os.ReadDir(outputs) // there may be none yet
	for _, folder := range folders {
		dir := filepath.Join(outputs, folder.Name())
		tenant, err := os.ReadFile(filepath.Join(dir, tenantFile))
		if latch, _ := output.Open(output.Config{Dir: dir}).Latch().Local(); latch.On && err == nil {
			h, release := t.Hold(string(tenant))
			_ = h.shareLatch(h.life) // it goes on trying
			release()
		}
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
	if !h.enter() {
		return
	}
	defer h.busy.Done()
	order := output.Order{Reason: output.CredentialRevoked, Tick: output.NextTick()}
	h.busy.Go(func() {
		h.outputs.Stop(context.Background(), order, output.Scope{Match: func(r output.Record) bool { return r.Credential == credential }})
	})
	h.mu.Lock()
	defer h.mu.Unlock()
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
