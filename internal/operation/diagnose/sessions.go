package diagnose

import (
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/session"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
)

// Session is an open connection.
type Session struct {
	SessionID               string         `json:"session_id"`
	Device                  results.Device `json:"device"`
	IdleSeconds             float64        `json:"idle_seconds"`
	Busy                    bool           `json:"busy"`
	OperationTimeoutSeconds float64        `json:"operation_timeout_seconds"`
	TimeoutScope            string         `json:"timeout_scope"`
}

// SessionListRequest may name one device.
type SessionListRequest struct {
	Device string `json:"device,omitempty" jsonschema:"An identifier or whole name. Default all."`
}

// SessionListResult lists open connections by device identifier.
type SessionListResult struct {
	results.Outcome
	Count              int          `json:"count"`
	IdleTimeoutSeconds float64      `json:"idle_timeout_seconds"`
	Sessions           []Session    `json:"sessions"`
	Page               results.Page `json:"page"`
}

// SessionList lists the connections that the hub holds.
var SessionList = hub.Define("session_list", listSessions)

func listSessions(_ context.Context, c *hub.Call, req SessionListRequest) (*SessionListResult, error) {
	wanted := target.Parse(req.Device)
	var open []Session
	for _, s := range c.Sessions() {
		if !s.Device.Connected || wanted.Value != "" && !wanted.Matches(s.Device) {
			continue
		}
		listed := Session{
			SessionID:               s.ID,
			Device:                  results.NewDevice(s.Device),
			Busy:                    s.Busy,
			OperationTimeoutSeconds: s.Timeout.Seconds(),
			TimeoutScope:            results.TimeoutScope,
		}
		if !s.Busy {
			listed.IdleSeconds = time.Since(s.LastUsed).Round(time.Millisecond).Seconds()
		}
		open = append(open, listed)
	}
	result := &SessionListResult{IdleTimeoutSeconds: c.IdleTimeout().Seconds()}
	result.Sessions = results.Fit(c.BudgetBeside(result), open)
	result.Count = len(result.Sessions)
	result.Page = results.NewPage(result.Count, len(open), "Close some sessions to see the others.")
	return result, nil
}

// SessionCloseRequest names a connection in one of two ways.
type SessionCloseRequest struct {
	SessionID string `json:"session_id,omitempty" jsonschema:"From an earlier result. Give this or device; no default."`
	Device    string `json:"device,omitempty" jsonschema:"An identifier or whole name. No default."`
}

// SessionCloseResult is the connection that was closed.
type SessionCloseResult struct {
	results.Outcome
	SessionID string         `json:"session_id"`
	Device    results.Device `json:"device"`
}

// SessionClose releases a device now. Notifications that have been buffered can still be fetched.
var SessionClose = hub.Define("session_close", closeSession)

func closeSession(_ context.Context, c *hub.Call, req SessionCloseRequest) (*SessionCloseResult, error) {
	if (req.SessionID == "") == (req.Device == "") {
		return nil, ble.Errorf(ble.ConfigError, "give exactly one of session_id and device").
			WithHint("ble_session_list shows both.")
	}
	wanted := target.Parse(req.Device)
	matches := slices.DeleteFunc(c.Sessions(), func(s session.Info) bool {
		isInUse := s.HasLink || s.Busy
		isMeant := s.ID == req.SessionID || wanted.MatchesID(s.Device.ID) || isInUse && wanted.MatchesNameOf(s.Device)
		return !isMeant
	})
	if len(matches) != 1 {
		return nil, ble.Errorf(ble.ConfigError,
			"%d sessions match %s", len(matches), ble.Quote(req.SessionID+req.Device)).
			WithHint("Take a session_id from ble_session_list; an idle session closes by itself.")
	}
	s := matches[0]
	c.CloseSession(s)
	s.Device.Connected = false
	return &SessionCloseResult{SessionID: s.ID, Device: results.NewDevice(s.Device)}, nil
}
