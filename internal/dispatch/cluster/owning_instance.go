package cluster

import (
	"context"
	"sync"
	"time"
)

// maxKnownOwningInstances bounds how many tenants' owning instances are remembered. At the bound, all are forgotten.
const maxKnownOwningInstances = 100_000

// ownership records that this instance owns a tenant.
type ownership struct {
	// sockets counts the tenant's sockets. The ownership ends with the last one.
	sockets int
	// since is when the ownership began, in Unix microseconds.
	since int64
}

// Claim makes this instance the tenant's owning instance. Call it once for each socket, and call release when the
// socket closes. The instance owns the tenant until every claim has been released.
func (n *Node) Claim(tenant string) (release func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	o := n.owned[tenant]
	if o == nil {
		o = &ownership{since: time.Now().UnixMicro()}
		n.owned[tenant] = o
		if n.current != nil {
			n.current.ownershipChangedLocked(tenant)
		}
	}
	o.sockets++
	return sync.OnceFunc(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		o.sockets--
		if o.sockets > 0 {
			return
		}
		delete(n.owned, tenant)
		if n.current != nil {
			n.current.ownershipChangedLocked(tenant)
		}
	})
}

// Owns reports whether this instance is the tenant's owning instance.
func (n *Node) Owns(tenant string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.owned[tenant] != nil
}

// ownershipChangedLocked subscribes to the tenant's channel if this instance owns the tenant, and unsubscribes if it
// does not. That happens in the background, because Redis may be slow.
func (s *redisSession) ownershipChangedLocked(tenant string) {
	s.changedTenants[tenant] = true
	if !s.updatingSubscriptions {
		s.updatingSubscriptions = true
		s.tasks.Go(s.updateSubscriptions)
	}
}

func (s *redisSession) updateSubscriptions() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for len(s.changedTenants) > 0 {
		tenants := s.changedTenants
		s.changedTenants = map[string]bool{}
		for tenant := range tenants {
			change := s.subscription.Unsubscribe
			if s.owned[tenant] != nil {
				change = s.subscription.Subscribe
			}
			s.mu.Unlock()
			if err := change(tenantChannel + tenant); err != nil {
				s.end(err)
			}
			s.mu.Lock()
		}
	}
	s.updatingSubscriptions = false
}

// announceClaim tells any other instance that believes it owns the tenant that this one does too. Two instances can
// believe so after a race or an outage, and each then has only its own sockets.
func (s *redisSession) announceClaim(tenant string) {
	s.mu.Lock()
	o := s.owned[tenant]
	s.mu.Unlock()
	if o != nil {
		// A failure ends the session, and the next session announces the claim again.
		_, _ = s.publish(tenantChannel+tenant, message{Kind: kindClaim, Tenant: tenant, Since: o.since})
	}
}

// resolveClaimLocked handles another instance's claim to a tenant. If this instance owns the tenant too, the older
// claim wins, and the lower address breaks a tie.
func (s *redisSession) resolveClaimLocked(theirs message) {
	ours := s.owned[theirs.Tenant]
	if ours == nil {
		return
	}
	theyWin := theirs.Since < ours.since || theirs.Since == ours.since && theirs.From < s.address
	if theyWin {
		s.tasks.Go(func() { s.handler.Evict(theirs.Tenant) })
	} else {
		s.tasks.Go(func() { s.announceClaim(theirs.Tenant) })
	}
}

// findOwningInstance returns the address of the tenant's owning instance. The address is empty if this instance owns
// the tenant, or none does.
func (n *Node) findOwningInstance(ctx context.Context, tenant string) (address string, err error) {
	n.mu.Lock()
	ownedHere := n.owned[tenant] != nil
	if n.current != nil {
		address = n.current.knownOwningInstances[tenant]
	}
	n.mu.Unlock()
	if ownedHere {
		return "", nil
	}
	if address != "" {
		return address, nil
	}
	answers, err := n.ask(ctx, tenantChannel+tenant, message{Kind: kindWho, Tenant: tenant}, silenceLimit)
	switch {
	case len(answers) > 0:
		n.rememberOwningInstance(tenant, answers[0].From)
		return answers[0].From, nil
	case err != nil:
		return "", ErrNotSent
	}
	return "", nil
}

func (n *Node) rememberOwningInstance(tenant, address string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.current == nil {
		return
	}
	if len(n.current.knownOwningInstances) >= maxKnownOwningInstances {
		clear(n.current.knownOwningInstances)
	}
	n.current.knownOwningInstances[tenant] = address
}

func (n *Node) forgetOwningInstance(tenant string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.current != nil {
		delete(n.current.knownOwningInstances, tenant)
	}
}
