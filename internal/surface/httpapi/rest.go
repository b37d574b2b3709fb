package httpapi

import (
	"bytes"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/operation/catalog"
	"github.com/gattkeeper/gattkeeper/internal/support/schema"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
)

// restBudget is how many bytes of JSON a route may return.
const restBudget = 1 << 20

// restRoutes lists the routes of the REST API: those of the catalog's operations, and those that need no hub.
func (s *Server) restRoutes() []route {
	routes := []route{
		direct(s, "POST /api/devices/ble/ws-ticket", bridges, s.createTicket,
			"Get a ticket that opens /api/devices/ble/bridge once, within 30 seconds."),
		{pattern: "GET /api/devices/ble/bridge", audience: anyone, serve: s.openBridge},
		direct(s, "GET /api/session", bridges, s.showSession, "Show who the caller is."),
		direct(s, "DELETE /api/session", bridges, s.signOut, "Sign out, or revoke the caller's own token."),
		direct(s, "POST /api/signin-links", owners, s.createLink, "Make a link that signs one browser in."),
		direct(s, "GET /api/tokens", owners, s.listTokens,
			"List the tokens, sign-in links, signed-in browsers and connected apps."),
		direct(s, "POST /api/tokens", owners, s.createToken, "Make a bearer token. It is shown only now."),
		direct(s, "DELETE /api/tokens/{id}", owners, s.revokeToken,
			"Revoke one, with its streams and outputs, and the credentials that it made."),
		direct(s, "POST /api/sample", owners, s.playSample,
			"With --radio demo, have a sample assistant ask for the motor, or run it if it may."),
		s.auditExport(),
		{pattern: "GET /api/openapi.json", audience: owners, serve: s.showOpenAPI},
	}
	for _, row := range catalog.Table {
		if row.Route.Pattern != "" {
			routes = append(routes, s.routeOf(row))
		}
	}
	return routes
}

// routeOf serves one of the catalog's operations, with the owner's rights.
func (s *Server) routeOf(row *catalog.Row) route {
	audience := owners
	if row.Route.Audience == catalog.OwnersAndBridges {
		audience = bridges
	}
	serve := func(r *endpoint.Request) (err error) {
		caller := hub.Caller{Owner: true, ResultBytes: restBudget, Tick: r.Tick}
		call := catalog.Call{Row: row, Name: row.Route.Pattern, Caller: caller}
		// Nothing that comes with a stop is read, so nothing can be wrong with it.
		if !row.Effect.Stops {
			if call.Arguments, err = argumentsOf(r, row.Input()); err != nil {
				return err
			}
		}
		result, err := s.call(r.Context(), r.Who, call)
		if err != nil {
			return err
		}
		return r.Reply(http.StatusOK, result)
	}
	api := &description{summary: row.Route.Summary, input: row.Input(), output: row.ResultType}
	return route{pattern: row.Route.Pattern, audience: audience, api: api, serve: serve}
}

// direct is a route that needs no hub.
func direct[Request, Result any](
	s *Server, pattern string, who signin.Audience,
	operation func(*endpoint.Request, Request) (Result, error), summary string,
) route {
	api := &description{summary, schema.Of(reflect.TypeFor[Request]()), reflect.TypeFor[Result]()}
	return route{pattern: pattern, audience: who, api: api, serve: func(r *endpoint.Request) error {
		done, err := s.limits.Admit(r.Who)
		if err != nil {
			return err
		}
		defer done()
		var req Request
		if err := decodeArguments(r, api.input, &req); err != nil {
			return err
		}
		result, err := operation(r, req)
		if err != nil {
			return err
		}
		return r.Reply(http.StatusOK, result)
	}}
}

func decodeArguments(r *endpoint.Request, input *schema.Schema, into any) error {
	arguments, err := argumentsOf(r, input)
	if err != nil {
		return err
	}
	return input.Decode(arguments, into)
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
