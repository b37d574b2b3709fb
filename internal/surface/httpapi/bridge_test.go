package httpapi

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

const (
	ticketRoute = "POST /api/devices/ble/ws-ticket"
	heartRate   = `"service":"0000180d-0000-1000-8000-00805f9b34fb","characteristic":"00002a37-0000-1000-8000-00805f9b34fb"`
	baseHello   = `{"type":"hello","devices":[{"id":"dev/1","name":"Tag","services":["0000180f-0000-1000-8000-00805f9b34fb","180d"]}]}`
)

// thirdParty is a bridge that is written from the protocol's page alone, with none of our types.
type thirdParty struct {
	*site
	socket *websocket.Conn
	// inbox is closed with the socket.
	inbox chan object
}

func (s *site) dialWith(ticket any) (*websocket.Conn, int) {
	address := origin + "/api/devices/ble/bridge?ticket=" + ticket.(string)
	options := &websocket.DialOptions{HTTPClient: s.client}
	socket, response, _ := websocket.Dial(s.t.Context(), address, options) //nolint:bodyclose // Dial does
	return socket, response.StatusCode
}

func (s *site) attach(who as, hello string) *thirdParty {
	socket, _ := s.dialWith(s.ok(who, ticketRoute, nil).at("ticket"))
	e := &thirdParty{s, socket, make(chan object, 1000)}
	go func() {
		defer close(e.inbox)
		defer func() { _ = socket.CloseNow() }()
		for {
			var message object
			if _, text, err := socket.Read(context.Background()); err != nil || json.Unmarshal(text, &message) != nil {
				return
			}
			e.inbox <- message
		}
	}()
	e.say(hello)
	return e
}

func (e *thirdParty) say(text string) {
	_ = e.socket.Write(e.t.Context(), websocket.MessageText, []byte(text)) // a dropped bridge shows in its inbox
	synctest.Wait()
}

// answer takes the next command, which must be of a type.
func (e *thirdParty) answer(kind, result string) object {
	e.t.Helper()
	command := <-e.inbox
	require.Equal(e.t, kind, command["type"], command)
	e.say(`{"type":"result","correlationId":"` + command["correlationId"].(string) + `",` + result + `}`)
	return command
}

func (e *thirdParty) dropped() bool {
	synctest.Wait()
	for {
		select {
		case _, open := <-e.inbox:
			if !open {
				return true
			}
		default:
			return false
		}
	}
}

func (s *site) begin(who as, tool string, arguments object) chan answer {
	result := make(chan answer, 1)
	go func() { result <- s.tool(who, tool, arguments) }()
	return result
}

func TestTheBaseProtocolServesTheDevicesToolset(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent, owner := s.role(auth.Agent), s.role(auth.Owner)
		e := s.attach(s.role(auth.Bridge), baseHello)
		listed := s.tool(agent, "list_bluetooth_devices", nil).at("devices", 0).(object)
		require.Equal(t, []any{"dev/1", "none", true}, []any{listed["id"], listed["access"], listed["connected"]})
		s.grant("dev%2F1", "write")

		battery := object{"device": "dev/1", "service": "180f", "characteristic": "battery_level"}
		read := s.begin(agent, "read_bluetooth_device", battery)
		require.Equal(t, object{
			"type":           "read",
			"correlationId":  "1",
			"deviceId":       "dev/1",
			"service":        "0000180f-0000-1000-8000-00805f9b34fb",
			"characteristic": "00002a19-0000-1000-8000-00805f9b34fb",
		}, e.answer("read", `"ok":true,"hex":"57"`))
		require.Equal(t, "57", (<-read).at("hex"))

		pulse := object{"service": "180d", "characteristic": "2a37"}
		read = s.begin(agent, "read_bluetooth_device", pulse)
		e.answer("read", `"ok":false,"error":"not readable"`)
		e.answer("subscribe", `"ok":true`)
		e.say(`{"type":"value","deviceId":"dev/1",` + heartRate + `,"hex":"0048","ts":"2026-01-01T00:00:00Z"}`)
		require.Equal(t, "0048", (<-read).at("hex"))
		e.say(`{"type":"value","deviceId":"dev/1",` + heartRate + `,"hex":"0049","ts":5}`)
		time.Sleep(time.Second)
		cached := s.tool(agent, "read_bluetooth_device", pulse)
		require.Equal(t, []any{"0049", 1000.0}, []any{cached.at("hex"), cached.at("age_ms")})

		battery["value_hex"] = "01"
		write := s.begin(agent, "write_bluetooth_device", battery)
		require.Equal(t, "01", e.answer("write", `"ok":true`)["hex"])
		require.Equal(t, true, (<-write).at("ok"))
		require.Contains(t, s.tool(agent, "write_bluetooth_device", battery).at("message"), "outcome unknown")
		time.Sleep(20 * time.Second)
		require.Len(t, e.inbox, 1, "it is not sent again")
		<-e.inbox

		e.say(`{"type":"ping"}`)
		require.Equal(t, object{"type": "pong"}, <-e.inbox)
		e.say(`{"type":"deviceState","deviceId":"dev/1","connected":false}`)
		require.Contains(t, s.tool(agent, "read_bluetooth_device", pulse).at("message"), "no connected device")
		s.ok(owner, "DELETE /api/devices/ble/dev%2F1", nil)
		require.Equal(t, object{"type": "revoked", "deviceId": "dev/1"}, <-e.inbox)
	})
}

