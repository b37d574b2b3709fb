package firmware

import (
	"context"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/jobs"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// DefaultWait is how many seconds a call waits for its job. Several clients give up on a call after 60.
const DefaultWait = 45.0

// define is hub.Define for an operation that may take minutes. For a caller that can come back, it runs as a job. Any
// other caller, such as a command line or a workflow, waits for it, and ends it by hanging up.
func define[Request any](
	name string, body func(context.Context, *hub.Call, Request) (*Result, error),
) *hub.Operation[Request, *Result] {
	op := hub.Define(name, body)
	run := func(ctx context.Context, h *hub.Hub, caller hub.Caller, req Request) (*Result, error) {
		if !caller.KeepListening || caller.OnRunning != nil {
			return op.Run(ctx, h, caller, req)
		}
		if caller.Tick == 0 {
			caller.Tick = hub.Tick() // so that a stop which comes before the job has begun overtakes it
		}
		work := func(ctx context.Context, onStep func(string)) (results.Result, error) {
			later := caller
			later.OnStep = onStep
			return op.Run(ctx, h, later, req)
		}
		return hub.Define(name, startJob).Run(ctx, h, caller, work)
	}
	return &hub.Operation[Request, *Result]{Run: run}
}

// startJob uses no device, so only the job itself is in the audit log. The job reads its file while this still waits.
func startJob(ctx context.Context, c *hub.Call, work jobs.Work) (*Result, error) {
	job, err := c.Jobs().Start(c.Caller.Credential, work)
	if err != nil {
		return nil, err
	}
	result, err := await(ctx, c, job, DefaultWait*time.Second)
	if ctx.Err() != nil {
		job.Cancel() // its caller has not been told of it, and has given up
		return await(ctx, c, job, 0)
	}
	return result, err
}

// JobRequest waits for a job, or cancels it.
type JobRequest struct {
	Job         string  `json:"job,omitempty" jsonschema:"From an earlier result. Default: your latest."`
	WaitSeconds float64 `json:"wait_seconds,omitempty" minimum:"0" maximum:"600" jsonschema:"Seconds to wait for it to end. Default 45."`
	Cancel      bool    `json:"cancel,omitempty" jsonschema:"End it now. Default false."`
}

// Job returns a job's result, or its progress if it has not ended.
var Job = hub.Define("firmware_job", func(ctx context.Context, c *hub.Call, req JobRequest) (*Result, error) {
	longest, err := c.Seconds("wait_seconds", req.WaitSeconds)
	if err != nil {
		return nil, err
	}
	job, err := c.Jobs().Find(c.Caller.Credential, req.Job)
	if err != nil {
		return nil, err
	}
	if req.Cancel {
		job.Cancel()
	}
	return await(ctx, c, job, longest)
})

func await(ctx context.Context, c *hub.Call, job *jobs.Job, longest time.Duration) (*Result, error) {
	ended, err := job.Await(ctx, longest, func(step string) { c.Announce("%s", step) })
	if err != nil {
		return nil, err
	}
	if result, hasEnded := ended.(*Result); hasEnded {
		return new(*result), nil
	}
	const next = "It has not finished. Call ble_firmware_job until the status is no longer running."
	return &Result{Status: Running, Job: job.ID, Progress: job.Step(), Next: next}, nil
}
