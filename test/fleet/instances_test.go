//go:build linux

package fleet

import (
	"bufio"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gomodule/redigo/redis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

func TestTwoInstancesActAsOne(t *testing.T) {
	t.Parallel()
	s := newScene(t, testenv.Gattkeeper(t))
	// Each starts from the state that the one before left.
	for _, step := range []struct {
		name string
		run  func(scene)
	}{
		{"a ticket opens one socket", aTicketOpensOneSocket},
		{"an SSE session takes messages at either", anSSESessionTakesMessagesAtEither},
		{"the bound on commands is the tenant's", theBoundOnCommandsIsTheTenants},
		{"a watch goes on at either, and hears of a stop", aWatchGoesOnAtEither},
		{"another tenant sees nothing", anotherTenantSeesNothing},
		{"Stop latches at both", stopLatchesAtBoth},
		{"a revocation stops an output", aRevocationStopsAnOutput},
		{"metrics, logs and Redis hold nothing of a tenant", nothingIsLeftLyingAbout},
	} {
		t.Log(step.name)
		step.run(s)
	}
}

func aTicketOpensOneSocket(s scene) {
	ticket, err := ticketFrom(s.owning.address, s.owner)
	require.NoError(s.t, err)
	var opened atomic.Int32
	var racers sync.WaitGroup
	for _, at := range []*instance{s.other, s.owning, s.other, s.owning} {
		racers.Go(func() {
			if socket, err := openSocket(at.address, ticket); err == nil {
				opened.Add(1)
				_ = socket.CloseNow()
			}
		})
	}
	racers.Wait()
	require.EqualValues(s.t, 1, opened.Load())
}

func anSSESessionTakesMessagesAtEither(s scene) {
	stream, err := web.Do(newRequest(s.other.address, s.agent, "GET /sse", nil))
	require.NoError(s.t, err)
	defer stream.Body.Close()
	lines := bufio.NewScanner(stream.Body)
	next := func() string {
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				return data
			}
		}
		return ""
	}
	post := "POST " + next()
	initialize := object{
		"jsonrpc": "2.0",
		"id":      0,
		"method":  "initialize",
		"params":  object{"protocolVersion": "2024-11-05"},
	}
	require.Equal(s.t, http.StatusAccepted, send(s.owning.address, s.agent, post, initialize).status)
	require.Contains(s.t, next(), "serverInfo")
	require.Equal(s.t, http.StatusNotFound, send(s.owning.address, s.owner, post, toolCall("ble_read", battery)).status)
	require.Equal(
		s.t,
		http.StatusAccepted,
		send(s.owning.address, s.agent, post, toolCall("read_bluetooth_device", battery)).status,
	)
	require.Equal(s.t, "57", reply{text: next()}.at("result", "structuredContent", "hex"))
}

// Its bridges come in at the instance that does not own the tenant.
func theBoundOnCommandsIsTheTenants(s scene) {
	var calls sync.WaitGroup
	defer calls.Wait()
	var bridges []*bridge
	var refused atomic.Int64
	const devices = relay.MaxInFlight + 4
	for n := range devices {
		device := "tag" + strings.Repeat("x", n)
		b, err := attach(s.other.address, s.token(labTenant, auth.Bridge).Token, device)
		require.NoError(s.t, err)
		defer func() { _ = b.CloseNow() }()
		eventually(s.t, "the tag is listed", func() bool {
			return strings.Contains(send(s.owning.address, s.owner, "GET /api/devices/ble", nil).text, `"`+device+`"`)
		})
		requireOK(
			s.t,
			send(s.other.address, s.owner, "PUT /api/devices/ble/"+device+"/access", object{"access": "read"}),
		)
		require.Equal(s.t, "57", s.owning.tool(s.agent, "read_bluetooth_device", readTag(device)).at("hex"))
		b.deaf.Store(true)
		bridges = append(bridges, b)
	}
	for n := range devices {
		calls.Go(func() {
			r := []*instance{s.owning, s.other}[n%2].tool(
				s.agent,
				"read_bluetooth_device",
				readTag("tag"+strings.Repeat("x", n)),
			)
			assert.False(s.t, r.ok())
			if strings.Contains(r.text, "32 commands are already waiting") {
				refused.Add(1)
			}
		})
	}
	eventually(s.t, "each is sent or refused", func() bool {
		sent := refused.Load()
		for _, b := range bridges {
			sent += b.unanswered.Load()
		}
		return sent == devices
	})
	require.EqualValues(s.t, devices-relay.MaxInFlight, refused.Load())
}

