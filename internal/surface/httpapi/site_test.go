package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
)

const (
	origin  = "http://127.0.0.1:8000"
	bandID  = "C0:00:00:00:00:01"
	motorID = "C0:00:00:00:00:02"

	simulation = `
devices:
  - id: ` + bandID + `
    name: Band
    services:
      - {uuid: 180f, characteristics: [{uuid: 2a19, properties: [read], hex: "57"}]}
      - {uuid: 180d, characteristics: [{uuid: 2a37, properties: [notify], notify: {every: 1s, repeat: true, hex: ["0048", "0049"]}}]}
      - {uuid: fff0, characteristics: [{uuid: fff1, properties: [write-without-response]}, {uuid: fff2, properties: [read], text: slow, latency: 2s}]}
  - {id: "` + motorID + `", name: ST462A, services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}
`
	lastStopFrame = "550400000000aa"
)

// pipes is a network in memory, on which time can be faked.
type pipes struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

type loopbackConn struct{ net.Conn }

func (loopbackConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 1} }

func (p *pipes) Addr() net.Addr { return loopbackConn{}.RemoteAddr() }

func (p *pipes) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}

func (p *pipes) Accept() (net.Conn, error) {
	select {
	case conn := <-p.conns:
		return loopbackConn{conn}, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (p *pipes) dial(context.Context, string, string) (net.Conn, error) {
	ours, theirs := net.Pipe()
	select {
	case p.conns <- theirs:
		return ours, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

type site struct {
	*Server
	t       testing.TB
	device  *bletest.Peripheral
	dataDir string
	// shell is the operator's other process.
	shell    *auth.Authority
	pipes    *pipes
	client   *http.Client
	shutDown func()
}

func newSite(t testing.TB, settings Settings) *site {
	return newSiteWith(t, settings, bletest.NewPeripheral(t, simulation))
}

func newSiteWith(t testing.TB, settings Settings, device *bletest.Peripheral) *site {
	s := &site{
		t:       t,
		device:  device,
		dataDir: t.TempDir(),
		pipes:   &pipes{conns: make(chan net.Conn), closed: make(chan struct{})},
	}
	db, shellDB := store.New(s.dataDir), store.New(s.dataDir)
	defaultHub := hubtest.New(
		s.device,
		db,
		hub.DefaultTenant,
		hub.Settings{DefaultAccess: access.None, IdleTimeout: time.Hour, Serving: true},
	)
	settings.CallsPerSecond = cmp.Or(settings.CallsPerSecond, 1000)
	if settings.Tools == nil {
		settings.Tools = []string{"devices", "control", "diagnostics"}
	}
	var err error
	s.Server, err = New(defaultHub.Hub, db, settings)
	require.NoError(t, err)
	s.shell = auth.New(shellDB)
	s.client = &http.Client{
		Transport:     &http.Transport{DialContext: s.pipes.dial, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, s.pipes) }()
	s.shutDown = sync.OnceFunc(func() {
		cancel()
		require.NoError(t, <-served)
		require.NoError(t, defaultHub.Close())
		require.NoError(t, shellDB.Close())
	})
	t.Cleanup(s.shutDown)
	return s
}

// onSite runs a test in fake time.
func onSite(t *testing.T, settings Settings, test func(*testing.T, *site)) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, settings)
		test(t, s)
		s.shutDown()
		time.Sleep(time.Minute) // for connections that linger
	})
}

// as is the headers by which a request proves who it is from.
type as map[string]string

func (a as) with(name, value string) as {
	more := as{name: value}
	for name, value := range a {
		more[name] = cmp.Or(more[name], value)
	}
	return more
}

func bearer(token string) as { return as{"Authorization": "Bearer " + token} }

func (s *site) newToken(tenant, role string) *auth.NewToken {
	made, err := s.shell.CreateToken(
		s.t.Context(),
		auth.Holder{Tenant: tenant, User: auth.SoleUser},
		auth.TokenRequest{Role: role},
	)
	require.NoError(s.t, err)
	return made
}

func (s *site) role(role string) as { return bearer(s.newToken(hub.DefaultTenant, role).Token) }

func (s *site) link(tenant string) string {
	link, err := s.shell.CreateLink(s.t.Context(), auth.Holder{Tenant: tenant, User: auth.SoleUser})
	require.NoError(s.t, err)
	return link.Code
}