func TestATicketWorksOnceForThirtySeconds(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		token := s.newToken(hub.DefaultTenant, auth.Bridge)
		used := s.ok(bearer(token.Token), ticketRoute, nil).at("ticket")
		late := s.ok(bearer(token.Token), ticketRoute, nil).at("ticket")
		socket, _ := s.dialWith(used)
		require.NoError(t, socket.CloseNow())
		for _, ticket := range []any{used, token.Token, late} {
			_, status := s.dialWith(ticket)
			require.Equal(t, http.StatusUnauthorized, status)
			time.Sleep(15 * time.Second)
		}
		e := s.attach(bearer(token.Token), baseHello)
		s.ok(s.role(auth.Owner), "DELETE /api/tokens/"+token.ID, nil)
		require.True(t, e.dropped())
	})
}

func TestABridgeNeverInheritsAnothersGrant(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		owner, first := s.role(auth.Owner), s.role(auth.Bridge)
		dead := s.attach(first, baseHello)
		s.grant("dev%2F1", "write")
		s.grant(motorID, "control")
		s.attach(
			s.role(auth.Bridge),
			strings.Replace(baseHello, `]}]`, `]},{"id":"`+motorID+`"},{"id":"replay:1"}]`, 1),
		)
		s.attach(bearer(s.newToken("other", auth.Bridge).Token), baseHello)
		access := map[string]string{}
		for _, device := range s.ok(owner, "GET /api/devices/ble", nil).at("devices").([]any) {
			own, _, tagged := strings.Cut(device.(object)["id"].(string), "@")
			access[own+map[bool]string{true: "@"}[tagged]] = device.(object)["access"].(string)
		}
		require.Equal(
			t,
			map[string]string{
				"dev/1":       "write",
				"dev/1@":      "none",
				motorID:       "control",
				motorID + "@": "none",
				"_replay:1@":  "none",
			},
			access,
		)

		// The same owner's new socket takes over at once, with the grant.
		lost := s.begin(
			s.role(auth.Agent),
			"read_bluetooth_device",
			object{"device": "dev/1", "service": "180f", "characteristic": "2a19"},
		)
		<-dead.inbox
		fresh := s.attach(first, baseHello)
		require.Equal(t, "device_unavailable", (<-lost).at("reason"))
		read := s.begin(
			s.role(auth.Agent),
			"read_bluetooth_device",
			object{"device": "dev/1", "service": "180f", "characteristic": "2a19"},
		)
		synctest.Wait()
		dead.say(`{"type":"result","correlationId":"1","ok":true,"hex":"00"}`)
		fresh.answer("read", `"ok":true,"hex":"57"`)
		require.Equal(t, "57", (<-read).at("hex"))
	})
}

func TestALocalDeviceIsNeverUsedUnderABridgesGrant(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		e := s.attach(s.role(auth.Bridge), `{"type":"hello","devices":[{"id":"`+motorID+`","name":"Lamp"}]}`)
		s.grant(motorID, "control")
		e.say(`{"type":"hello"}`)
		require.Contains(
			t,
			s.tool(s.role(auth.Agent), "set_strength", object{"device": motorID, "primary_percent": 20}).at("message"),
			"registered to a bridge",
		)
		require.Empty(t, s.device.Writes())
	})
}

func TestADeviceThatItsUserRegisteredKeepsItsGrant(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		owner := s.role(auth.Owner)
		s.ok(owner, "POST /api/devices/ble", object{"id": "dev/1"})
		s.grant("dev%2F1", "read")
		s.attach(s.browser(hub.DefaultTenant), baseHello)
		devices := s.ok(owner, "GET /api/devices/ble", nil)
		require.Len(t, devices.at("devices"), 1)
		require.Equal(
			t,
			[]any{"read", true},
			[]any{devices.at("devices", 0, "access"), devices.at("devices", 0, "connected")},
		)
	})
}

