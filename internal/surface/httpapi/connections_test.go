package httpapi

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// fewConnections leaves 24 for streams, and 28 for those and tokens' calls together.
const fewConnections = 32

// lingerer sends some text, and then holds its connection open for as long as the server does.
type lingerer struct{ closed atomic.Bool }

func (s *site) linger(text string) *lingerer {
	conn, err := s.pipes.dial(s.t.Context(), "", "")
	require.NoError(s.t, err)
	l := &lingerer{}
	go func() { _, _ = io.WriteString(conn, text) }() // it may be closed first
	go func() {
		_, _ = io.Copy(io.Discard, conn)
		l.closed.Store(true)
	}()
	synctest.Wait()
	return l
}

func rawRequest(line string, who as, rest string) string {
	return line + " HTTP/1.1\r\nHost: 127.0.0.1:8000\r\nAuthorization: " + who["Authorization"] + "\r\n" + rest
}

// requirePromptStop goes by fake time, in which only a wait for some timeout takes a second.
func (s *site) requirePromptStop(owner as) {
	s.t.Helper()
	asked := time.Now()
	s.ok(owner, "POST /api/stop", nil)
	require.Less(s.t, time.Since(asked), time.Second)
	require.True(s.t, s.motorIsStopped())
}

func TestStrangersConnectionsAreClosedFirstToMakeRoom(t *testing.T) {
	for name, text := range map[string]string{
		"silent":              "",
		"half a request":      "POST /api/stop HTTP/1.1\r\n",
		"idle after a page":   rawRequest("GET /health", nil, "\r\n"),
		"with a wrong token":  rawRequest("GET /api/status", bearer("gk_wrong"), "\r\n"),
		"holding back a body": rawRequest("POST /signin", nil, "Content-Length: 10\r\n\r\n"),
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, Settings{MaxConnections: fewConnections}, func(t *testing.T, s *site) {
				owner, agent := s.role(auth.Owner), s.role(auth.Agent)
				s.startMotor(agent)
				s.attach(s.role(auth.Bridge), baseHello)
				stream := s.linger(rawRequest("GET /sse", agent, "\r\n"))
				idle := s.linger(rawRequest("GET /api/status", owner, "\r\n"))

				oldest := s.linger(text)
				for range 3 * fewConnections {
					s.linger(text)
					require.LessOrEqual(t, s.connections.Count(), fewConnections)
				}
				s.requirePromptStop(owner)
				require.True(t, oldest.closed.Load())
				require.False(t, stream.closed.Load())
				require.False(t, idle.closed.Load())
				require.Equal(t, 1, s.tenants.Census().Bridges)
			})
		})
	}
}

func TestATokenCannotTakeTheConnectionThatAStopNeeds(t *testing.T) {
	for name, request := range map[string][2]string{
		"idle":                {"GET /mcp", "\r\n"},
		"holding back a body": {"POST /mcp", "Content-Length: 10\r\n\r\n"},
		"streams":             {"GET /sse", "\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			onSite(t, Settings{MaxConnections: fewConnections}, func(_ *testing.T, s *site) {
				owner, agent := s.role(auth.Owner), s.role(auth.Agent)
				s.startMotor(agent)
				for range 2 * fewConnections {
					s.linger(rawRequest(request[0], agent, request[1]))
				}
				s.requirePromptStop(owner)
			})
		})
	}
}

func TestAFullServerRefusesSocketsThenCallsButNeverAStop(t *testing.T) {
	onSite(t, Settings{MaxConnections: fewConnections}, func(t *testing.T, s *site) {
		owner, agent, browser := s.role(auth.Owner), s.role(auth.Agent), s.browser(hub.DefaultTenant)
		s.startMotor(agent)
		s.grant(bandID, "read")
		for range 23 {
			s.linger(rawRequest("GET /sse", agent, "\r\n"))
		}
		bridge := s.attach(s.role(auth.Bridge), baseHello)
		_, status := s.dialWith(s.ok(owner, ticketRoute, nil).at("ticket"))
		require.Equal(t, http.StatusServiceUnavailable, status)

		listen, err := json.Marshal(
			toolCall(1, "ble_subscribe", object{"device": bandID, "characteristic": "2a37", "duration": 20}),
		)
		require.NoError(t, err)
		const headers = "Content-Type: application/json\r\nAccept: application/json, text/event-stream\r\nContent-Length: "
		for range 4 {
			s.linger(rawRequest("POST /mcp", agent, headers+strconv.Itoa(len(listen))+"\r\n\r\n"+string(listen)))
		}
		require.Contains(t, s.do(owner, "GET /api/tokens", nil).text, "too many connections")
		s.ok(browser, "GET /api/tokens", nil)
		s.requirePromptStop(owner)

		time.Sleep(30 * time.Second)
		require.NoError(t, bridge.socket.CloseNow())
		synctest.Wait()
		s.attach(s.role(auth.Bridge), baseHello)
		require.Equal(t, 1, s.tenants.Census().Bridges, "a socket that closes gives its place up")
	})
}
