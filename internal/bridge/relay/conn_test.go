package relay

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// plainBridge has only the feature discovery, and takes 80 ms to answer a command.
type plainBridge struct {
	silentSocket
	answer func(Message)
}

func (b plainBridge) Write(_ context.Context, _ websocket.MessageType, text []byte) error {
	var m Message
	if err := json.Unmarshal(text, &m); err != nil || m.CorrelationID == "" {
		return err
	}
	time.Sleep(80 * time.Millisecond)
	b.answer(m)
	return nil
}

// connectThrough connects through a plainBridge, whose answer has some more fields. It fails the test on any command
// but the connect.
func connectThrough(t *testing.T, wasConnected bool, fields string) ble.Conn {
	const table = `{"services":[{"uuid":"ffe0","characteristics":[` +
		`{"uuid":"ffe1","ref":1,"properties":["write"],"descriptors":[{"uuid":"2901","ref":2}]}]}]}`
	radio := NewRadio(willingHost{})
	t.Cleanup(func() { require.NoError(t, radio.Close()) })
	say := func(format string, args ...any) {
		if err := radio.bridges[0].handle(fmt.Appendf(nil, format, args...)); err != nil {
			t.Error(err)
		}
	}
	radio.Serve(t.Context(), plainBridge{make(silentSocket), func(m Message) {
		if m.Type != "connect" {
			t.Errorf("the bridge was sent a %s", m.Type)
		}
		say(`{"type":"result","correlationId":%q,"ok":true,"table":%s%s}`, m.CorrelationID, table, fields)
	}}, Owner{}, func() {})
	say(`{"type":"hello","features":["discovery"],"devices":[{"id":"a","connected":%t}]}`, wasConnected)
	conn, err := radio.Connect(t.Context(), "a")
	require.NoError(t, err)
	return conn
}

func TestABridgesOwnTimingIsPreferredToTheServers(t *testing.T) {
	ms := func(n time.Duration) *time.Duration { return new(n * time.Millisecond) }
	for _, tc := range []struct {
		wasConnected bool
		fields       string
		timing       ble.Timing
	}{
		{false, "", ble.Timing{Connect: ms(80)}},
		{true, "", ble.Timing{}},
		{false, `,"timing":{}`, ble.Timing{}},
		{false, `,"timing":{"connectMs":20,"discoveryMs":30}`, ble.Timing{Connect: ms(20), Discovery: ms(30)}},
		{false, `,"timing":{"connectMs":1e308,"discoveryMs":-1}`, ble.Timing{Connect: ms(80), Discovery: ms(0)}},
	} {
		synctest.Test(t, func(t *testing.T) {
			require.Equal(t, tc.timing, connectThrough(t, tc.wasConnected, tc.fields).(ble.Timed).Timing(), tc.fields)
		})
	}
}

func TestABridgeThatCannotWriteDescriptorsIsNotAskedTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := connectThrough(t, true, "")
		table, err := conn.Discover(t.Context())
		require.NoError(t, err)
		err = conn.WriteDescriptor(t.Context(), table.Services[0].Characteristics[0].Descriptors[0], []byte{1})
		require.ErrorContains(t, err, "cannot write descriptors")
		require.Contains(t, ble.AsError(err).Hint, "update the gateway")
	})
}