func (s *site) browser(tenant string) as {
	return s.sessionFrom(s.do(nil, "POST /signin", url.Values{"code": {s.link(tenant)}}))
}

func (s *site) sessionFrom(signedIn answer) as {
	s.t.Helper()
	require.Equal(s.t, http.StatusSeeOther, signedIn.status, signedIn.text)
	cookies := signedIn.header.Values("Set-Cookie")
	cookie, _, _ := strings.Cut(cookies[len(cookies)-1], ";")
	_, key, plain := strings.Cut(signedIn.header.Get("Location"), "#key=")
	if !plain {
		key = s.ok(as{"Cookie": cookie}, "GET /api/session", nil).at("csrf_token").(string)
	}
	return as{"Cookie": cookie, signin.CSRFHeader: key}
}

type answer struct {
	status int
	header http.Header
	text   string
}

// at follows keys and indexes through the answer's JSON.
func (a answer) at(path ...any) (value any) {
	_ = json.Unmarshal([]byte(a.text), &value)
	for _, step := range path {
		if list, ok := value.([]any); ok {
			value = list[step.(int)]
		} else {
			keys, _ := value.(map[string]any)
			value = keys[fmt.Sprint(step)]
		}
	}
	return value
}

func (s *site) request(who as, line string, body any) *http.Request {
	method, path, _ := strings.Cut(line, " ")
	kind, content := "application/json", []byte(nil)
	switch body := body.(type) {
	case nil:
	case string:
		content = []byte(body)
	case url.Values:
		kind, content = "application/x-www-form-urlencoded", []byte(body.Encode())
	default:
		content, _ = json.Marshal(body)
	}
	r, err := http.NewRequestWithContext(s.t.Context(), method, origin+path, bytes.NewReader(content))
	require.NoError(s.t, err)
	r.Header.Set("Content-Type", kind)
	if line != "GET /" {
		r.Header.Set("Accept", "application/json, text/event-stream")
	}
	for name, value := range who {
		r.Header.Set(name, value)
	}
	r.Host = cmp.Or(who["Host"], r.Host)
	return r
}

func (s *site) do(who as, line string, body any) answer {
	s.t.Helper()
	response, err := s.client.Do(s.request(who, line, body))
	require.NoError(s.t, err)
	defer response.Body.Close()
	var text []byte
	if line != "GET /sse" || response.StatusCode != http.StatusOK {
		text, err = io.ReadAll(response.Body)
		require.NoError(s.t, err)
	}
	return answer{response.StatusCode, response.Header, string(text)}
}

func (s *site) ok(who as, line string, body any) answer {
	s.t.Helper()
	a := s.do(who, line, body)
	require.Less(s.t, a.status, 300, a.text)
	return a
}

func (s *site) grant(id, level string) {
	s.ok(s.role(auth.Owner), "PUT /api/devices/ble/"+id+"/access", object{"access": level})
}

func toolCall(id any, name string, arguments object) object {
	return object{
		"jsonrpc": "2.0",
		"id":      id,
		"method":  "tools/call",
		"params":  object{"name": name, "arguments": arguments},
	}
}

// toolResults reads the JSON of each tool result in a body of either kind.
func toolResults(body string) (results []answer) {
	for line := range strings.Lines(body) {
		if text, ok := (answer{text: strings.TrimPrefix(line, "data: ")}).at("result", "content", 0, "text").(string); ok {
			results = append(results, answer{text: text})
		}
	}
	return results
}

func (s *site) tool(who as, name string, arguments object) answer {
	s.t.Helper()
	body := s.ok(who, "POST /mcp", toolCall(1, name, arguments)).text
	require.Len(s.t, toolResults(body), 1, body)
	return toolResults(body)[0]
}

func (s *site) startMotor(who as) {
	s.t.Helper()
	s.grant(motorID, "control")
	result := s.tool(who, "set_strength", object{"device": motorID, "primary_percent": 20})
	require.Equal(s.t, true, result.at("ok"), result.text)
}

func (s *site) motorIsStopped() bool {
	written := s.device.WrittenHex()
	return written[len(written)-1] == lastStopFrame
}
