package access

import (
	"context"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// askOwner adds a hint to a refusal that says how the owner can allow the call. For an agent, it also stores the
// request where the owner will see it. request is the arguments that follow the device in `gattkeeper grant`.
func (g Guard) askOwner(ctx context.Context, refusal *ble.Error, request string) error {
	config := &g.Grants.config
	command := fmt.Sprintf("gattkeeper grant %s %s", g.shellID(), request)
	refusal = refusal.With("expected_device", g.Device.ID)
	if g.Owner && config.Serving {
		return refusal.WithHint("If you are sure, open that lock in the device's settings first.")
	}
	if g.Owner {
		return refusal.WithHint("If you are sure, run `%s` first.", command)
	}
	stored, err := g.storeRequest(ctx, request)
	if err != nil {
		return err
	}
	if !stored {
		return refusal.WithHint("You have %d requests waiting, so this one was not added. "+
			"Ask the owner to answer those first.", store.MaxRequests)
	}
	if config.Serving {
		answer := "answer it there"
		if config.Tenant == DefaultTenant {
			answer += ", or to run `" + command + "` on the server"
		}
		return refusal.With("requested", ParseRequest(request)).WithHint(
			"The request is waiting in the owner's console: ask them to %s; no tool argument can grant this.", answer)
	}
	if g.PromptOwner(ForRequest) {
		return refusal.WithHint("Ask the owner to answer in the console, which is open in their browser, "+
			"or to run `%s`; no tool argument can grant this.", command)
	}
	return refusal.WithHint("Ask the owner to run `%s`; no tool argument can grant this.", command)
}

// ExplainRefusal takes the error from compiling a request with a profile. If a lock or the cap was the cause, it adds
// what the owner could do about it.
func (g Guard) ExplainRefusal(ctx context.Context, err error) error {
	refusal := ble.AsError(err)
	if refusal.Reason != ble.GuardDenied {
		return err
	}
	if lock, locked := refusal.Details["lock"].(string); locked {
		rights, _ := g.Rights(ctx) // only the hint depends on them
		return g.askOwner(ctx, refusal, rights.FlagsToUnlock(lock))
	}
	maxPercent, capped := refusal.Details["max_percent"]
	if !capped {
		return err
	}
	if rights, _ := g.Rights(ctx); rights.IsEased() { // only the wording depends on them
		refusal.Message = "the owner has eased this run off: " + refusal.Message
		return refusal.With("eased_to_percent", rights.MaxPercent).
			WithHint("Stay at or below %.3g%% for the rest of this run; only the owner can lift that.", rights.MaxPercent)
	}
	gatewaysCap := g.Grants.config.BridgeLimits(g.Device.ID).MaxPercent
	command := fmt.Sprintf("gattkeeper grant %s --max-percent N", g.shellID())
	switch {
	case gatewaysCap != nil && maxPercent == *gatewaysCap:
		return refusal.WithHint(
			"Stay within the cap; it is the gateway's own, and only its --max-output-percent raises it.")
	case g.Grants.config.Serving:
		return refusal.WithHint("Stay within the cap; only the owner can raise it, in the console.")
	case g.Owner:
		return refusal.WithHint("Ask for less, or raise the cap with `%s`.", command)
	}
	return refusal.WithHint("Stay within the cap; only the owner can raise it, with `%s`.", command)
}
