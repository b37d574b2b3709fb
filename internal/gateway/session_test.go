package gateway

import (
	"context"
	"io"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/output"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

// script is a server that says its lines, with a pause before each.
type script struct{ lines []string }

func (s *script) Read(context.Context) (websocket.MessageType, []byte, error) {
	if time.Sleep(100 * time.Millisecond); len(s.lines) == 0 {
		return 0, nil, io.EOF
	}
	line := s.lines[0]
	s.lines = s.lines[1:]
	return websocket.MessageText, []byte(line), nil
}

func (*script) Write(context.Context, websocket.MessageType, []byte) error { return nil }
func (*script) Close(websocket.StatusCode, string) error                   { return nil }
func (*script) CloseNow() error                                            { return nil }

func FuzzNothingThatAServerSaysWritesThroughAReadOnlyGateway(f *testing.F) {
	const (
		command = `{"correlationId":"1","deviceId":"` + bletest.ReferenceID + `","type":`
		frames  = `[{"service":"a0b10100-0000-4000-8000-00c0ffee0000","characteristic":"a0b10001-0000-4000-8000-00c0ffee0000","hex":"01"}]`
	)
	for _, kind := range []string{"stop", "frames", "entrust"} {
		f.Add(command + `"` + kind + `","frames":` + frames + `}`)
	}
	f.Add(command + `"run","expiresAt":1e9,"program":{"deadlineMs":1000,"steps":[{"frames":` + frames + `}]}}`)
	f.Add(command + `"write","ref":1,"hex":"01"}` + "\n" + `{"type":"scan"}` + "\n" + `{"type":"lease","at":1e300}`)
	f.Fuzz(func(t *testing.T, lines string) {
		synctest.Test(t, func(t *testing.T) {
			device, outputs := bletest.NewPeripheral(t, bletest.Reference), output.Open(output.Config{Dir: t.TempDir()})
			server := &script{strings.Split(command+`"connect"}`+"\n"+lines, "\n")}
			require.Error(t, Serve(t.Context(), server, Offer{Radio: device, Outputs: outputs}))
			require.Empty(t, device.Writes())
			require.Equal(t, []int{1, 0}, []int{min(device.Activity(bletest.ReferenceID).Connects, 1), device.Activity(bletest.ReferenceID).Connections})
		})
	})
}
