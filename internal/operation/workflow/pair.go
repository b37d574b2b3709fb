package workflow

import (
	"context"
	"os"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// checkPINs finds a passkey that cannot be had, before any device is reached.
func (r *runner) checkPINs(steps []*spec.Step) error {
	for _, step := range steps {
		if _, err := r.pin(step); err != nil {
			return err
		}
	}
	return nil
}

// pin returns a step's passkey, or "" if it has none. Its errors leave out the variable's name, in case that is the
// passkey itself.
func (r *runner) pin(step *spec.Step) (string, error) {
	switch {
	case step.PIN != nil:
		return step.PIN.String(), nil
	case step.PINEnv == "":
		return "", nil
	case !r.caller.Owner:
		return "", ble.Errorf(ble.GuardDenied, "the step on line %d has pin_env, which only the owner may use", step.Line).
			WithHint("Give `pin:` instead, or ask the owner to run it with `gattkeeper run`.")
	}
	pin := os.Getenv(string(step.PINEnv))
	if _, err := ble.ParsePasskey(pin); err != nil {
		const problem = "the variable that pin_env names, in the step on line %d, does not hold six digits"
		return "", ble.Errorf(ble.ConfigError, problem, step.Line).
			WithHint("Put the PIN in a variable, and give that variable's name.")
	}
	return pin, nil
}

func (r *runner) pair(ctx context.Context, caller hub.Caller, step *spec.Step) (results.Result, error) {
	pin, err := r.pin(step)
	if err != nil {
		return nil, err
	}
	// Pairing would make a connection of its own, and so hide that this one was lost.
	if err := r.checkConnected(); err != nil {
		return nil, err
	}
	result, err := diagnose.Pair.Run(ctx, r.hub, caller, diagnose.PairRequest{
		Target:       r.target(),
		PIN:          pin,
		PairTimeout:  float64(step.Deadline.Or(diagnose.DefaultPairTimeout)),
		Confirmation: r.confirmation(step),
	})
	if err != nil {
		return nil, r.explainGuard(err)
	}
	if result.PreviousIdentifier == "" {
		return result, nil
	}
	// The bond has revealed the device's identity. It is the device that the policy confirmed, and the link is the same.
	r.device, r.confirmed, r.isRenamed = "id:"+result.Device.Identifier, result.Device.Identifier, true
	if r.connected.Connection.Err() != nil {
		return result, nil
	}
	return result, r.connect(ctx, caller)
}
