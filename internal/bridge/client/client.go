// Package client is how the gateway and the command line reach a server.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
)

const (
	requestTimeout = 15 * time.Second
	// maxMessageBytes is more than the largest program takes.
	maxMessageBytes = 4 << 20
)

// Server is a server's address, together with the token to use there.
type Server struct {
	origin, token string
	http          *http.Client
}

// New checks an address and a token. It refuses an address that would send the token over a network unencrypted.
// Any path in the address, such as /mcp, is ignored.
func New(address, token string) (*Server, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Host == "" || u.User != nil || u.Scheme != "http" && u.Scheme != "https" {
		return nil, ble.Errorf(ble.ConfigError, "--server is not the address of one").
			WithHint("Write a scheme and a host, such as https://ble.example.com.")
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	isLoopback := ip.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
	if u.Scheme == "http" && !isLoopback {
		return nil, ble.Errorf(ble.ConfigError, "refusing to send a token to %s over plain HTTP", u.Host).
			WithHint("Use the server's https address.")
	}
	token = strings.TrimSpace(token)
	if token == "" || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, ble.Errorf(ble.ConfigError, "--server needs a token, alone on its line").
			WithHint("Put one from `gattkeeper token create` in a file for --token-file, or in GATTKEEPER_TOKEN.")
	}
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Server{u.Scheme + "://" + u.Host, token, &http.Client{CheckRedirect: noRedirects}}, nil
}

func (s *Server) header() http.Header {
	return http.Header{"Authorization": {"Bearer " + s.token}, "Content-Type": {"application/json"}}
}

// explain turns a failed request into an error for the user. It reads the response if there was one, and err if not.
func (s *Server) explain(response *http.Response, err error) error {
	if response == nil {
		// The URL in a url.Error may hold a ticket.
		if inURL, ok := errors.AsType[*url.Error](err); ok {
			err = inURL.Err
		}
		return ble.Errorf(ble.DeviceUnavailable, "cannot reach %s: %w", s.origin, err).Retry().
			WithHint("Check --server, and that the server is running.")
	}
	return s.refusalIn(response).With("status", response.StatusCode)
}

// refusalIn reads one of our errors, or one of MCP's. Any other body is a proxy's.
func (s *Server) refusalIn(response *http.Response) *ble.Error {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes)) // a body that is cut short is not JSON
	var ours ble.Error
	if err := json.Unmarshal(body, &ours); err == nil && ours.Reason != "" {
		return ours.Received()
	}
	var ofMCP message
	if err := json.Unmarshal(body, &ofMCP); err == nil && ofMCP.Error.Message != "" {
		return ofMCP.protocolFailure()
	}
	return ble.Errorf(ble.DeviceUnavailable, "%s answered %s", s.origin, response.Status).Retry().
		WithHint("Check --server, and any proxy in front of it.")
}

// IsForbidden reports whether a server has refused a request because of the token's role.
func IsForbidden(err error) bool {
	return err != nil && ble.AsError(err).Details["status"] == http.StatusForbidden
}

// Call sends JSON to a route of the REST API, such as "POST /api/stop", and decodes the answer into result.
func (s *Server) Call(ctx context.Context, route string, body, result any) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := s.send(ctx, route, s.header(), body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(result); err != nil {
		return s.explain(nil, err)
	}
	return nil
}

// send returns a response only if its status is 200. The caller must close its body.
func (s *Server) send(ctx context.Context, route string, header http.Header, body any) (*http.Response, error) {
	method, path, _ := strings.Cut(route, " ")
	var encoded []byte
	if method != http.MethodGet {
		var err error
		if encoded, err = json.Marshal(body); err != nil {
			return nil, ble.Errorf(ble.ConfigError, "the request cannot be sent: %w", err).
				WithHint("Give each number a finite value.")
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, s.origin+path, bytes.NewReader(encoded))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := s.http.Do(request)
	if err != nil {
		return nil, s.explain(nil, err)
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, s.explain(response, nil)
	}
	return response, nil
}

func (s *Server) dial(ctx context.Context, path string, header http.Header) (relay.Socket, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	options := &websocket.DialOptions{HTTPClient: s.http, HTTPHeader: header}
	socket, response, err := websocket.Dial(ctx, s.origin+path, options) //nolint:bodyclose // Dial closes it
	if err != nil {
		return nil, s.explain(response, err)
	}
	socket.SetReadLimit(maxMessageBytes)
	return socket, nil
}

// DialBridge opens a relay socket, as a bridge. The error is guard_denied only if the token itself is refused.
func (s *Server) DialBridge(ctx context.Context) (relay.Socket, error) {
	var answer struct{ Ticket string }
	if err := s.Call(ctx, "POST /api/devices/ble/ws-ticket", struct{}{}, &answer); err != nil {
		return nil, err
	}
	socket, err := s.dial(ctx, "/api/devices/ble/bridge?ticket="+url.QueryEscape(answer.Ticket), nil)
	if err != nil {
		return nil, ble.Errorf(ble.DeviceUnavailable, "%s", err.Error()).Retry()
	}
	return socket, nil
}
