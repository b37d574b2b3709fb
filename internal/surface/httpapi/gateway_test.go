package httpapi

import (
	"context"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/hub/hubtest"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/surface/offer"
)

const lab = "laboratory"

// pi is a gateway of the tenant lab, in this process.
type pi struct {
	*hubtest.Hub
	device       *bletest.Peripheral
	tag, dataDir string
	// silence is held to keep messages from the gateway, as a dead link would.
	silence chan struct{}
	end     func()
}

type gatedSocket struct {
	relay.Socket
	gate chan struct{}
}

func (s gatedSocket) Read(ctx context.Context) (websocket.MessageType, []byte, error) {
	kind, text, err := s.Socket.Read(ctx)
	select {
	case s.gate <- struct{}{}:
		<-s.gate
	case <-ctx.Done():
		err = ctx.Err()
	}
	return kind, text, err
}

func (s *site) startGateway(name string, device *bletest.Peripheral, req offer.GatewayRequest) *pi {
	return s.startGatewayWith(name, device, req, access.OutputLimits{})
}

func (s *site) startGatewayWith(
	name string,
	device *bletest.Peripheral,
	req offer.GatewayRequest,
	limits access.OutputLimits,
) *pi {
	token, err := s.shell.CreateToken(
		s.t.Context(),
		auth.Holder{Tenant: lab},
		auth.TokenRequest{Role: auth.Bridge, Name: name},
	)
	require.NoError(s.t, err)
	p := &pi{device: device, tag: "@" + relay.Owner{Key: "token:" + token.ID}.Tag(), silence: make(chan struct{}, 1)}
	p.dataDir = s.t.TempDir()
	p.Hub = hubtest.New(
		device,
		store.New(p.dataDir),
		hub.DefaultTenant,
		hub.Settings{OffersRadio: true, OutputLimits: limits},
	)
	req.Dial = func(context.Context) (relay.Socket, error) {
		socket, _ := s.dialWith(s.ok(bearer(token.Token), ticketRoute, nil).at("ticket"))
		return gatedSocket{socket, p.silence}, nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { assert.NoError(s.t, offer.AsGateway(ctx, p.Hub.Hub, req)) })
	p.end = sync.OnceFunc(func() {
		cancel()
		running.Wait()
		assert.NoError(s.t, p.Close())
	})
	s.t.Cleanup(p.end)
	bletest.Eventually(s.t, "the gateway is attached", func() bool { return s.labHub().Bridges().Reaches("x" + p.tag) })
	return p
}

func (s *site) labHub() *hubtest.Hub {
	h, _ := s.tenants.Hold(lab)
	return &hubtest.Hub{Hub: h}
}

func (s *site) inLab(role string) as { return bearer(s.newToken(lab, role).Token) }

var everything = offer.GatewayRequest{MaxAccess: access.Write}

func TestAGatewayPassesTheContract(t *testing.T) {
	bletest.Run(t, func(t *testing.T, p *bletest.Peripheral) (ble.Radio, string) {
		s := newSite(t, Settings{})
		return s.labHub().Bridges(), bletest.ReferenceID + s.startGateway("pi", p, everything).tag
	})
}

// This is what `gattkeeper --server` stands on.
func TestARemoteRadioPassesTheContract(t *testing.T) {
	bletest.Run(t, func(t *testing.T, p *bletest.Peripheral) (ble.Radio, string) {
		s := newSite(t, Settings{})
		id := bletest.ReferenceID + s.startGateway("pi", p, everything).tag
		s.ok(s.inLab(auth.Owner), "PUT /api/devices/ble/"+id+"/access", object{"access": "write"})
		front := httptest.NewServer(s)
		t.Cleanup(front.Close)
		server, err := client.New(front.URL+"/mcp", s.newToken(lab, auth.Agent).Token+"\r\n")
		require.NoError(t, err)
		radio, err := server.Radio(t.Context())
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, radio.Close()) })
		return radio, id
	})
}

