// Package ratelimit decides whether the server takes on a call. It limits how often each credential and each tenant may
// call, and how much they may have in progress. It refuses all calls during shutdown, or while the database is down.
//
// A stop is never limited, so callers must not ask this package about one.
package ratelimit

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
)

// DefaultCallsPerSecond is the steady rate that each credential is allowed.
const DefaultCallsPerSecond = 20

const (
	// burstSeconds is how many seconds' worth of its rate a credential may use at once.
	burstSeconds = 5
	// tenantShare is a tenant's rate, as a multiple of the rate of one credential.
	tenantShare = 5
	// maxCallsInProgress bounds the calls that one credential has at a time, since a call can listen for minutes.
	maxCallsInProgress = 64
	// maxTenantStreams bounds a tenant's SSE sessions and remote radios, counted together.
	maxTenantStreams = 256
	// refusalDelay is the least time for which a refusal is held back. Without it, a caller that retries at once would
	// keep the server busy with refusals, and delay other callers.
	refusalDelay = 25 * time.Millisecond
)

// Limits holds the allowances of one server. It is safe for concurrent use.
type Limits struct {
	perSecond   float64
	roomForCall func(auth.Proof) error

	credentialRate, tenantRate, listingRate *auth.Limiter
	callsByCredential, streamsByTenant      counter

	draining        atomic.Bool
	callsInProgress atomic.Int64
}

// New returns limits that allow each credential perSecond calls a second. roomForCall returns an error if the server
// has too few connections left to take on a call from that caller.
func New(perSecond float64, roomForCall func(auth.Proof) error) *Limits {
	burst := max(int(burstSeconds*perSecond), 1)
	listingBurst := max(burst, burstSeconds*DefaultCallsPerSecond)
	return &Limits{
		perSecond:      perSecond,
		roomForCall:    roomForCall,
		credentialRate: auth.NewLimiter(perSecond, burst),
		tenantRate:     auth.NewLimiter(tenantShare*perSecond, tenantShare*burst),
		listingRate:    auth.NewLimiter(max(perSecond, DefaultCallsPerSecond), listingBurst),
	}
}

// Admit applies every limit to one call. The call counts as in progress until done is called.
func (l *Limits) Admit(who auth.Proof) (done func(), err error) {
	if err := l.Allow(who); err != nil {
		// The delay is random, so that refused callers do not all come back at once.
		time.Sleep(refusalDelay + rand.N(2*refusalDelay))
		return nil, err
	}
	if err := l.roomForCall(who); err != nil {
		return nil, err
	}
	if !l.callsByCredential.tryAdd(who.ID, maxCallsInProgress) {
		return nil, tooMany("this credential already has %d calls in progress", maxCallsInProgress)
	}
	l.callsInProgress.Add(1)
	return func() {
		l.callsByCredential.remove(who.ID)
		l.callsInProgress.Add(-1)
	}, nil
}

// Allow counts one call against the caller's rates. Unlike Admit, it does not count the call as in progress.
func (l *Limits) Allow(who auth.Proof) error {
	if l.Draining() {
		return httperror.New(http.StatusServiceUnavailable, ble.DeviceUnavailable,
			"this instance is shutting down, so nothing was done", "Try again in a moment.").Retry()
	}
	if who.Outage != nil {
		return DatabaseDown(who.Outage)
	}
	if !l.credentialRate.Allow(who.ID) {
		return tooMany("this credential may make %v calls a second", l.perSecond)
	}
	// A browser is not held to the tenant's rate, so that busy agents cannot keep the owner from revoking them.
	if who.Kind == auth.Session {
		return nil
	}
	if !l.tenantRate.Allow(who.Tenant) {
		return tooMany("this tenant's tokens and apps may make %v calls a second between them", tenantShare*l.perSecond)
	}
	return nil
}

// Wait is like Allow, but it waits until the call is allowed, or ctx ends.
func (l *Limits) Wait(ctx context.Context, who auth.Proof) error {
	const retryEvery = 20 * time.Millisecond
	for l.Allow(who) != nil {
		select {
		case <-time.After(retryEvery):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// AllowListing counts one listing of the tools. Listing has a rate of its own, because some clients list the tools
// before each call, even before a stop.
func (l *Limits) AllowListing(who auth.Proof) error {
	if !l.listingRate.Allow(who.ID) {
		return tooMany("the tools are being listed too often")
	}
	return nil
}

// AdmitStream counts an SSE session or a remote radio of the tenant, until done is called.
func (l *Limits) AdmitStream(tenant string) (done func(), err error) {
	if !l.streamsByTenant.tryAdd(tenant, maxTenantStreams) {
		return nil, tooMany("this tenant already has %d SSE sessions; use /mcp", maxTenantStreams)
	}
	return func() { l.streamsByTenant.remove(tenant) }, nil
}

// StartDraining refuses all further calls, because the server is shutting down.
func (l *Limits) StartDraining() { l.draining.Store(true) }

// Draining reports whether StartDraining has been called.
func (l *Limits) Draining() bool { return l.draining.Load() }

// WaitForCalls returns when every admitted call is done, or when the timeout has passed.
func (l *Limits) WaitForCalls(timeout time.Duration) {
	deadline := time.Now().Add(timeout)
	for l.callsInProgress.Load() > 0 && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
}

func tooMany(format string, args ...any) error {
	return httperror.New(http.StatusTooManyRequests, ble.DeviceUnavailable, "rate limit: "+fmt.Sprintf(format, args...),
		"Nothing was done; wait a second and try again. A stop is never limited.").Retry().With("limit", "rate")
}

// DatabaseDown is the refusal that a caller gets while the database is failing. It leaves out the text of cause, which
// may say where the database is.
func DatabaseDown(cause error) error {
	if errors.Is(cause, store.ErrReplaced) {
		return httperror.New(http.StatusServiceUnavailable, ble.DeviceUnavailable,
			"the server's database was deleted or replaced while it was running",
			"Ask the operator to restart the server; stopping still works.")
	}
	return httperror.New(http.StatusServiceUnavailable, ble.DeviceUnavailable,
		"the server cannot reach its database", "Try again shortly; stopping still works.").Retry()
}
