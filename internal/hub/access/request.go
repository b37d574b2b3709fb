package access

import (
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// Request is the access that an agent has asked for, by trying something that was refused.
type Request struct {
	// Access is empty if it asks for a lock to be opened. That lock is the last of Unlock. The others were open
	// already.
	Access string   `json:"access"`
	Unlock []string `json:"unlock"`
	// The rest is shown to the owner alone. By and Reason are empty in a request from an earlier version.
	ID     string `json:"id,omitempty"`
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	Time   string `json:"time,omitempty"`
}

// ParseRequest reads what a request asks for. That is the arguments of the `gattkeeper grant` command which would allow
// it, such as "write" or "--unlock raw".
func ParseRequest(ask string) Request {
	words := strings.Split(ask, "--unlock")
	return Request{Access: strings.TrimSpace(words[0]), Unlock: lists.Map(words[1:], strings.TrimSpace)}
}

// ShowRequest shows a stored request to the owner.
func ShowRequest(stored store.Request) Request {
	r := ParseRequest(stored.Ask)
	r.ID, r.By, r.Reason, r.Time = stored.ID, stored.Actor, stored.Reason, ble.Timestamp(stored.At)
	return r
}

// Lock returns the lock that the request asks to open, or "" if it asks for a level.
func (r Request) Lock() string {
	if len(r.Unlock) == 0 {
		return ""
	}
	return r.Unlock[len(r.Unlock)-1]
}

// IsAnsweredBy reports whether a change to a grant answers the request. level is the device's level after the change.
// The level none declines every request. A change of limits alone answers none.
func (r Request) IsAnsweredBy(change store.Grant, level Level) bool {
	switch {
	case Level(change.Level) == None:
		return true
	case r.Lock() != "":
		return slices.Contains(change.Unlocks, r.Lock())
	}
	decidesLevel := change.Level != "" || change.ConfirmedProfile != ""
	return decidesLevel && level.Includes(Level(r.Access))
}

// storeRequest leaves a request for the owner. It returns false if the agent has too many waiting.
func (g Guard) storeRequest(ctx context.Context, ask string) (stored bool, err error) {
	if err := g.Grants.remember(ctx, g.Device); err != nil {
		return false, err
	}
	return g.Grants.config.Store.AddRequest(ctx, g.Grants.config.Tenant, store.Request{
		DeviceID:   g.storedID(),
		Credential: g.Credential,
		Actor:      g.Actor,
		Ask:        ask,
		Reason:     ble.StorableText(g.Reason),
	})
}
