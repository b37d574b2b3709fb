package admin

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// This file has what the owner does with agents' requests for access.

// RequestsResult has an entry for each request that waits: its device, with that request as Request.
type RequestsResult struct {
	results.Outcome
	Requests []RegisteredDevice `json:"requests"`
}

// Requests lists what agents have asked for.
var Requests = hub.DefineForOwner("requests", listRequests)

func listRequests(ctx context.Context, c *hub.OwnerCall, _ hub.NoParameters) (*RequestsResult, error) {
	all, err := registered(ctx, c.Call)
	result := &RequestsResult{Requests: []RegisteredDevice{}}
	for _, device := range all {
		for _, request := range device.Requests {
			entry := device
			entry.Request, entry.Requests = &request, nil
			result.Requests = append(result.Requests, entry)
		}
	}
	return result, err
}

// OneRequest names a request.
type OneRequest struct {
	ID string `json:"id"`
}

// Allow grants what one request asks for, and changes nothing else.
var Allow = hub.DefineForOwner("grant", allow)

func allow(ctx context.Context, c *hub.OwnerCall, req OneRequest) (*DeviceResult, error) {
	stored, err := findRequest(ctx, c, req.ID)
	if err != nil {
		return nil, err
	}
	if stored == nil {
		return nil, ble.Errorf(ble.ConfigError, "that request has been answered already, so nothing was changed").
			CausedBy(ErrNotRegistered).
			WithHint("List the requests to see which still wait.")
	}
	asked := access.ParseRequest(stored.Ask)
	wanted := Change{ID: stored.DeviceID, Access: asked.Access, Open: asked.Lock()}
	rights, err := c.RightsTo(ctx, stored.DeviceID)
	if err != nil {
		return nil, err
	}
	if asked.Access != "" && rights.Granted && rights.Level.Includes(access.Level(asked.Access)) {
		wanted.Access = string(rights.Level) // so that allowing it does not lower the level
	}
	c.LogReason(answerTo(*stored))
	return change(ctx, c, wanted)
}

// Decline turns down one request or, given a device's id, all of that device's.
var Decline = hub.DefineForOwner("decline", decline)

func decline(ctx context.Context, c *hub.OwnerCall, req OneRequest) (*DeviceResult, error) {
	stored, err := findRequest(ctx, c, req.ID)
	if err != nil {
		return nil, err
	}
	deviceID := req.ID
	if stored != nil {
		deviceID = stored.DeviceID
	}
	device, err := findOnList(ctx, c, deviceID)
	if err != nil {
		return nil, err
	}
	if stored != nil {
		device.Requests = []store.Request{*stored}
		c.LogReason(answerTo(*stored))
	}
	c.LogDetail(argumentsToAllow(device.Requests, nil))
	for _, r := range device.Requests {
		if err := c.Store.DeleteRequest(ctx, c.Tenant, r.ID); err != nil {
			return nil, err
		}
	}
	return newDeviceResult(ctx, c, device.DeviceID, nil)
}

// findRequest returns nil if no request with this id waits.
func findRequest(ctx context.Context, c *hub.OwnerCall, id string) (*store.Request, error) {
	requests, err := c.Store.Requests(ctx, c.Tenant)
	if i := slices.IndexFunc(requests, func(r store.Request) bool { return r.ID == id }); i >= 0 {
		return &requests[i], err
	}
	return nil, err
}

func answerTo(r store.Request) string { return "In answer to " + cmp.Or(r.Actor, "an agent") }

// dropAnswered removes the requests that a change to a grant has answered.
func dropAnswered(ctx context.Context, c *hub.OwnerCall, change store.Grant) error {
	rights, rightsErr := c.RightsTo(ctx, change.DeviceID)
	requests, err := c.Store.Requests(ctx, c.Tenant)
	for _, r := range requests {
		if r.DeviceID == change.DeviceID && access.ParseRequest(r.Ask).IsAnsweredBy(change, rights.Level) {
			err = cmp.Or(err, c.Store.DeleteRequest(ctx, c.Tenant, r.ID))
		}
	}
	return cmp.Or(rightsErr, err)
}

// widest returns the request that asks for most: one for a lock, or else for the highest level. It is nil if there are
// none.
func widest(requests []access.Request) *access.Request {
	if len(requests) == 0 {
		return nil
	}
	return new(slices.MaxFunc(requests, func(a, b access.Request) int {
		return cmp.Or(
			cmp.Compare(len(a.Unlock), len(b.Unlock)),
			cmp.Compare(access.Level(a.Access).Rank(), access.Level(b.Access).Rank()),
		)
	}))
}

// argumentsToAllow gives the arguments of a `gattkeeper grant` that allows all of a device's requests. If it opens a
// lock, it repeats those that are open.
func argumentsToAllow(requests []store.Request, open []string) string {
	var level access.Level
	var locks []string
	for _, stored := range requests {
		r := access.ParseRequest(stored.Ask)
		if !level.Includes(access.Level(r.Access)) {
			level = access.Level(r.Access)
		}
		if r.Lock() != "" {
			locks = slices.Concat(locks, open, []string{r.Lock()})
		}
	}
	slices.Sort(locks)
	flags := lists.Map(slices.Compact(locks), func(lock string) string { return " --unlock " + lock })
	return strings.TrimSpace(string(level) + strings.Join(flags, ""))
}
