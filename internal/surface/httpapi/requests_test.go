package httpapi

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

const motorPath = "/api/devices/ble/" + motorID

func (s *site) agentNamed(name string) as {
	return bearer(
		s.ok(s.role(auth.Owner), "POST /api/tokens", object{"role": "agent", "name": name}).at("token").(string),
	)
}

// waiting lists the requests as "agent: ask: reason", and their ids.
func (s *site) waiting(owner as) (requests, ids []string) {
	for _, entry := range s.ok(owner, "GET /api/requests", nil).at("requests").([]any) {
		r := entry.(object)["request"].(object)
		name, _, _ := strings.Cut(r["by"].(string), " [")
		requests = append(requests, fmt.Sprintf("%s: %v%v: %v", name, r["access"], r["unlock"], r["reason"]))
		ids = append(ids, r["id"].(string))
	}
	return requests, ids
}

func TestEachRequestKeepsItsAgentAndReasonUntilItIsAnswered(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		owner, first, second := s.browser(hub.DefaultTenant), s.agentNamed("First"), s.agentNamed("Second")
		s.tool(first, "write_bluetooth_device",
			object{"device": motorID, "characteristic": "ffe1", "value_hex": "01", "reason": "raw bytes"})
		time.Sleep(time.Second)
		s.tool(second, "set_strength", object{"device": motorID, "primary_percent": 20, "reason": "gently"})
		time.Sleep(time.Second)
		s.tool(second, "connect_device", object{"device": motorID})
		s.ok(owner, "PATCH "+motorPath, object{"max_percent": 30})
		s.ok(owner, "PUT "+motorPath+"/access", object{"max_duration_seconds": 60})
		requests, ids := s.waiting(owner)
		require.Equal(
			t,
			[]string{"First: write[]: raw bytes", "Second: control[]: gently", "Second: read[]: <nil>"},
			requests,
		)
		require.Equal(
			t,
			object{"access": "write", "unlock": []any{}},
			s.tool(second, "list_bluetooth_devices", nil).
				at("devices", 0, "request"),
			"an agent sees no other's reason",
		)

		require.Equal(t, "control", s.ok(owner, "POST /api/requests/"+ids[1]+"/allow", nil).at("access"))
		requests, _ = s.waiting(owner)
		require.Equal(t, []string{"First: write[]: raw bytes"}, requests)
		s.ok(owner, "DELETE /api/requests/"+ids[0], nil)
		s.ok(owner, "PATCH "+motorPath, object{"access": "read"})
		for _, id := range ids {
			require.Equal(t, http.StatusNotFound, s.do(owner, "POST /api/requests/"+id+"/allow", nil).status)
		}
		require.Equal(t, "read", s.ok(owner, "GET /api/devices/ble", nil).at("devices", 0, "access"))
	})
}

func TestOnlyWhatWasChosenChangesAndRawEndsWithWrite(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		owner, agent := s.browser(hub.DefaultTenant), s.role(auth.Agent)
		s.ok(owner, "PUT "+motorPath+"/access", object{"access": "control", "unlock": []string{"suck_steps"}})
		write := object{"device": motorID, "characteristic": "ffe1", "value_hex": "55030000010100"}
		for _, unlocked := range [][]any{{"suck_steps"}, {"raw", "suck_steps"}} {
			require.Equal(t, "guard_denied", s.tool(agent, "write_bluetooth_device", write).at("reason"))
			_, ids := s.waiting(owner)
			require.Equal(t, unlocked, s.ok(owner, "POST /api/requests/"+ids[0]+"/allow", nil).at("unlock"))
		}
		require.Equal(
			t,
			[]any{"raw", "suck_steps"},
			s.ok(owner, "PATCH "+motorPath, object{"max_percent": 5}).at("unlock"),
		)
		require.Equal(t, true, s.tool(agent, "write_bluetooth_device", write).at("ok"))
		require.Equal(t, []any{"suck_steps"}, s.ok(owner, "PATCH "+motorPath, object{"access": "control"}).at("unlock"))
		require.True(t, s.motorIsStopped(), "what the raw write started ends with the right to send one")

		s.ok(owner, "PATCH "+motorPath, object{"access": "write", "open": "raw"})
		require.Equal(t, true, s.tool(agent, "write_bluetooth_device", write).at("ok"))
		require.Empty(t, s.ok(owner, "PATCH "+motorPath, object{"access": "none"}).at("unlock"))
		require.True(t, s.motorIsStopped())
		require.Equal(t, http.StatusForbidden, s.do(owner, "PATCH "+motorPath, object{"open": "lower-class"}).status)
	})
}

