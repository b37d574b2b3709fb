// Package activity reads the audit log for people: it searches it, puts its entries into plain words, and exports it.
package activity

import (
	"cmp"
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// DefaultLimit is how many entries a page has, unless the request says otherwise.
const DefaultLimit = 50

// Request asks for a page of the audit log.
type Request struct {
	Filter
	Limit  int `json:"limit,omitempty" minimum:"1" jsonschema:"The most entries to return."`
	Before int `json:"before,omitempty" minimum:"0" jsonschema:"Only entries older than the one with this id."`
	// Tenant is the caller's own if it is empty. Only the command line sets it, since no request can.
	Tenant string `json:"-"`
}

// Entry is who did what to which device, and when. It never holds a value that was read or written.
type Entry struct {
	ID        int64  `json:"id"`
	Time      string `json:"time"`
	Actor     string `json:"actor"`
	Operation string `json:"operation"`
	Device    string `json:"device"`
	Detail    string `json:"detail"`
	Reason    string `json:"reason"`
	Outcome   string `json:"outcome"`
	// DeviceName is what the device is called now. It is empty if that is not known.
	DeviceName string `json:"device_name,omitempty"`
	// Action says in plain words what was asked, and Problem why that was refused or failed, if it was.
	Action  string `json:"action"`
	Problem string `json:"problem,omitempty"`
}

// Result lists entries, newest first.
type Result struct {
	results.Outcome
	Count   int     `json:"count"`
	Entries []Entry `json:"entries"`
	// NextBefore is the value of Before that gets the next page of older entries. It is nil if there are none.
	NextBefore *int64 `json:"next_before"`
}

// Audit reads the audit log.
var Audit = hub.DefineForOwner("audit", audit)

func audit(ctx context.Context, c *hub.OwnerCall, req Request) (*Result, error) {
	const largestEntryBytes = 1000
	if err := cmp.Or(hub.AtLeast("limit", req.Limit, 1), hub.AtLeast("before", req.Before, 0)); err != nil {
		return nil, err
	}
	reader, err := Open(ctx, c.Store, cmp.Or(req.Tenant, c.Tenant), req.Filter)
	if err != nil {
		return nil, err
	}
	return reader.page(ctx, int64(req.Before), min(req.Limit, c.Caller.ResultBytes/largestEntryBytes+1))
}

// Reader reads the entries of one tenant that pass a filter.
type Reader struct {
	db     *store.Store
	tenant string
	search store.Search
	// devices has every stored device under each id that it has had.
	devices map[string]*store.Device
}

// Open checks a filter, and returns a reader for it.
func Open(ctx context.Context, db *store.Store, tenant string, filter Filter) (*Reader, error) {
	devices, err := db.Devices(ctx, tenant)
	if err != nil {
		return nil, err
	}
	r := &Reader{db: db, tenant: tenant, devices: map[string]*store.Device{}}
	for i, d := range devices {
		r.devices[d.DeviceID] = &devices[i]
	}
	for i, d := range devices {
		for _, id := range d.EarlierIDs {
			r.devices[id] = &devices[i]
		}
	}
	return r, r.apply(ctx, filter)
}

func (r *Reader) page(ctx context.Context, before int64, limit int) (*Result, error) {
	search := r.search
	search.Before = before
	search.Limit = limit + 1 // one more shows whether there is another page
	entries, err := r.db.Entries(ctx, r.tenant, search)
	if err != nil {
		return nil, err
	}
	result := &Result{}
	if len(entries) > limit {
		entries = entries[:limit]
		result.NextBefore = &entries[limit-1].ID
	}
	result.Count = len(entries)
	result.Entries = lists.Map(entries, r.show)
	return result, nil
}

func (r *Reader) show(e store.Entry) Entry {
	return Entry{
		ID:         e.ID,
		Time:       ble.Timestamp(e.At),
		Actor:      e.Actor,
		Operation:  e.Operation,
		Device:     e.DeviceID,
		Detail:     e.Detail,
		Reason:     e.Reason,
		Outcome:    e.Outcome,
		DeviceName: r.nameOf(e.DeviceID),
		Action:     actionOf(e),
		Problem:    problemOf(e),
	}
}

func (r *Reader) nameOf(id string) string {
	if d := r.devices[id]; d != nil {
		return cmp.Or(d.Nickname, d.Name)
	}
	return ""
}

// LoggedDevice is a device that the audit log has entries about, whether or not it is still on the owner's list.
type LoggedDevice struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// ChoicesResult lists what the audit log can be filtered by.
type ChoicesResult struct {
	results.Outcome
	Agents  []string       `json:"agents"`
	Devices []LoggedDevice `json:"devices"`
}

// Choices lists the agents and the devices that the audit log has.
var Choices = hub.DefineForOwner("audit_choices", choices)

func choices(ctx context.Context, c *hub.OwnerCall, _ hub.NoParameters) (*ChoicesResult, error) {
	r, err := Open(ctx, c.Store, c.Tenant, Filter{})
	if err != nil {
		return nil, err
	}
	actors, actorsErr := c.Store.AuditActors(ctx, c.Tenant)
	ids, err := c.Store.AuditDeviceIDs(ctx, c.Tenant)
	for i, id := range ids {
		if d := r.devices[id]; d != nil {
			ids[i] = d.DeviceID
		}
	}
	slices.Sort(ids)
	return &ChoicesResult{
		Agents:  agentNames(actors),
		Devices: lists.Map(slices.Compact(ids), func(id string) LoggedDevice { return LoggedDevice{id, r.nameOf(id)} }),
	}, cmp.Or(actorsErr, err)
}