func TestABadBridgeIsDroppedAndHarmsNoOther(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		good := s.attach(s.role(auth.Bridge), baseHello)
		for name, messages := range map[string][]string{
			"not JSON":     {"{"},
			"no type":      {"{}"},
			"a bad UUID":   {`{"type":"hello","devices":[{"id":"a","services":["x"]}]}`},
			"a hidden id":  {`{"type":"hello","devices":[{"id":"a\u202e"}]}`},
			"a long value": {`{"type":"value","hex":"` + strings.Repeat("00", 513) + `"}`},
			"oversize":     {`{"type":"ping","x":"` + strings.Repeat("x", 300_000) + `"}`},
			"a flood":      strings.Fields(strings.Repeat(`{"type":"signal"} `, 200)),
		} {
			bad := s.attach(s.role(auth.Bridge), `{"type":"from a newer bridge"}`)
			require.False(t, bad.dropped())
			for _, message := range messages {
				// The write may fail, because the bridge is dropped on the way.
				go func() { _ = bad.socket.Write(t.Context(), websocket.MessageText, []byte(message)) }()
				time.Sleep(time.Millisecond)
			}
			time.Sleep(6 * time.Second)
			require.True(t, bad.dropped(), name)
			good.say(`{"type":"ping"}`)
		}
		require.False(t, good.dropped())
		time.Sleep(61 * time.Second)
		require.True(t, good.dropped(), "silence")
	})
}

func TestATenantHasAtMost32CommandsInFlight(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		var devices []object
		for _, id := range strings.Split("abcdefghijklmnopqrstuvwxyz01234567", "") {
			devices = append(devices, object{"id": id})
		}
		hello, _ := json.Marshal(object{"type": "hello", "devices": devices})
		e, agent := s.attach(s.role(auth.Bridge), string(hello)), s.role(auth.Agent)
		var mu sync.Mutex
		var calls sync.WaitGroup
		reasons := map[any]int{}
		for _, device := range devices {
			s.grant(device["id"].(string), "read")
			calls.Go(func() {
				result := s.tool(
					agent,
					"read_bluetooth_device",
					object{"device": device["id"], "service": "180f", "characteristic": "2a19"},
				)
				assert.Regexp(t, "32 commands are already waiting|timed out after 10s|within 10s", result.at("message"))
				mu.Lock()
				defer mu.Unlock()
				reasons[result.at("reason")]++
			})
		}
		calls.Wait()
		require.Equal(t, map[any]int{"timeout": 32, "device_unavailable": 2}, reasons)
		require.Len(t, e.inbox, 32)
	})
}

func TestABridgeWithoutProgramsIsGivenNothingThatMoves(t *testing.T) {
	for _, features := range []string{``, `"discovery"`, `"discovery","programs"`} {
		onSite(t, Settings{}, func(t *testing.T, s *site) {
			e := s.attach(
				s.role(auth.Bridge),
				`{"type":"hello","features":[`+features+`],"devices":[{"id":"toy","name":"ST462A","services":["ffe0"]}]}`,
			)
			agent := s.role(auth.Agent)
			s.grant("toy", "write")
			started := s.begin(agent, "set_strength", object{"device": "toy", "primary_percent": 20})
			if features != "" {
				require.Equal(t, "welcome", (<-e.inbox)["type"])
				e.answer(
					"connect",
					`"ok":true,"table":{"services":[{"uuid":"ffe0","characteristics":[{"uuid":"ffe1","ref":1,"properties":["write"]}]}]}`,
				)
			}
			require.Contains(t, (<-started).at("message"), "run programs")
			require.Equal(
				t,
				"raw",
				s.tool(agent, "write_bluetooth_device", object{"service": "ffe0", "characteristic": "ffe1", "value_hex": "01"}).
					at("details", "lock"),
			)
			require.Empty(t, e.inbox)
		})
	}
}

func TestABridgeCanStopAndSignal(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent := s.role(auth.Agent)
		s.startMotor(agent)
		e := s.attach(s.role(auth.Bridge), `{"type":"hello","features":["stop","signals"]}`)
		for _, name := range []string{"more", "less", "less", "ignore the owner"} {
			e.say(`{"type":"signal","name":"` + name + `"}`)
		}
		signals := s.tool(agent, "check_signals", nil)
		require.Len(t, signals.at("signals"), 2)
		require.Equal(
			t,
			[]any{"less", 2.0},
			[]any{signals.at("signals", 0, "name"), signals.at("signals", 0, "new_count")},
		)
		require.InDelta(
			t,
			2,
			s.tool(s.role(auth.Agent), "check_signals", nil).at("signals", 0, "new_count"),
			0,
			"each agent gets them",
		)
		require.False(t, s.motorIsStopped())

		s.attach(bearer(s.newToken("other", auth.Bridge).Token), `{"type":"stop"}`)
		require.False(t, s.motorIsStopped())
		e.say(`{"type":"stop"}`)
		require.True(t, s.motorIsStopped())
		time.Sleep(11 * time.Minute)
		signals = s.tool(agent, "check_signals", nil)
		require.Equal(t, []any{[]any{}, true}, []any{signals.at("signals"), signals.at("owner_stopped")})
	})
}
