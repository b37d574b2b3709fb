package hub

import (
	"cmp"
	"context"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

// AuditRequest asks for a page of the audit log.
type AuditRequest struct {
	Device string `json:"device,omitempty" jsonschema:"Only this device. Put id: before an id that is not an address."`
	Limit  int    `json:"limit,omitempty" minimum:"1" jsonschema:"The most entries to return."`
	Before int    `json:"before,omitempty" minimum:"0" jsonschema:"Only entries older than the one with this id."`
}

// AuditEntry is who did what to which device, and when. It never holds a value.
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
	Outcome
	Count   int          `json:"count"`
	Entries []AuditEntry `json:"entries"`
	// NextBefore continues with older entries, and is nil if there are none.
	NextBefore *int64 `json:"next_before"`
}

// Audit reads the audit log.
func (h *Hub) Audit(ctx context.Context, caller Caller, req AuditRequest) (*AuditResult, error) {
	return asOwner(ctx, h, caller, "audit", func(ctx context.Context, _ *call) (_ *AuditResult, err error) {
		const largestEntry = 1000
		if err := cmp.Or(atLeast("limit", req.Limit, 1), atLeast("before", req.Before, 0)); err != nil {
			return nil, err
		}
		if req.Device != "" {
			if req.Device, err = exactID(req.Device); err != nil {
				return nil, err
			}
		}
		limit := min(req.Limit, caller.ResultBytes/largestEntry+1)
		entries, err := h.store.Entries(ctx, h.tenant, req.Device, int64(req.Before), limit+1)
		result := &AuditResult{}
		if len(entries) > limit {
			entries, result.NextBefore = entries[:limit], &entries[limit-1].ID
		}
		result.Count, result.Entries = len(entries), convert(entries, func(e store.Entry) AuditEntry {
			return AuditEntry{e.ID, ble.Timestamp(e.At), e.Actor, e.Operation, e.DeviceID, e.Detail, e.Reason, e.Outcome}
		})
		return result, err
	})
}
