package hub

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// SessionListRequest has no parameters.
type SessionListRequest struct{}

// Session is an open connection.
type Session struct {
	SessionID               string  `json:"session_id"`
	Device                  Device  `json:"device"`
	IdleSeconds             float64 `json:"idle_seconds"`
	Busy                    bool    `json:"busy"`
	OperationTimeoutSeconds float64 `json:"operation_timeout_seconds"`
	TimeoutScope            string  `json:"timeout_scope"`
}

// SessionListResult lists open connections by device identifier.
type SessionListResult struct {
	Outcome
	Count              int       `json:"count"`
	IdleTimeoutSeconds float64   `json:"idle_timeout_seconds"`
	Sessions           []Session `json:"sessions"`
	Page               Page      `json:"page"`
}

// SessionList lists the connections that the hub holds.
func (h *Hub) SessionList(ctx context.Context, caller Caller, _ SessionListRequest) (*SessionListResult, error) {
	return perform(ctx, h, caller, "session_list", func(_ context.Context, c *call) (*SessionListResult, error) {
		open := h.openSessions()
		result := &SessionListResult{IdleTimeoutSeconds: h.settings.IdleTimeout.Seconds()}
		result.Sessions = fit(c.budgetBeside(result), open)
		result.Count = len(result.Sessions)
		result.Page = newPage(result.Count, len(open), "Close some sessions to see the others.")
		return result, nil
	})
}

func (h *Hub) openSessions() []Session {
	h.mu.Lock()
	defer h.mu.Unlock()
	var open []Session
	for _, s := range h.sessions {
		if !s.connectedLocked() {
			continue
		}
		listed := Session{SessionID: s.id, Device: s.summaryLocked(), Busy: s.users > 0, OperationTimeoutSeconds: s.timeout.Seconds(), TimeoutScope: timeoutScope}
		if !listed.Busy {
			listed.IdleSeconds = time.Since(s.lastUsed).Round(time.Millisecond).Seconds()
		}
		open = append(open, listed)
	}
	slices.SortFunc(open, func(a, b Session) int { return cmp.Compare(a.Device.Identifier, b.Device.Identifier) })
	return open
}

// summaryLocked leaves out advertised readings, which are old, and which the caller
// may have lost the right to see.
func (s *session) summaryLocked() Device {
	adv := s.device
	adv.ManufacturerData, adv.ServiceData, adv.Connected = nil, nil, s.connectedLocked()
	return newDevice(adv)
}

// SessionCloseRequest names a connection in one of two ways.
type SessionCloseRequest struct {
	SessionID string `json:"session_id,omitempty" jsonschema:"The session_id of an earlier result. No default: give this or device."`
	Device    string `json:"device,omitempty" jsonschema:"The identifier or name of a connected device. No default: give this or session_id."`
}

// SessionCloseResult is the connection that was closed.
type SessionCloseResult struct {
	Outcome
	SessionID string `json:"session_id"`
	Device    Device `json:"device"`
}

// SessionClose releases a device now. Buffered notifications can still be fetched.
func (h *Hub) SessionClose(ctx context.Context, caller Caller, req SessionCloseRequest) (*SessionCloseResult, error) {
	return perform(ctx, h, caller, "session_close", func(_ context.Context, c *call) (*SessionCloseResult, error) {
		s, err := h.findSession(req)
		if err != nil {
			return nil, err
		}
		h.disconnect(s)

		h.mu.Lock()
		defer h.mu.Unlock()
		c.device = s.device
		return &SessionCloseResult{SessionID: s.id, Device: s.summaryLocked()}, nil
	})
}

func (h *Hub) findSession(req SessionCloseRequest) (*session, error) {
	if (req.SessionID == "") == (req.Device == "") {
		return nil, ble.Errorf(ble.ConfigError, "give exactly one of session_id and device").WithHint("ble_session_list shows both.")
	}
	wanted := parseSelector(req.Device)
	h.mu.Lock()
	defer h.mu.Unlock()
	var matches []*session
	for _, s := range h.sessions {
		if s.id == req.SessionID || wanted.matchesID(s.device.ID) || s.link != nil && wanted.matchesNameOf(s.device) {
			matches = append(matches, s)
		}
	}
	if len(matches) != 1 {
		return nil, ble.Errorf(ble.ConfigError, "%d sessions match %s", len(matches), ble.Quote(req.SessionID+req.Device)).
			WithHint("Take a session_id from ble_session_list; an idle session closes by itself.")
	}
	return matches[0], nil
}