func inLabWith(t *testing.T, req offer.GatewayRequest, test func(s *site, p *pi, agent as)) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		p := s.startGateway("pi", bletest.NewPeripheral(t, simulation), req)
		defer p.end()
		for _, id := range []string{motorID, bandID} {
			s.ok(s.inLab(auth.Owner), "PUT /api/devices/ble/"+id+p.tag+"/access", object{"access": "write"})
		}
		test(s, p, s.inLab(auth.Agent))
	})
}

var (
	vibrateFor60 = object{"device": motorID, "primary_percent": 20, "duration_seconds": 60}
	motorStop    = []string{"55030000000000", "55140000000000", "55090000000000", lastStopFrame}
)

const vibrate = "55030000010100"

func (p *pi) requireRanAndStopped(t testing.TB) {
	t.Helper()
	written := p.device.WrittenHex()
	first := slices.Index(written, motorStop[0])
	require.Positive(t, first, written)
	require.Equal(t, []string{vibrate}, slices.Compact(slices.Clone(written[:first])))
	require.Subset(t, written[first:], motorStop)
	require.Subset(t, motorStop, written[first:])
}

func TestAGatewayRunsAProgramUnderALease(t *testing.T) {
	for name, c := range map[string]struct {
		act    func(*site, *pi, as)
		within time.Duration
		reason string
	}{
		"its deadline": {func(*site, *pi, as) {}, 50 * time.Second, "its time was up"},
		"stop_device":  {func(s *site, _ *pi, agent as) { s.tool(agent, "stop_device", nil) }, 0, "a stop was requested"},
		"a dead link":  {func(_ *site, p *pi, _ as) { p.silence <- struct{}{} }, 3 * time.Second, "bridge"},
		"its shutdown": {func(_ *site, p *pi, _ as) { p.end() }, 0, "bridge"},
		"a Stop on the gateway's own machine": {func(s *site, p *pi, agent as) {
			_, err := p.Stop(s.t.Context(), hub.Caller{Owner: true}, hub.NoParameters{})
			require.NoError(s.t, err)
			write := object{"device": bandID, "characteristic": "fff1", "value_hex": "01"}
			require.Equal(s.t, "guard_denied", s.tool(agent, "write_bluetooth_device", write).at("reason"))
		}, 0, "the owner pressed Stop"},
	} {
		t.Run(name, func(t *testing.T) {
			inLabWith(t, everything, func(s *site, p *pi, agent as) {
				require.Equal(t, "pi", s.tool(agent, "set_strength", vibrateFor60).at("device", "via"))
				time.Sleep(10 * time.Second)
				require.Equal(t, slices.Repeat([]string{vibrate}, 7), p.device.WrittenHex())
				c.act(s, p, agent)
				time.Sleep(c.within + 30*time.Millisecond)
				p.requireRanAndStopped(s.t)
				time.Sleep(5 * time.Second)
				require.Contains(t, s.tool(agent, "device_status", nil).at("last_stop", "reason"), c.reason)
				p.requireRanAndStopped(t)
			})
		})
	}
}

func TestWhatWasHeldUpOnTheWayToAGatewayNeverStarts(t *testing.T) {
	inLabWith(t, everything, func(s *site, p *pi, agent as) {
		s.tool(agent, "connect_device", object{"device": motorID})
		p.silence <- struct{}{}
		started := s.begin(agent, "set_strength", vibrateFor60)
		time.Sleep(3100 * time.Millisecond)
		<-p.silence
		require.Equal(t, false, (<-started).at("ok"))

		s.tool(agent, "read_bluetooth_device", object{"device": bandID, "characteristic": "2a19"})
		p.silence <- struct{}{}
		require.Contains(
			t,
			s.tool(agent, "write_bluetooth_device", object{"device": bandID, "characteristic": "fff1", "value_hex": "01"}).
				at("message"),
			"outcome unknown",
		)
		time.Sleep(time.Millisecond)
		<-p.silence
		time.Sleep(time.Second)
		require.Subset(t, motorStop, p.device.WrittenHex())
	})
}

