package httpapi

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

func TestAnAgentAsksAndTheOwnerAnswers(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent, owner := s.role(auth.Agent), s.browser(hub.DefaultTenant)
		battery := object{"device": "Band", "service": "0x180F", "characteristic": "2a19"}
		write := object{"device": bandID, "service": "fff0", "characteristic": "fff1", "value_hex": "01 FF"}
		require.Contains(t, s.tool(agent, "list_bluetooth_devices", nil).at("note"), "no connected device")
		require.Contains(
			t,
			s.tool(agent, "read_bluetooth_device", object{"device": "Gone", "characteristic": "2a19"}).at("message"),
			"no connected device",
		)

		require.Contains(t, s.tool(agent, "read_bluetooth_device", battery).at("hint"), "console")
		require.Equal(t, "read", s.ok(owner, "GET /api/requests", nil).at("requests", 0, "request", "access"))
		s.ok(owner, "PUT /api/devices/ble/c0-00-00-00-00-01/access", "\ufeff{\"access\": \"READ\"}\r\n")
		require.Empty(t, s.ok(owner, "GET /api/requests", nil).at("requests"))
		read := s.tool(agent, "read_bluetooth_device", battery)
		require.Equal(
			t,
			[]any{"57", "W", 87.0},
			[]any{read.at("hex"), read.at("best_effort_text"), read.at("decoded", "fields", "battery_level", "value")},
		)
		listed := s.tool(agent, "list_bluetooth_devices", nil).at("devices", 0).(object)
		require.Equal(t, []any{"Band", "read", true}, []any{listed["name"], listed["access"], listed["connected"]})
		require.Len(t, listed["services"], 3)

		require.Equal(
			t,
			"writes are not enabled; the owner can enable them in the console",
			s.tool(agent, "write_bluetooth_device", write).at("message"),
		)
		s.ok(owner, "DELETE /api/requests/"+bandID, nil)
		require.Empty(t, s.ok(owner, "GET /api/requests", nil).at("requests"))
		require.Empty(t, s.device.Writes())
		s.grant(bandID, "write")
		require.Equal(t, true, s.tool(agent, "write_bluetooth_device", write).at("ok"))
		require.Equal(t, []string{"01ff"}, s.device.WrittenHex())
		require.Regexp(
			t,
			`^agent \[\w+\]$`,
			s.ok(owner, "GET /api/audit?limit=1&device="+bandID, nil).at("entries", 0, "actor"),
		)

		s.ok(owner, "DELETE /api/devices/ble/"+bandID, nil)
		require.Empty(t, s.ok(owner, "GET /api/devices/ble", nil).at("devices"))
		require.Equal(t, http.StatusNotFound, s.do(owner, "DELETE /api/devices/ble/"+bandID, nil).status)
		require.Equal(t, "guard_denied", s.tool(agent, "read_bluetooth_device", battery).at("reason"))
	})
}

func TestAValueThatOnlyNotifiesIsReadFromOneSubscriptionThatLapses(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent, heartRate := s.role(auth.Agent), object{"device": bandID, "characteristic": "heart_rate_measurement"}
		s.grant(bandID, "read")
		require.Equal(t, "0048", s.tool(agent, "read_bluetooth_device", heartRate).at("hex"))
		time.Sleep(1250 * time.Millisecond)
		again := s.tool(agent, "read_bluetooth_device", heartRate)
		require.Equal(t, []any{"0049", 250.0}, []any{again.at("hex"), again.at("age_ms")})
		time.Sleep(119 * time.Second)
		require.Equal(t, 1, s.device.Activity(bandID).Subscriptions)
		time.Sleep(2 * time.Second)
		require.Zero(t, s.device.Activity(bandID).Subscriptions)
	})
}

type stream struct {
	*site
	who      as
	endpoint string
	// events has each data line, and is closed at the stream's end.
	events chan string
	close  func() error
}

func (s *site) openStream(who as) *stream {
	request := s.request(who, "GET /sse", nil)
	response, err := s.client.Do(request) //nolint:bodyclose // by the caller, or when the server ends
	require.NoError(s.t, err)
	opened := &stream{site: s, who: who, events: make(chan string, 100), close: response.Body.Close}
	go func() {
		defer close(opened.events)
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				opened.events <- data
			}
		}
	}()
	opened.endpoint = "POST " + <-opened.events
	s.ok(
		who,
		opened.endpoint,
		`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`,
	)
	require.Contains(s.t, <-opened.events, `"protocolVersion":"2024-11-05"`)
	s.ok(who, opened.endpoint, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return opened
}

