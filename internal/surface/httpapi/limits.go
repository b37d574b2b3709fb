package httpapi

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
)

// DefaultCallsPerSecond is each credential's steady allowance. It may use five seconds' worth at once.
const DefaultCallsPerSecond = 20

const (
	recheckAfter   = 20 * time.Millisecond
	headerTimeout  = 10 * time.Second
	bodyTimeout    = 10 * time.Second
	writeTimeout   = 20 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 32 << 10
	// maxBodyBytes is for everything but MCP.
	maxBodyBytes = 64 << 10
	// maxInProgress bounds a credential's calls at one time, since one can listen for minutes.
	maxInProgress = 64
	// tenantShare is how many credentials' allowances one tenant can use at once.
	tenantShare = 5
	// refusalDelay slows a caller that retries at once, whose refusals would otherwise cost others their turn.
	refusalDelay = 25 * time.Millisecond
	// maxTenantStreams bounds a tenant's SSE sessions.
	maxTenantStreams = 256
)

type limits struct {
	// Listing has its own allowance, because some clients list the tools before each call, even a stop.
	calls, tenants, listings, registrations *auth.Limiter
	perSecond                               float64

	connections *connections

	// draining refuses new calls, while those that calling counts finish.
	draining atomic.Bool
	calling  atomic.Int64

	mu         sync.Mutex
	inProgress map[string]int
}

func newLimits(perSecond float64, mostConnections int) *limits {
	burst := max(int(5*perSecond), 1)
	return &limits{
		calls: auth.NewLimiter(perSecond, burst), tenants: auth.NewLimiter(tenantShare*perSecond, tenantShare*burst),
		listings:      auth.NewLimiter(max(perSecond, DefaultCallsPerSecond), max(burst, 100)),
		registrations: auth.NewLimiter(0.5, 30), perSecond: perSecond, inProgress: map[string]int{},
		connections: newConnections(mostConnections),
	}
}

func tooMany(format string, args ...any) error {
	return refusal(http.StatusTooManyRequests, ble.DeviceUnavailable, "rate limit: "+fmt.Sprintf(format, args...),
		"Nothing was done; wait a second and try again. A stop is never limited.").Retry().With("limit", "rate")
}

// admit counts one call, until done. It is not asked about a stop.
func (l *limits) admit(who auth.Proof) (done func(), err error) {
	if err := l.allow(who); err != nil {
		time.Sleep(refusalDelay + rand.N(2*refusalDelay)) // so that they do not all come back at once
		return nil, err
	}
	if err := l.connections.roomForCall(who); err != nil {
		return nil, err
	}
	release, err := l.occupy(who.ID, maxInProgress, "this credential already has %d calls in progress")
	if err != nil {
		return nil, err
	}
	l.calling.Add(1)
	return func() {
		release()
		l.calling.Add(-1)
	}, nil
}

func (l *limits) allow(who auth.Proof) error {
	switch {
	case l.draining.Load():
		return refusal(http.StatusServiceUnavailable, ble.DeviceUnavailable, "this instance is shutting down, so nothing was done", "Try again in a moment.").Retry()
	case who.Outage != nil:
		return databaseDown(who.Outage)
	case !l.calls.Allow(who.ID):
		return tooMany("this credential may make %v calls a second", l.perSecond)
	// A browser's calls are not counted, so that agents cannot crowd out a revocation.
	case who.Kind != auth.Session && !l.tenants.Allow(who.Tenant):
		return tooMany("this tenant's tokens and apps may make %v calls a second between them", tenantShare*l.perSecond)
	}
	return nil
}

func (l *limits) occupy(key string, most int, refusal string) (done func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inProgress[key] >= most {
		return nil, tooMany(refusal, most)
	}
	l.inProgress[key]++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.inProgress[key]--; l.inProgress[key] == 0 {
			delete(l.inProgress, key)
		}
	}, nil
}

// readBody takes the whole body, so that nothing later waits on a slow caller.
func (r *request) readBody(audience audience) (err error) {
	limit := int64(maxBodyBytes)
	if audience.mcp {
		limit = mcpserver.MaxMessageBytes
	}
	if r.ContentLength == 0 {
		return nil
	} else if r.ContentLength <= limit {
		r.body, err = io.ReadAll(io.LimitReader(r.Body, limit+1))
	}
	switch {
	case r.ContentLength > limit || int64(len(r.body)) > limit:
		r.w.Header().Set("Connection", "close")
		return refusal(http.StatusRequestEntityTooLarge, ble.ConfigError, fmt.Sprintf("the body is larger than %d KiB", limit>>10), "Send less at once.")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return refusal(http.StatusRequestTimeout, ble.Timeout, fmt.Sprintf("the body did not arrive within %v", bodyTimeout), "Send the request again.").Retry()
	case err != nil:
		return refusal(http.StatusBadRequest, ble.ConfigError, "the body was cut short", "Send the request again.")
	}
	_ = http.NewResponseController(r.w).SetReadDeadline(time.Time{}) // or it would cancel a long call
	return nil
}

// patientWriter gives each write its own deadline, so that a stream can last while its reader keeps up, and no longer.
type patientWriter struct{ http.ResponseWriter }

func (w patientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w patientWriter) within(write func(*http.ResponseController) error) error {
	controller := http.NewResponseController(w.ResponseWriter)
	_ = controller.SetWriteDeadline(time.Now().Add(writeTimeout)) // a test's recorder has no deadlines
	defer func() { _ = controller.SetWriteDeadline(time.Time{}) }()
	return write(controller)
}

func (w patientWriter) Write(p []byte) (n int, err error) {
	err = w.within(func(*http.ResponseController) (err error) {
		n, err = w.ResponseWriter.Write(p)
		return err
	})
	return n, err
}

func (w patientWriter) FlushError() error { return w.within((*http.ResponseController).Flush) }