func TestAGatewayFreesItsLinksWhenTheServerIsGoneAndComesBack(t *testing.T) {
	inLabWith(t, everything, func(s *site, p *pi, agent as) {
		battery := object{"device": "Band", "characteristic": "2a19"}
		require.Equal(t, "57", s.tool(agent, "read_bluetooth_device", battery).at("hex"))
		s.labHub().Bridges().DropAll("a test")
		time.Sleep(time.Millisecond)
		require.Zero(t, p.device.Activity(bandID).Connections)
		time.Sleep(time.Second)
		require.Equal(t, "57", s.tool(agent, "read_bluetooth_device", battery).at("hex"))
	})
}

func TestAGatewaysOwnFlagsNarrowWhatTheServerMayDo(t *testing.T) {
	write := object{"device": bandID, "characteristic": "fff1", "value_hex": "01"}
	inLabWith(t, offer.GatewayRequest{MaxAccess: access.Read}, func(s *site, p *pi, agent as) {
		require.Contains(t, s.tool(agent, "write_bluetooth_device", write).at("message"), "own settings")
		require.Contains(t, s.tool(agent, "set_strength", vibrateFor60).at("message"), "own settings")
		require.Empty(t, p.device.Writes())
	})
	inLabWith(
		t,
		offer.GatewayRequest{MaxAccess: access.Control, Allow: []string{strings.ToLower(motorID)}},
		func(s *site, p *pi, agent as) {
			require.Len(t, s.tool(agent, "scan_devices", nil).at("devices"), 1)
			_, err := s.labHub().Bridges().Connect(s.t.Context(), bandID+p.tag)
			bletest.RequireReason(t, err, ble.GuardDenied)
			require.Equal(t, true, s.tool(agent, "set_strength", vibrateFor60).at("ok"))
		},
	)
}

func TestAConnectionTakesTheStrongestGatewayThatIsGranted(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		agent, owner := s.inLab(auth.Agent), s.inLab(auth.Owner)
		for _, gateway := range []struct{ name, rssi, access string }{
			{"far", "-90", "read"},
			{"near", "-50", "read"},
			{"stranger", "-20", "none"},
		} {
			p := s.startGateway(
				gateway.name,
				bletest.NewPeripheral(
					t,
					strings.Replace(simulation, "name: Band", "name: Band\n    rssi: "+gateway.rssi, 1),
				),
				everything,
			)
			defer p.end()
			s.ok(owner, "PUT /api/devices/ble/"+bandID+p.tag+"/access", object{"access": gateway.access})
		}
		var heardBy []any
		for _, device := range s.tool(agent, "ble_scan", object{"name_contains": "band"}).at("devices").([]any) {
			heardBy = append(heardBy, device.(object)["via"])
		}
		require.ElementsMatch(t, []any{"far", "near", "stranger"}, heardBy)
		for _, device := range []string{bandID, "Band"} {
			require.Equal(
				t,
				"near",
				s.tool(agent, "ble_read", object{"device": device, "characteristic": "2a19"}).at("device", "via"),
			)
		}
	})
}

func TestAFastCharacteristicIsCoalescedUnlessEveryValueIsWanted(t *testing.T) {
	onSite(t, Settings{}, func(t *testing.T, s *site) {
		p := s.startGateway(
			"pi",
			bletest.NewPeripheral(
				t,
				strings.Replace(
					simulation,
					`every: 1s, repeat: true, hex: ["0048", "0049"]`,
					"every: 10ms, counter: 100000",
					1,
				),
			),
			everything,
		)
		defer p.end()
		s.ok(s.inLab(auth.Owner), "PUT /api/devices/ble/"+bandID+p.tag+"/access", object{"access": "read"})
		agent, fast := s.inLab(auth.Agent), object{"device": bandID, "characteristic": "2a37"}
		seen := map[any]bool{}
		for range 20 {
			seen[s.tool(agent, "read_bluetooth_device", fast).at("hex")] = true
			time.Sleep(100 * time.Millisecond)
			synctest.Wait()
		}
		require.Len(t, seen, 4)
		fast["count"] = 300
		heard := s.tool(agent, "ble_subscribe", fast)
		require.Equal(t, []any{300.0, 0.0}, []any{heard.at("notification_count"), heard.at("dropped_count")})
	})
}