func TestActivityIsFilteredExplainedAndExportedAsText(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		owner, first, second := s.browser(hub.DefaultTenant), s.agentNamed("=First()"), s.agentNamed("Second")
		s.grant(motorID, "control")
		tooStrong := object{"device": motorID, "primary_percent": 80, "duration_seconds": 5, "reason": "+1; @two"}
		s.tool(first, "set_strength", tooStrong)
		time.Sleep(time.Minute)
		s.tool(second, "read_bluetooth_device", object{"device": bandID, "characteristic": "2a19"})
		s.ok(owner, "DELETE "+motorPath, nil)

		for _, query := range []string{
			"agent=%3Dfirst()", "device=st462a&outcome=refused", "outcome=REFUSED&until=2000-01-01T00:00:30Z",
		} {
			found := s.ok(owner, "GET /api/audit?"+query, nil)
			require.InDelta(t, 1, found.at("count"), 0, query)
			entry := found.at("entries", 0).(object)
			require.Equal(t, []any{"ST462A", "Hold a level: 80% for 5 s", "80% on vibrate is above the cap of 20%."},
				[]any{entry["device_name"], entry["action"], entry["problem"]})
		}
		require.Equal(t, "That needs read access, and it is set to No access.",
			s.ok(owner, "GET /api/audit?agent=second&since=2000-01-01T00:00:30Z", nil).at("entries", 0, "problem"))
		require.Subset(t, s.ok(owner, "GET /api/audit/choices", nil).at("agents"), []any{"=First()", "Second"})
		for query, message := range map[string]string{
			"outcome=denied": "not an outcome", "since=monday": "not a time", "agent=Third": "no agent",
			"device=Gone": "no device has the name", "tenant=other": "no parameter", "Tenant=other": "no parameter",
		} {
			require.Contains(t, s.do(owner, "GET /api/audit?"+query, nil).at("message"), message)
			require.Contains(t, s.do(owner, "GET /api/audit.csv?"+query, nil).at("message"), message)
		}

		export := s.ok(owner, "GET /api/audit.csv?outcome=refused", nil).text
		rows, err := csv.NewReader(strings.NewReader(export)).ReadAll()
		require.NoError(t, err)
		require.Len(t, rows, 3)
		require.Equal(t, []string{"'=First()", "'+1;' @two"}, []string{strings.Fields(rows[2][2])[0], rows[2][9]})
		require.NotContains(t, s.ok(s.browser("other"), "GET /api/audit.csv", nil).text, "Second")
	})
}

func TestADeviceThatWasRemovedStaysRemovedWhenItsBridgeComesBack(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		owner, agent := s.browser(hub.DefaultTenant), s.role(auth.Agent)
		const hello = `{"type":"hello","devices":[{"id":"tag","name":"Tag","resumed":%t}]}`
		require.NoError(t, s.attach(owner, fmt.Sprintf(hello, false)).socket.CloseNow())
		time.Sleep(time.Second)
		require.Equal(t, true, s.ok(owner, "GET /api/devices/ble", nil).at("devices", 0, "away"))
		require.Contains(t, s.tool(agent, "connect_device", object{"device": "Tag"}).at("hint"), "Ask the owner")

		s.ok(owner, "DELETE /api/devices/ble/tag", nil)
		back := s.attach(owner, fmt.Sprintf(hello, true))
		require.Equal(t, object{"type": "revoked", "deviceId": "tag"}, <-back.inbox)
		require.Empty(t, s.ok(owner, "GET /api/devices/ble", nil).at("devices"))
		back.say(fmt.Sprintf(hello, false))
		require.Len(t, s.ok(owner, "GET /api/devices/ble", nil).at("devices"), 1, "the owner has chosen it again")
	})
}

func TestReadingsComeInOneCallWithTheirTimes(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		owner, route := s.browser(hub.DefaultTenant), "POST /api/devices/ble/"+bandID+"/readings"
		first := s.ok(owner, route, object{"read": true})
		require.InDelta(t, 87, first.at("readings", 0, "value", "decoded", "fields", "battery_level", "value"), 0)
		require.Len(t, first.at("readings"), 2)
		time.Sleep(1500 * time.Millisecond)
		later := s.ok(owner, route, nil).at("readings", 0).(object)
		require.Equal(t, []any{"2a37", 500.0}, []any{later["selector"], later["value"].(object)["age_ms"]})
		require.InDelta(t, 1, s.ok(owner, "GET /api/audit?device="+bandID, nil).at("count"), 0, "polling is not logged")
		require.Equal(t, http.StatusNotFound, s.do(owner, "POST /api/sample", nil).status, "this is not the demo")
	})
}