func (s *stream) call(name string, arguments object) answer {
	s.ok(s.who, s.endpoint, toolCall(1, name, arguments))
	return toolResults(<-s.events)[0]
}

func TestADeviceAndItsOutputOutliveSessions(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent := s.role(auth.Agent)
		s.grant(motorID, "control")
		for _, step := range []struct {
			tool      string
			arguments object
		}{
			{"connect_device", object{"device": "ST462A"}},
			{"set_strength", object{"primary_percent": 20}},
			{"device_status", nil},
		} {
			session := s.openStream(agent)
			require.Equal(t, true, session.call(step.tool, step.arguments).at("ok"))
			require.NoError(t, session.close())
			time.Sleep(5 * time.Second)
		}
		require.False(t, s.motorIsStopped())
		require.Equal(t, true, s.tool(agent, "stop_device", nil).at("stopped", 0, "confirmed"))
		require.True(t, s.motorIsStopped())
	})
}

func TestCallsWithTheSameIDNeverGetEachOthersAnswer(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent := s.role(auth.Agent)
		s.grant(bandID, "read")
		var calls sync.WaitGroup
		for range 3 {
			for characteristic, value := range map[string]string{"fff2": "slow", "2a19": "W"} {
				calls.Go(func() {
					assert.Equal(
						t,
						value,
						s.tool(agent, "read_bluetooth_device", object{"device": bandID, "characteristic": characteristic}).
							at("best_effort_text"),
					)
				})
			}
		}
		calls.Wait()

		s.startMotor(agent)
		shared := s.openStream(agent)
		s.ok(
			agent,
			shared.endpoint,
			toolCall(1, "read_bluetooth_device", object{"device": bandID, "characteristic": "fff2"}),
		)
		for _, tool := range []string{"list_bluetooth_devices", "stop_device"} {
			require.Equal(t, http.StatusConflict, s.do(agent, shared.endpoint, toolCall(1, tool, nil)).status)
		}
		require.Equal(t, "slow", toolResults(<-shared.events)[0].at("best_effort_text"))
		require.Empty(t, shared.events)
		require.True(t, s.motorIsStopped())
	})
}

func TestAnSSESessionTakesOnlyItsOwnCredential(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		session := s.openStream(s.role(auth.Agent))
		for _, other := range []as{
			s.role(auth.Agent),
			s.role(auth.Owner),
			bearer(s.newToken("other", auth.Agent).Token),
		} {
			require.Equal(
				t,
				http.StatusNotFound,
				s.do(other, session.endpoint, toolCall(1, "list_bluetooth_devices", nil)).status,
			)
		}
		require.Equal(t, http.StatusBadRequest, s.do(session.who, session.endpoint, "{").status)
		time.Sleep(10 * time.Minute)
		require.Empty(t, session.events)
		require.Equal(t, true, session.call("list_bluetooth_devices", nil).at("ok"))
	})
}

func TestRevokingFromAShellEndsStreamsCallsAndOutputs(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		token := s.newToken(hub.DefaultTenant, auth.Agent)
		agent := bearer(token.Token)
		s.grant(bandID, "read")
		s.startMotor(agent)
		session, bystander := s.openStream(agent), s.openStream(s.role(auth.Agent))
		listened := make(chan answer, 1)
		go func() {
			listened <- s.tool(agent, "ble_subscribe", object{"device": bandID, "characteristic": "2a37", "duration": 600})
		}()
		time.Sleep(5 * time.Second)

		_, err := s.shell.RevokeToken(t.Context(), auth.Holder{Tenant: hub.DefaultTenant}, token.ID)
		require.NoError(t, err)
		time.Sleep(600 * time.Millisecond)
		require.True(t, s.motorIsStopped())
		require.Len(t, listened, 1)
		require.Equal(t, "the credential was revoked", (<-listened).at("message"))
		require.Zero(t, s.device.Activity(bandID).Subscriptions)
		_, open := <-session.events
		require.False(t, open)
		require.Contains(t, bystander.call("device_status", nil).at("last_stop", "reason"), "revoked")
	})
}

func TestShutdownStopsOutputsFirst(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent := s.role(auth.Agent)
		s.startMotor(agent)
		session := s.openStream(agent)
		go s.shutDown()
		_, open := <-session.events
		require.False(t, open)
		require.True(t, s.motorIsStopped())
		synctest.Wait()
		time.Sleep(time.Minute)
	})
}

