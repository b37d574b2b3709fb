package relay

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

type silentSocket chan struct{}

func (s silentSocket) Read(context.Context) (websocket.MessageType, []byte, error) {
	<-s
	return 0, nil, io.EOF
}

func (silentSocket) Write(context.Context, websocket.MessageType, []byte) error { return nil }
func (silentSocket) CloseNow() error                                            { return nil }

func (s silentSocket) Close(websocket.StatusCode, string) error {
	close(s)
	return nil
}

type willingHost struct{}

func (willingHost) Claim(_ context.Context, _ Owner, d Device) (string, error) { return d.ID, nil }
func (willingHost) Reachable()                                                 {}
func (willingHost) Stop(Owner) error                                           { return nil }
func (willingHost) Signal(Owner, string)                                       {}
func (willingHost) Attached()                                                  {}

// Each line is a message from a bridge that has a device connected.
func FuzzMessages(f *testing.F) {
	f.Add(`{"type":"value","deviceId":"a","service":"180d","characteristic":"2a37","hex":"00","ts":1e300}`)
	f.Add(
		`{"type":"hello","at":5,"devices":[{"id":"A"},{"id":"a"}]}` + "\n" +
			`{"type":"values","deviceId":"a","values":[{"ref":1,"dropped":-1}]}`,
	)
	f.Add(
		`{"type":"ended","deviceId":"a"}` + "\n" + `{"type":"servicesChanged","deviceId":"a"}` + "\n" +
			`{"type":"renew"}`,
	)
	f.Add(`{"type":"run","program":{"steps":[{"frames":[{"hex":"00","counterAt":1}]}]}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		radio := NewRadio(willingHost{})
		defer radio.Close()
		radio.Serve(t.Context(), make(silentSocket), Owner{}, func() {})
		e := radio.bridges[0]
		require.NoError(t, e.handle([]byte(`{"type":"hello","devices":[{"id":"a"}]}`)))
		_, err := radio.Connect(t.Context(), "a")
		require.NoError(t, err)
		for line := range strings.Lines(lines) {
			if err := e.handle([]byte(line)); err != nil {
				require.NotContains(t, ble.AsError(err).Message, "internal error")
			}
		}
	})
}
