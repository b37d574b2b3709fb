package gateway

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
	"github.com/gattkeeper/gattkeeper/internal/safety/output"
)

// script is a server that says its lines, with a pause before each.
type script struct {
	lines []string
	// ref is that of the first characteristic in the gateway's table. It stands in for REF.
	ref atomic.Value
}

var firstRef = regexp.MustCompile(`"ref":(\d+)`)

// atOnce, before a line, leaves out its pause.
const atOnce = "at once:"

func (s *script) Read(context.Context) (websocket.MessageType, []byte, error) {
	if len(s.lines) == 0 || !strings.HasPrefix(s.lines[0], atOnce) {
		time.Sleep(100 * time.Millisecond)
	}
	if len(s.lines) == 0 {
		return 0, nil, io.EOF
	}
	line := strings.TrimPrefix(s.lines[0], atOnce)
	s.lines = s.lines[1:]
	ref, _ := s.ref.Load().(string)
	return websocket.MessageText, []byte(strings.ReplaceAll(line, "REF", ref)), nil
}

func (s *script) Write(_ context.Context, _ websocket.MessageType, message []byte) error {
	if found := firstRef.FindSubmatch(message); found != nil {
		s.ref.CompareAndSwap(nil, string(found[1]))
	}
	return nil
}

func (*script) Close(websocket.StatusCode, string) error { return nil }
func (*script) CloseNow() error                          { return nil }

func FuzzNothingThatAServerSaysWritesThroughAReadOnlyGateway(f *testing.F) {
	const (
		command = `{"correlationId":"1","deviceId":"` + bletest.ReferenceID + `","type":`
		frames  = `[{"service":"a0b10100-0000-4000-8000-00c0ffee0000",` +
			`"characteristic":"a0b10001-0000-4000-8000-00c0ffee0000","hex":"01"}]`
	)
	for _, kind := range []string{"stop", "frames", "entrust"} {
		f.Add(command + `"` + kind + `","frames":` + frames + `}`)
	}
	f.Add(command + `"run","expiresAt":1e9,"program":{"deadlineMs":1000,"steps":[{"frames":` + frames + `}]}}`)
	f.Add(command + `"write","ref":REF,"hex":"01"}` + "\n" + `{"type":"scan"}` + "\n" + `{"type":"lease","at":1e300}`)
	f.Fuzz(func(t *testing.T, lines string) {
		synctest.Test(t, func(t *testing.T) {
			device, outputs := bletest.NewPeripheral(t, bletest.Reference), output.Open(output.Config{Dir: t.TempDir()})
			server := &script{lines: strings.Split(command+`"connect"}`+"\n"+lines, "\n")}
			require.Error(t, Serve(t.Context(), server, Offer{Radio: device, Outputs: outputs}))
			require.Empty(t, device.Writes())
			require.Equal(
				t,
				[]int{1, 0},
				[]int{
					min(device.Activity(bletest.ReferenceID).Connects, 1),
					device.Activity(bletest.ReferenceID).Connections,
				},
			)
		})
	})
}

const (
	motor   = "devices: [{id: motor, services: [{uuid: ffe0, characteristics: [{uuid: ffe1, properties: [write]}]}]}]"
	toMotor = `{"correlationId":"1","deviceId":"motor","type":`
	on      = `[{"service":"ffe0","characteristic":"ffe1","hex":"01"}]`
	off     = `[{"service":"ffe0","characteristic":"ffe1","hex":"00"}]`
)

// idle keeps the socket open for 15 s.
var idle = slices.Repeat([]string{`{"type":"pong"}`}, 150)

// obey returns the device, and what the gateway has on record, once the server has said its lines and gone.
func obey(t *testing.T, limits relay.Limits, lines ...string) (*bletest.Peripheral, []output.Status) {
	return obeyOn(t, motor, limits, lines...)
}

func obeyOn(t *testing.T, devices string, limits relay.Limits, lines ...string) (*bletest.Peripheral, []output.Status) {
	device, outputs := bletest.NewPeripheral(t, devices), output.Open(output.Config{Dir: t.TempDir()})
	server := &script{lines: slices.Concat([]string{toMotor + `"connect"}`}, lines, idle)}
	require.Error(
		t,
		Serve(
			t.Context(),
			server,
			Offer{Radio: device, Outputs: outputs, MayControl: true, MayWrite: true, Limits: limits},
		),
	)
	outputs.Shutdown()
	outputs.Wait()
	return device, outputs.Status()
}