func TestCallsAreLimitedAndAStopNeverIs(t *testing.T) {
	onSite(t, Settings{CallsPerSecond: 2}, func(t *testing.T, s *site) {
		agent, owner := s.role(auth.Agent), s.role(auth.Owner)
		s.startMotor(agent)
		var batch []object
		for i := range 500 {
			batch = append(batch, toolCall(i, "device_status", nil))
		}
		outcomes := map[any]int{}
		for _, result := range toolResults(s.ok(agent, "POST /mcp", batch).text) {
			outcomes[result.at("details", "limit")]++
		}
		require.Equal(t, map[any]int{nil: 9, "rate": 491}, outcomes)
		require.Equal(t, true, s.tool(s.role(auth.Agent), "device_status", nil).at("ok"), "another credential")
		for range 50 {
			require.Equal(t, true, s.tool(agent, "stop_device", nil).at("ok"))
			s.do(owner, "GET /api/tokens", nil)
			s.ok(owner, "POST /api/stop", "not even JSON")
		}
		require.True(t, s.motorIsStopped())
		// One more call may have been earned while the last refusal was delayed.
		require.Contains(
			t,
			[]int{s.do(owner, "POST /api/arm", nil).status, s.do(owner, "POST /api/arm", nil).status},
			http.StatusTooManyRequests,
		)
	})
}

func TestInABatchTheStopWins(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent := s.role(auth.Agent)
		s.startMotor(agent)
		for range 20 {
			s.ok(
				agent,
				"POST /mcp",
				[]object{toolCall(1, "set_strength", object{"primary_percent": 20}), toolCall(2, "stop_device", nil)},
			)
			time.Sleep(2 * time.Second)
			require.True(t, s.motorIsStopped())
		}
	})
}

func TestBadRequestsGetClearErrorsWhileOthersAreServed(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent, owner := s.role(auth.Agent), s.role(auth.Owner)
		raw := func(request string) chan string {
			conn, err := s.pipes.dial(t.Context(), "", "")
			require.NoError(t, err)
			go func() { _, _ = fmt.Fprint(conn, request) }()
			status := make(chan string, 1)
			go func() {
				defer conn.Close()
				line, _ := bufio.NewReader(conn).ReadString('\n')
				status <- line
			}()
			return status
		}
		head := "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: " + agent["Authorization"] + "\r\n"
		slowHeader, slowBody := raw(head), raw(head+"Content-Length: 9\r\n\r\n{")
		slowStranger := raw("POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
		require.Contains(t, <-raw(head+"Content-Length: 999999999\r\n\r\n"), "413")
		require.Contains(
			t,
			<-raw(head+"Transfer-Encoding: chunked\r\n\r\n200000\r\n"+strings.Repeat(" ", 2<<20)),
			"413",
		)
		require.Contains(t, <-raw(head+"X: "+strings.Repeat("x", 64<<10)+"\r\n\r\n"), "431")
		require.Equal(t, http.StatusBadRequest, s.do(agent, "POST /mcp", `{"jsonrpc":`).status)
		for body, message := range map[string]string{
			"{":                   "not a JSON object",
			"null":                "not a JSON object",
			`{"acess":"read"}`:    "no parameter",
			`{"access":"root"}`:   "not an access level",
			`{"max_percent":"9"}`: "must be a number",
		} {
			refused := s.do(owner, "PUT /api/devices/ble/"+bandID+"/access", body)
			require.Equal(t, http.StatusBadRequest, refused.status)
			require.Contains(t, refused.at("message"), message)
		}
		require.Empty(t, s.tool(agent, "list_bluetooth_devices", nil).at("devices"))

		time.Sleep(11 * time.Second)
		require.Contains(t, <-slowBody, "408")
		require.Contains(t, <-slowStranger, "401")
		require.Len(t, slowHeader, 1)
	})
}

func TestABrowserThatOpensTheEndpointIsToldWhatItIs(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		require.Contains(
			t,
			s.ok(as{"Accept": "text/html,*/*"}, "GET /mcp", nil).text,
			"This address is for your assistant",
		)
		health := s.ok(nil, "GET /health", nil)
		require.Len(t, health.at(), 3)
		require.Contains(t, health.at("tools"), "read_bluetooth_device")
	})
}
