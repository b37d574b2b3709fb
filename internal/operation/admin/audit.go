package admin

import (
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// DefaultAuditLimit is how many entries a page has, unless the request says otherwise.
const DefaultAuditLimit = 50

// AuditRequest asks for a page of the audit log.
type AuditRequest struct {
	Device string `json:"device,omitempty" jsonschema:"Only this device. Put id: before an id that is not an address."`
	Limit  int    `json:"limit,omitempty" minimum:"1" jsonschema:"The most entries to return."`
	Before int    `json:"before,omitempty" minimum:"0" jsonschema:"Only entries older than the one with this id."`
}

// AuditEntry is who did what to which device, and when. It never holds a value that was read or written.
type AuditEntry struct {
	ID        int64  `json:"id"`
	Time      string `json:"time"`
	Actor     string `json:"actor"`
	Operation string `json:"operation"`
	Device    string `json:"device"`
	Detail    string `json:"detail"`
	Reason    string `json:"reason"`
	Outcome   string `json:"outcome"`
}

// AuditResult lists entries, newest first.
type AuditResult struct {
	results.Outcome
	Count   int          `json:"count"`
	Entries []AuditEntry `json:"entries"`
	// NextBefore is the value of Before that gets the next page of older entries. It is nil if there are none.
	NextBefore *int64 `json:"next_before"`
}

// Audit reads the audit log.
var Audit = hub.DefineForOwner("audit", readAudit)

func readAudit(ctx context.Context, c *hub.OwnerCall, req AuditRequest) (_ *AuditResult, err error) {
	const largestEntryBytes = 1000
	if err := cmp.Or(hub.AtLeast("limit", req.Limit, 1), hub.AtLeast("before", req.Before, 0)); err != nil {
		return nil, err
	}
	if req.Device != "" {
		if req.Device, err = target.ExactID(req.Device); err != nil {
			return nil, err
		}
	}
	limit := min(req.Limit, c.Caller.ResultBytes/largestEntryBytes+1)
	// One more than the limit shows whether there is another page.
	entries, err := c.Store.Entries(ctx, c.Tenant, req.Device, int64(req.Before), limit+1)
	if err != nil {
		return nil, err
	}
	result := &AuditResult{}
	if len(entries) > limit {
		entries = entries[:limit]
		result.NextBefore = &entries[limit-1].ID
	}
	result.Count = len(entries)
	result.Entries = lists.Map(entries, func(e store.Entry) AuditEntry {
		return AuditEntry{e.ID, ble.Timestamp(e.At), e.Actor, e.Operation, e.DeviceID, e.Detail, e.Reason, e.Outcome}
	})
	return result, nil
}
