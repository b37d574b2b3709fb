package httpapi

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/schema"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
	"github.com/gattkeeper/gattkeeper/internal/surface/mcpserver"
)

const (
	restBudget = 1 << 20

	stopPattern      = "POST /api/stop"
	armPattern       = "POST /api/arm"
	setAccessPattern = "PUT /api/devices/ble/{id}/access"
	removePattern    = "DELETE /api/devices/ble/{id}"
)

func (s *Server) restRoutes() []route {
	return []route{
		onHub(s, "GET /api/devices/ble", owners, "List the registered devices.", (*hub.Hub).ListDevices, hub.ListDevicesRequest{}),
		onHub(s, "POST /api/devices/ble", owners, "Register a device. It grants nothing.", (*hub.Hub).Register, hub.RegisterRequest{}),
		onHub(s, setAccessPattern, owners, "Set a device's access and limits. It answers any request.", (*hub.Hub).SetAccess, hub.AccessChange{}),
		onHub(s, removePattern, owners, "Revoke a device's access, and take it off the list.", (*hub.Hub).Remove, hub.OneDevice{}),
		onHub(s, "GET /api/requests", owners, "List the devices for which an agent has asked.", (*hub.Hub).Requests, hub.OwnerRequest{}),
		onHub(s, "DELETE /api/requests/{id}", owners, "Decline what was asked for a device.", (*hub.Hub).Decline, hub.OneDevice{}),
		onHub(s, "GET /api/status", bridges, "Show what is running, and whether Stop is on.", (*hub.Hub).Status, hub.OwnerRequest{}),
		onHub(s, stopPattern, bridges, "Stop every output, and allow none until arm. It is never rate-limited.", (*hub.Hub).Stop, hub.OwnerRequest{}),
		onHub(s, armPattern, owners, "Allow outputs again. Nothing resumes.", (*hub.Hub).Arm, hub.ArmRequest{}),
		onHub(s, "DELETE /api/unconfirmed/{id}", owners, "Say that a device whose stop is unconfirmed has been turned off by hand.", (*hub.Hub).Acknowledge, hub.OneDevice{}),
		onHub(s, "GET /api/audit", owners, "Read the audit log, newest first.", (*hub.Hub).Audit, hub.AuditRequest{Limit: hub.DefaultAuditLimit}),
		onHub(s, "POST /api/signals", bridges, "Press a signal button.", (*hub.Hub).Signal, hub.SignalRequest{}),
		onHub(s, "GET /api/services", bridges, "List the services that a page should ask the browser for.", (*hub.Hub).Services, hub.OwnerRequest{}),
		onHub(s, "POST /api/scan", owners, "List the devices in range of the server and its gateways.", (*hub.Hub).Scan, hub.ScanRequest{Timeout: hub.DefaultScanTimeout}),
		onHub(s, "POST /api/inspect", owners, "List a device's services and characteristics.", (*hub.Hub).Inspect, hub.InspectRequest{Target: hub.Target{Timeout: hub.DefaultTimeout}}),
		onHub(s, "POST /api/read", owners, "Read a value.", (*hub.Hub).ReadValue, hub.ValueRequest{}),
		onHub(s, "POST /api/watch", owners, "Get the last value that a characteristic has notified.", (*hub.Hub).Watch, hub.ValueRequest{}),

		direct(s, "POST /api/devices/ble/ws-ticket", bridges, "Get a ticket that opens /api/devices/ble/bridge once, within 30 seconds.", s.createTicket),
		{pattern: "GET /api/devices/ble/bridge", audience: anyone, serve: s.openBridge},
		direct(s, "GET /api/session", bridges, "Show who the caller is.", s.showSession),
		direct(s, "DELETE /api/session", bridges, "Revoke the caller's own credential.", s.signOut),
		direct(s, "POST /api/signin-links", owners, "Make a link that signs one browser in.", s.createLink),
		direct(s, "GET /api/tokens", owners, "List the tokens, signed-in browsers and connected apps.", func(r *endpoint.Request, _ struct{}) (*auth.TokenList, error) {
			return s.authority.ListTokens(r.Context(), r.Holder())
		}),
		direct(s, "POST /api/tokens", owners, "Make a bearer token. It is shown only now.", func(r *endpoint.Request, req auth.TokenRequest) (*auth.NewToken, error) {
			return s.authority.CreateToken(r.Context(), r.Holder(), req)
		}),
		direct(s, "DELETE /api/tokens/{id}", owners, "Revoke one, and end its streams and outputs.", func(r *endpoint.Request, req hub.OneDevice) (*auth.Listed, error) {
			return s.authority.RevokeToken(r.Context(), r.Holder(), req.ID)
		}),
		{pattern: "GET /api/openapi.json", audience: owners, serve: func(r *endpoint.Request) error { return r.Reply(http.StatusOK, s.openAPI()) }},
	}
}

