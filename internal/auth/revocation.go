package auth

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/store"
)

const (
	// pollEvery is how soon a revocation by another process closes what is open here. Each poll is one query, however
	// many credentials are in use.
	pollEvery = 250 * time.Millisecond
	// repeatFor is how long a revocation is acted on again. That catches a request that was
	// checked just before it, and covers the difference between two machines' clocks.
	repeatFor  = 30 * time.Second
	sweepEvery = time.Hour
)

// use tracks a credential that has a request or a socket open. life ends when the credential is revoked.
type use struct {
	life    context.Context
	end     context.CancelCauseFunc
	holders int
}

// Hold returns a context that ends, with the cause ErrInvalid, when c is revoked.
func (a *Authority) Hold(c Credential) (life context.Context, release func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	u := a.inUse[c.ID]
	if u == nil {
		u = &use{}
		u.life, u.end = context.WithCancelCause(context.Background())
		a.inUse[c.ID] = u
	}
	u.holders++
	return u.life, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		u.holders--
		if u.holders == 0 {
			delete(a.inUse, c.ID)
		}
	}
}

func (a *Authority) cutOff(c Credential) {
	a.mu.Lock()
	if u := a.inUse[c.ID]; u != nil {
		u.end(ErrInvalid)
	}
	a.mu.Unlock()
	if a.OnRevoked != nil {
		a.OnRevoked(c)
	}
}

// Run acts on revocations and expiries, and deletes old credentials, until ctx ends.
func (a *Authority) Run(ctx context.Context) {
	// Writes have their own goroutine, so that a busy database delays no revocation.
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() { a.maintain(ctx) })
	seenTo := time.Now()
	abandoned := false
	every(ctx, pollEvery, func() {
		asked := time.Now()
		revoked, err := a.store.RevokedSince(ctx, seenTo.Add(-repeatFor))
		if err == nil { // after a failure, which every request reports, the next poll covers this period too
			seenTo = asked
		} else if errors.Is(err, store.ErrReplaced) && !abandoned {
			slog.Error("the database was deleted or replaced; " +
				"restart the server, which can only stop things until then")
			a.stopAllKnown()
			abandoned = true
		}
		for _, c := range revoked {
			a.cutOff(c)
		}
	})
}

// stopAllKnown calls OnRevoked for every remembered credential, which stops whatever each has running. It is for a
// database from which no revocation can arrive any more. It leaves sockets open, because a stop may need a bridge.
func (a *Authority) stopAllKnown() {
	if a.OnRevoked == nil {
		return
	}
	known := map[string]Credential{}
	a.mu.Lock()
	for _, generation := range a.remembered {
		for _, proof := range generation {
			known[proof.ID] = proof.Credential
		}
	}
	a.mu.Unlock()
	for _, c := range known {
		a.OnRevoked(c)
	}
}

func (a *Authority) maintain(ctx context.Context) {
	var swept time.Time
	every(ctx, time.Second, func() {
		a.noteUses(ctx)
		expired, _ := a.store.Expired(ctx) // after a failure, the next round finds them
		for _, c := range expired {
			_ = a.store.End(ctx, c.Tenant, c.ID) // likewise
		}
		if time.Since(swept) > sweepEvery {
			swept = time.Now()
			if err := a.store.SetMissingLapses(ctx, SoleUser, expiry(LapseAfter)); err != nil && ctx.Err() == nil {
				slog.Warn("credentials from an earlier version have no time to lapse yet; trying again in an hour",
					"error", err)
			}
			if err := a.store.SweepCredentials(ctx, swept.Add(-sweepEvery)); err != nil && ctx.Err() == nil {
				slog.Warn("expired credentials were not cleared away", "error", err)
			}
		}
	})
}

func every(ctx context.Context, period time.Duration, act func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			act()
		}
	}
}
