package cluster

import (
	"context"
	"sync"
	"time"
)

// maxFound bounds the homes that are remembered. They are all forgotten when it is reached.
const maxFound = 100_000

// residence is this instance's being a tenant's home.
type residence struct {
	sockets int
	since   int64
}

// Claim makes this instance the tenant's home, for as long as any socket has not called leave.
func (n *Node) Claim(tenant string) (leave func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	r := n.homes[tenant]
	if r == nil {
		r = &residence{since: time.Now().UnixMicro()}
		if n.homes[tenant] = r; n.era != nil {
			n.era.subscribeLocked(tenant)
		}
	}
	r.sockets++
	return sync.OnceFunc(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if r.sockets--; r.sockets == 0 {
			if delete(n.homes, tenant); n.era != nil {
				n.era.subscribeLocked(tenant)
			}
		}
	})
}

// subscribeLocked has the tenant's subscription brought in line with homes, in the background, since Redis may be slow.
func (e *era) subscribeLocked(tenant string) {
	if e.unsettled[tenant] = true; !e.settling {
		e.settling = true
		e.tasks.Go(e.settleSubscriptions)
	}
}

func (e *era) settleSubscriptions() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.unsettled) > 0 {
		tenants := e.unsettled
		e.unsettled = map[string]bool{}
		for tenant := range tenants {
			change := e.subscription.Unsubscribe
			if e.homes[tenant] != nil {
				change = e.subscription.Subscribe
			}
			e.mu.Unlock()
			if err := change(tenantChannel + tenant); err != nil {
				e.over(err)
			}
			e.mu.Lock()
		}
	}
	e.settling = false
}

// claim tells any other instance that thinks itself the home. Two can, after a race or an outage; each then has only its own sockets.
func (e *era) claim(tenant string) {
	e.mu.Lock()
	r := e.homes[tenant]
	e.mu.Unlock()
	if r != nil {
		_, _ = e.publish(tenantChannel+tenant, message{Kind: "claim", Tenant: tenant, Since: r.since}) // a failure ends the era, and the next claims again
	}
}

// contestLocked lets the older claim win.
func (e *era) contestLocked(theirs message) {
	switch ours := e.homes[theirs.Tenant]; {
	case ours == nil:
	case theirs.Since < ours.since || theirs.Since == ours.since && theirs.From < e.address:
		e.tasks.Go(func() { e.handler.Evict(theirs.Tenant) })
	default:
		e.tasks.Go(func() { e.claim(theirs.Tenant) })
	}
}

// IsHome reports whether this instance is the tenant's.
func (n *Node) IsHome(tenant string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.homes[tenant] != nil
}

// homeOf is empty if it is this instance, or there is none.
func (n *Node) homeOf(ctx context.Context, tenant string) (address string, err error) {
	n.mu.Lock()
	e, here := n.era, n.homes[tenant] != nil
	if e != nil {
		address = e.found[tenant]
	}
	n.mu.Unlock()
	if here {
		return "", nil
	} else if address != "" {
		return address, nil
	}
	answers, err := n.askHomes(ctx, message{Kind: "who", Tenant: tenant}, patience)
	if err != nil && len(answers) == 0 {
		return "", ErrNotSent
	} else if len(answers) == 0 {
		return "", nil
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if e = n.era; e != nil {
		if len(e.found) >= maxFound {
			clear(e.found)
		}
		e.found[tenant] = answers[0].From
	}
	return answers[0].From, nil
}

func (n *Node) forgetHome(tenant string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.era != nil {
		delete(n.era.found, tenant)
	}
}