// onHub is a route to one of the hub's operations, as the owner.
func onHub[Request any, Result hub.Result](
	s *Server, pattern string, who signin.Audience, summary string, operation func(*hub.Hub, context.Context, hub.Caller, Request) (Result, error), defaults Request,
) route {
	api := describe[Request, Result](summary)
	run := func(ctx context.Context, h *hub.Hub, caller hub.Caller, arguments []byte) (hub.Result, error) {
		req := defaults
		if err := api.input.Decode(arguments, &req); err != nil {
			return nil, err
		}
		return operation(h, ctx, caller, req)
	}
	return route{pattern: pattern, audience: who, api: api, operation: run, serve: func(r *endpoint.Request) (err error) {
		call := mcpserver.Call{Tool: pattern, Stops: pattern == stopPattern, Caller: hub.Caller{Owner: true, ResultBytes: restBudget, Tick: r.Tick}, Run: run}
		// Nothing that comes with a stop is read, so nothing can be wrong with it.
		if !call.Stops {
			if call.Arguments, err = argumentsOf(r, api.input); err != nil {
				return err
			}
		}
		result, err := s.call(r.Context(), r.Who, call)
		if err != nil {
			return err
		}
		return r.Reply(http.StatusOK, result)
	}}
}

// direct is a route that needs no hub.
func direct[Request, Result any](s *Server, pattern string, who signin.Audience, summary string, operation func(*endpoint.Request, Request) (Result, error)) route {
	api := describe[Request, Result](summary)
	return route{pattern: pattern, audience: who, api: api, serve: func(r *endpoint.Request) error {
		done, err := s.limits.Admit(r.Who)
		if err != nil {
			return err
		}
		defer done()
		var req Request
		arguments, err := argumentsOf(r, api.input)
		if err == nil {
			err = api.input.Decode(arguments, &req)
		}
		if err != nil {
			return err
		}
		result, err := operation(r, req)
		if err != nil {
			return err
		}
		return r.Reply(http.StatusOK, result)
	}}
}

func describe[Request, Result any](summary string) *description {
	return &description{summary, schema.Of(reflect.TypeFor[Request]()), reflect.TypeFor[Result]()}
}

// argumentsOf gathers a request's arguments into one JSON object. They come from the body, from the query of a GET, and
// from the id in the path.
func argumentsOf(r *endpoint.Request, input *schema.Schema) ([]byte, error) {
	const byteOrderMark = "\ufeff"
	arguments := map[string]any{}
	body := bytes.TrimSpace(bytes.TrimPrefix(r.Content, []byte(byteOrderMark)))
	if len(body) > 0 {
		// A body of null parses without an error, and sets the map to nil.
		if err := json.Unmarshal(body, &arguments); err != nil || arguments == nil {
			return nil, ble.Errorf(ble.ConfigError, "the body is not a JSON object").
				WithHint("Send an object with these keys: %s.", strings.Join(input.Order, ", "))
		}
	}
	if r.Method == http.MethodGet {
		for name, values := range r.URL.Query() {
			arguments[name] = values[0]
			wantsInteger := input.Properties[name] != nil && input.Properties[name].Type == "integer"
			if number, err := strconv.Atoi(values[0]); err == nil && wantsInteger {
				arguments[name] = number
			}
		}
	}
	if id := r.PathValue("id"); id != "" {
		arguments["id"] = id
	}
	return json.Marshal(arguments)
}
