package httpapi

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/operation/control"
	"github.com/gattkeeper/gattkeeper/internal/store"
)

func (s *site) startMotorsGateway(name string, limits access.OutputLimits) *pi {
	p := s.startGatewayWith(
		name,
		bletest.NewPeripheral(s.t, strings.Replace(simulation, "[write]", "[read, write]", 1)),
		everything,
		limits,
	)
	s.ok(
		s.inLab(auth.Owner),
		"PUT /api/devices/ble/"+motorID+p.tag+"/access",
		object{"access": "write", "max_percent": 100, "unlock": []string{"raw"}},
	)
	return p
}

func (p *pi) vibrateFor(seconds float64) object {
	return object{"device": motorID + p.tag, "primary_percent": 20, "duration_seconds": seconds}
}

func TestAGatewaysOwnLimitsBindTheServer(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent := s.inLab(auth.Agent)
		closed := s.startMotorsGateway("closed", access.OutputLimits{MaxPercent: new(0.0)})
		defer closed.end()
		require.Contains(t, s.tool(agent, "set_strength", closed.vibrateFor(5)).at("hint"), "gateway's own")
		raw := object{"device": motorID + closed.tag, "characteristic": "ffe1", "value_hex": vibrate}
		require.Contains(t, s.tool(agent, "write_bluetooth_device", raw).at("message"), "gateway's own limits")
		require.Empty(t, closed.device.Writes())

		brief := s.startMotorsGateway(
			"brief",
			access.OutputLimits{MaxDuration: 10 * time.Second, MaxContinuous: 15 * time.Second},
		)
		defer brief.end()
		require.Equal(t, "guard_denied", s.tool(agent, "set_strength", brief.vibrateFor(14)).at("reason"))
		require.InDelta(
			t,
			10,
			s.tool(agent, "set_strength", object{"device": motorID + brief.tag, "primary_percent": 20}).
				at("duration_seconds"),
			0,
		)
		time.Sleep(9 * time.Second)
		require.InDelta(t, 6, s.tool(agent, "set_strength", brief.vibrateFor(10)).at("duration_seconds"), 0)
		time.Sleep(6*time.Second + time.Millisecond)
		brief.requireRanAndStopped(t)
	})
}

func TestOneAddressHasOneCeilingThroughEveryGateway(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent := s.inLab(auth.Agent)
		first := s.startMotorsGateway("first", access.OutputLimits{})
		second := s.startMotorsGateway("second", access.OutputLimits{})
		defer first.end()
		defer second.end()
		for range 4 {
			require.Equal(t, true, s.tool(agent, "set_strength", first.vibrateFor(900)).at("ok"))
			require.Equal(
				t,
				"guard_denied",
				s.tool(agent, "set_strength", second.vibrateFor(900)).at("reason"),
				"one program at a time",
			)
			time.Sleep(901 * time.Second)
			agent = s.inLab(auth.Agent)
		}
		require.Contains(
			t,
			s.tool(agent, "set_strength", second.vibrateFor(900)).at("message"),
			"limit on continuous running",
		)
		require.Empty(t, second.device.Writes())
	})
}

func TestAGatewayRespectsAnotherProcesssLock(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent, p := s.inLab(auth.Agent), s.startMotorsGateway("pi", access.OutputLimits{})
		defer p.end()
		beside := hubtest.New(p.device, store.New(p.dataDir), hub.DefaultTenant, hub.Settings{})
		defer beside.Close()
		driving := control.Driving{Controlled: control.Controlled{Device: motorID, Timeout: 10}}
		_, err := beside.SetStrength(
			t.Context(),
			hub.Caller{Owner: true},
			control.StrengthRequest{PrimaryPercent: new(20.0), Driving: driving},
		)
		require.NoError(t, err)

		for tool, arguments := range map[string]object{
			"write_bluetooth_device": {"characteristic": "ffe1", "value_hex": "5504000001ffaa"},
			"read_bluetooth_device":  {"characteristic": "ffe1"},
		} {
			arguments["device"] = motorID + p.tag
			require.Equal(t, "guard_denied", s.tool(agent, tool, arguments).at("reason"), tool)
		}
		require.Equal(t, []string{vibrate}, slices.Compact(p.device.WrittenHex()))
	})
}

func TestTheOwnersListNamesAGatewayAndItsLimits(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		owner := s.inLab(auth.Owner)
		p := s.startMotorsGateway("pi", access.OutputLimits{MaxPercent: new(40.0)})
		defer p.end()
		added := s.ok(owner, "POST /api/devices/ble", object{"id": motorID + p.tag, "name": "ST462A"})
		require.Contains(t, added.at("via"), "pi")
		require.Equal(t, []any{100.0, 40.0, 2.0}, []any{
			added.at(
				"max_percent",
			),
			added.at("gateway_limits", "max_percent"),
			added.at("outputs", 0, "reachable_steps"),
		})
	})
}