func aWatchGoesOnAtEither(s scene) {
	first := requireOK(s.t, s.owning.tool(s.agent, "watch_device", object{"device": boardID, "reading": "battery"}))
	brief := object{"device": motorID, "primary_percent": 20, "duration_seconds": 0.3}
	requireOK(s.t, s.owning.tool(s.agent, "set_strength", brief))
	later := s.other.tool(s.agent, "watch_device", object{"cursor": first.at("cursor"), "seconds": 20})
	require.Equal(s.t, "output_stopped", later.at("ended_by"), later.text)
	require.NotZero(s.t, s.stoppedAt())
	requireOK(s.t, s.owning.tool(s.agent, "ble_session_close", object{"device": boardID}))
}

func anotherTenantSeesNothing(s scene) {
	s.awaitService(s.other)
	stranger := s.token("elsewhere", auth.Agent).Token
	for _, at := range []*instance{s.owning, s.other} {
		require.Empty(s.t, requireOK(s.t, at.tool(stranger, "list_bluetooth_devices", nil)).at("devices"))
		require.Equal(
			s.t,
			"device_unavailable",
			at.tool(stranger, "ble_read", object{"device": boardID + s.tag, "characteristic": "2a19", "timeout": 0.2}).
				at("reason"),
		)
	}
}

func stopLatchesAtBoth(s scene) {
	s.startMotor(s.owning)
	since := time.Now()
	require.Equal(
		s.t,
		true,
		requireOK(s.t, send(s.other.address, s.owner, "POST /api/stop", nil)).at("stopped", 0, "confirmed"),
	)
	s.requireStop(since)
	for _, at := range []*instance{s.owning, s.other} {
		require.Equal(s.t, "guard_denied", at.tool(s.agent, "set_strength", vibrateFor60).at("reason"))
	}
	requireOK(s.t, send(s.other.address, s.owner, "POST /api/arm", nil))
}

func aRevocationStopsAnOutput(s scene) {
	agent := s.token(labTenant, auth.Agent)
	for _, revoke := range []func() reply{
		func() reply { return send(s.other.address, s.owner, "DELETE /api/tokens/"+agent.ID, nil) },
		func() reply { return s.grant(s.other, motorID, "read") },
	} {
		requireOK(s.t, s.other.tool(agent.Token, "set_strength", vibrateFor60))
		since := time.Now()
		require.Equal(s.t, http.StatusOK, revoke().status)
		s.requireStop(since)
		require.False(s.t, s.owning.tool(agent.Token, "set_strength", vibrateFor60).ok())
		agent = s.token(labTenant, auth.Agent)
	}
}

func nothingIsLeftLyingAbout(s scene) {
	client, err := redis.DialURLContext(s.t.Context(), s.redis.URL)
	require.NoError(s.t, err)
	defer client.Close()
	keys, err := redis.Int(client.Do("DBSIZE"))
	require.NoError(s.t, err)
	require.Zero(s.t, keys)

	metrics := send(s.other.operator, "", "GET /metrics", nil).text
	require.Contains(s.t, metrics, `gattkeeper_calls_total{call="set_strength",outcome="guard_denied"} 1`)
	for _, private := range []string{motorID, boardID, "Board", `"` + labTenant + `"`, s.tag} {
		require.NotContains(s.t, metrics, private)
	}
	require.Equal(s.t, http.StatusNotFound, send(s.other.address, s.owner, "GET /metrics", nil).status)
	require.InDelta(s.t, 1, s.owning.metric("gattkeeper_bridges"), 0)

	s.owning.end(syscall.SIGTERM)
	require.Zero(s.t, s.owning.ProcessState.ExitCode())
	for line := range strings.Lines(s.owning.log()) {
		require.True(s.t, json.Valid([]byte(line)), line)
		require.NotContains(s.t, line, s.agent)
	}
}

func TestAnInstanceThatDrainsFinishesItsCalls(t *testing.T) {
	t.Parallel()
	f := alone(t, testenv.Gattkeeper(t))
	at := f.serve(1)[0]
	l := f.openLab(labTenant, at)
	l.startMotor(at)
	listened := make(chan reply, 1)
	go func() {
		listened <- at.tool(l.agent, "ble_exchange", object{
			"device": boardID, "write_characteristic": "fff1", "notify_characteristic": "2a19", "hex_value": "01",
			"duration": 2, "allow_write": true, "confirm_device": boardID,
		})
	}()
	eventually(t, "the call has begun", func() bool { return len(l.received(boardID)) > 0 })
	since := time.Now()
	signal(at.process, syscall.SIGTERM)
	l.requireStop(since)
	require.Equal(t, http.StatusServiceUnavailable, send(at.operator, "", "GET /ready", nil).status)
	require.Contains(t, at.tool(l.agent, "ble_read", battery).text, "shutting down")
	requireOK(t, <-listened)
	require.NoError(t, at.Wait())
}