func TestAStopWithNoFramesEndsTheProgramThatCameJustBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		light := toMotor + `"run","expiresAt":1e9,"program":{"deadlineMs":9000,"keepaliveMs":500,` +
			`"steps":[{"frames":` + on + `}],"stop":` + off + `}}`
		device, _ := obey(t, relay.Limits{}, light, atOnce+toMotor+`"stop"}`, toMotor+`"write","ref":REF,"hex":"cc"}`)
		written := device.WrittenHex()
		require.Equal(t, "cc", written[len(written)-1])
	})
}

func TestARawWriteWithNoKnownStopStaysOnRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		device, onRecord := obey(t, relay.Limits{}, toMotor+`"entrust"}`, toMotor+`"write","ref":REF,"hex":"cc"}`)
		require.Equal(t, []string{"cc"}, device.WrittenHex())
		require.Len(t, onRecord, 1)
		require.False(t, onRecord[0].HasFrames())
	})
}

func TestAGatewayHoldsItsLimitsWhateverTheServerAsks(t *testing.T) {
	run := func(demand string) string {
		return toMotor + `"run","expiresAt":1e9,"program":{"deadlineMs":60000,"durationMs":60000,"guarded":true,` +
			demand +
			`"steps":[{"frames":` + on + `}],"stop":` + off + `}}`
	}
	for name, c := range map[string]struct {
		limits relay.Limits
		lines  []string
		runs   time.Duration
	}{
		"above the cap":         {relay.Limits{MaxPercent: new(10.0)}, []string{run(`"percent":20,`)}, 0},
		"of no stated strength": {relay.Limits{MaxPercent: new(10.0)}, []string{run("")}, 0},
		"a command": {relay.Limits{MaxPercent: new(0.0)}, []string{
			toMotor + `"frames","demand":{"guarded":true,"percent":0},"frames":` + on + `}`,
		}, 0},
		"too long": {relay.Limits{MaxDurationMS: 10_000}, []string{run(`"percent":20,`)}, 10 * time.Second},
		"again, with no rest": {
			relay.Limits{MaxContinuousMS: 10_000},
			slices.Concat([]string{run("")}, idle, []string{run("")}), 10 * time.Second,
		},
		"an entrusted raw write": {relay.Limits{MaxDurationMS: 10_000}, []string{
			toMotor + `"entrust","frames":` + off + `}`, toMotor + `"write","ref":REF,"hex":"01"}`,
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				device, _ := obey(t, c.limits, c.lines...)
				writes := device.Writes()
				if c.runs == 0 {
					require.Empty(t, writes)
					return
				}
				require.Equal(t, []string{"01", "00"}, device.WrittenHex())
				began, _ := time.Parse(time.RFC3339, writes[0].Time)
				ended, _ := time.Parse(time.RFC3339, writes[1].Time)
				require.Equal(t, c.runs, ended.Sub(began))
			})
		})
	}
}

func TestOnlyTheServersStopCountsForADeviceThatNeedsAHandshake(t *testing.T) {
	const (
		marked    = `[{"service":"ffe0","characteristic":"ffe1","hex":"00","mayBeIgnored":true}]`
		handshake = toMotor + `"frames","frames":[{"service":"ffe0","characteristic":"ffe1","hex":"aa"}]}`
		ownStop   = toMotor + `"stop","frames":` + marked + `}`
		theirStop = toMotor + `"stop","frames":` + off + `}`
	)
	for name, c := range map[string]struct {
		lines  []string
		counts bool
	}{
		"with no stop from the server": {[]string{ownStop, handshake}, false},
		"after the marked stop":        {[]string{ownStop, theirStop, handshake}, true},
		"during the marked stop":       {[]string{ownStop, atOnce + theirStop, handshake}, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				slowMotor := strings.Replace(motor, "[write]", "[write], latency: 10ms", 1)
				device, onRecord := obeyOn(t, slowMotor, relay.Limits{}, c.lines...)
				require.Equal(t, "00", device.WrittenHex()[0])
				require.Equal(t, c.counts, slices.Contains(device.WrittenHex(), "aa"))
				require.Equal(t, c.counts, len(onRecord) == 0)
			})
		})
	}
}
