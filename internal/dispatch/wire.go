package dispatch

import (
	"encoding/json"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
)

// This file has the JSON that passes between instances.

// request is a call on its way to another instance. With Session, it is instead a message for an SSE session there.
type request struct {
	hub.Caller
	Tenant string
	// Tool is the Name of a catalog.Call.
	Tool      string
	Session   string
	Arguments []byte
	Stops     bool
	// LatchOnly asks an instance to turn the latch on, and do nothing else. It need not be the owning instance.
	LatchOnly bool
	// WantsSteps says that the caller has an OnStep callback, and Attends that it has OnRunning.
	WantsSteps, Attends bool
	// Waited is how long the call had been at the first instance. It lets the receiver tell whether a stop came later.
	Waited time.Duration
	SentAt time.Time
}

func encodeCall(tenant string, call catalog.Call) []byte {
	return cleanjson.Verbatim(request{
		Caller:     call.Caller,
		Tenant:     tenant,
		Tool:       call.Name,
		Arguments:  call.Arguments,
		Stops:      call.Effect.Stops,
		WantsSteps: call.Caller.OnStep != nil,
		Attends:    call.Caller.OnRunning != nil,
		Waited:     hub.SinceTick(call.Caller.Tick),
		SentAt:     time.Now(),
	})
}

// answer is another instance's reply to a request. It has a result or an error.
type answer struct {
	Result json.RawMessage `json:",omitempty"`
	Error  *ble.Error      `json:",omitempty"`
	// Status is the error's HTTP status.
	Status int `json:",omitempty"`
}

func decodeAnswer(encoded []byte) (results.Result, error) {
	var a answer
	if err := json.Unmarshal(encoded, &a); err != nil {
		return nil, err
	}
	if a.Error != nil {
		return nil, a.Error.Received().CausedBy(httperror.Status(a.Status))
	}
	return decodeResult(a.Result)
}

// encodedResult is a result that another instance has encoded. It is passed on as it is.
type encodedResult struct {
	results.Outcome
	encoded json.RawMessage
}

func (r *encodedResult) MarshalJSON() ([]byte, error) { return r.encoded, nil }

func decodeResult(encoded json.RawMessage) (results.Result, error) {
	result := &encodedResult{encoded: encoded}
	if encoded == nil {
		return result, nil
	}
	return result, json.Unmarshal(encoded, &result.Outcome)
}

// progress is one call of OnStep or of OnRunning.
type progress struct {
	Step    string          `json:",omitempty"`
	Running json.RawMessage `json:",omitempty"`
	Left    time.Duration   `json:",omitempty"`
}

// sendingProgress returns the caller of a request, with callbacks that send its progress back.
func (r request) sendingProgress(send func([]byte)) hub.Caller {
	caller := r.Caller
	if r.WantsSteps {
		caller.OnStep = func(step string) { send(cleanjson.Verbatim(progress{Step: step})) }
	}
	if r.Attends {
		caller.OnRunning = func(begun results.Result, left time.Duration) {
			send(cleanjson.Verbatim(progress{Running: cleanjson.Verbatim(begun), Left: left}))
		}
	}
	return caller
}

// receiveProgress passes what sendingProgress sends to a caller's callbacks. It is nil if the caller has none.
func receiveProgress(caller hub.Caller) func([]byte) {
	if caller.OnStep == nil && caller.OnRunning == nil {
		return nil
	}
	return func(encoded []byte) {
		var p progress
		if err := json.Unmarshal(encoded, &p); err != nil {
			return // progress is a courtesy, and the call goes on without it
		}
		if p.Step != "" && caller.OnStep != nil {
			caller.OnStep(p.Step)
		}
		if p.Running == nil || caller.OnRunning == nil {
			return
		}
		if begun, err := decodeResult(p.Running); err == nil {
			caller.OnRunning(begun, p.Left)
		}
	}
}
