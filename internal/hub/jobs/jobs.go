// Package jobs keeps work that outlasts the call which began it, so that an agent can come back for its result.
package jobs

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/support/lifetime"
)

// maxJobs bounds a tenant's jobs. At the bound, the oldest that has ended is forgotten, or else a new one is refused.
const maxJobs = 32

// Registry is one tenant's jobs. It is safe for concurrent use.
type Registry struct {
	Life *lifetime.Group

	mu sync.Mutex
	// jobs has the oldest first.
	jobs []*Job
}

// Job is one piece of work. Only the credential that began it can reach it.
type Job struct {
	ID         string
	credential string
	cancel     context.CancelFunc
	step       atomic.Value
	// done is closed once result or err is set.
	done   chan struct{}
	result results.Result
	err    error
}

// Work is what a job does. It reports each step that it reaches.
type Work func(ctx context.Context, onStep func(string)) (results.Result, error)

// Start begins a job, which ends with the hub at the latest. Call it only from within an operation.
func (r *Registry) Start(credential string, work Work) (*Job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.jobs) == maxJobs {
		oldest := slices.IndexFunc(r.jobs, (*Job).hasEnded)
		if oldest < 0 {
			return nil, ble.Errorf(ble.DeviceUnavailable, "%d jobs are already running", maxJobs).Retry().
				WithHint("Wait for one to end; nothing was begun.")
		}
		r.jobs = slices.Delete(r.jobs, oldest, oldest+1)
	}
	ctx, cancel := context.WithCancel(r.Life.Context())
	j := &Job{ID: strings.ToLower(rand.Text()[:10]), credential: credential, cancel: cancel, done: make(chan struct{})}
	j.step.Store("Starting")
	r.jobs = append(r.jobs, j)
	r.Life.Go(func() {
		defer close(j.done)
		defer cancel()
		j.result, j.err = work(ctx, func(step string) { j.step.Store(step) })
	})
	return j, nil
}

// Find returns a credential's job, or its latest one if id is empty.
func (r *Registry) Find(credential, id string) (*Job, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range slices.Backward(r.jobs) {
		if j.credential == credential && (id == "" || id == j.ID) {
			return j, nil
		}
	}
	return nil, ble.Errorf(ble.ConfigError, "there is no such job; jobs are forgotten when Gattkeeper restarts").
		WithHint("List the device's images to see how far it got.")
}

// CancelCredential cancels the jobs of a credential that has been revoked.
func (r *Registry) CancelCredential(credential string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, j := range r.jobs {
		if j.credential == credential {
			j.cancel()
		}
	}
}

func (j *Job) hasEnded() bool {
	select {
	case <-j.done:
		return true
	default:
		return false
	}
}

// Step is the latest step that the job has reported.
func (j *Job) Step() string {
	step, _ := j.step.Load().(string)
	return step
}

// Cancel ends the job, and waits until it has.
func (j *Job) Cancel() {
	j.cancel()
	<-j.done
}

// Await waits for the job to end, for a while or until ctx does, and passes its steps to onStep meanwhile. It returns
// neither a result nor an error if the job is still running. Several callers may get the same result, so none may
// change it.
func (j *Job) Await(ctx context.Context, longest time.Duration, onStep func(string)) (results.Result, error) {
	const reportEvery = 250 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	for !j.hasEnded() {
		if ctx.Err() != nil {
			return nil, nil
		}
		onStep(j.Step())
		select {
		case <-j.done:
		case <-ctx.Done():
		case <-time.After(reportEvery):
		}
	}
	return j.result, j.err
}
