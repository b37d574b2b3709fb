package sim_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/radio/sim"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

var commands, answers = ble.ShortUUID(0xfff1), ble.ShortUUID(0xfff2)

// behind is a device with an MTU of 23, whose two characteristics share one backend.
func behind(address string) string {
	return `devices:
  - id: "C0:00:00:00:00:01"
    mtu: 23
    services:
      - uuid: fff0
        characteristics:
          - {uuid: fff1, properties: [write], backend: "` + address + `"}
          - {uuid: fff2, properties: [read, notify], backend: "` + address + `"}`
}

func listen(t *testing.T) net.Listener {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func withProgram(t *testing.T) (c *bletest.Central, heard *bletest.Recorder, program net.Conn) {
	listener := listen(t)
	c = connect(t, behind(listener.Addr().String()))
	heard = c.Subscribe(answers)
	program, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _ = program.Close() })
	return c, heard, program
}

func TestABackendGetsEachWriteAndItsLinesAreNotified(t *testing.T) {
	c, heard, program := withProgram(t)
	for _, value := range []string{"\x00\xff", "", "hi"} {
		require.NoError(t, c.Conn.Write(t.Context(), c.One(commands), []byte(value), ble.WithResponse))
	}
	lines := bufio.NewScanner(program)
	for _, want := range []string{"00ff", "", "6869"} {
		require.True(t, lines.Scan())
		require.Equal(t, want, lines.Text())
	}

	long := strings.Repeat("x", 25)
	_, err := fmt.Fprintf(program, "6F 6B\r\n\r\n%x\n0x21\n", long)
	require.NoError(t, err)
	require.Equal(t, []string{"ok", long[:20], long[20:], "!"}, heard.Await(t, 4))
	require.Equal(t, "!", c.Read(c.One(answers)))

	require.NoError(t, c.Conn.Close(t.Context()))
	require.False(t, lines.Scan(), "the socket ends with the link")
}

func TestABackendThatEndsOrSendsSomethingElseLosesTheLink(t *testing.T) {
	for last, message := range map[string]string{
		"":                         "closed its socket",
		"Traceback\n":              `sent a wrong line: "Traceback" is not hex`,
		strings.Repeat("0", 1<<20): "sent a line of more than 1 MiB",
	} {
		_, heard, program := withProgram(t)
		_, err := program.Write([]byte("6f6b\n" + last))
		require.NoError(t, err)
		require.NoError(t, program.Close())
		loss := heard.AwaitLoss(t)
		require.ErrorContains(t, loss, message)
		require.Equal(t, last != "", ble.EndedHere(loss), "only a closed socket stands for the device's disconnect")
		require.Equal(t, []string{"ok"}, heard.Values())
	}
}

func TestABackendThatIsNotRunningIsNamed(t *testing.T) {
	listener := listen(t)
	c := connect(t, behind(listener.Addr().String()))
	require.NoError(t, listener.Close())
	err := c.Conn.Write(t.Context(), c.One(commands), []byte{1}, ble.WithResponse)
	require.Contains(t, bletest.RequireReason(t, err, ble.DeviceUnavailable).Hint, listener.Addr().String())
}

// These are only loaded, so nothing connects to any of them.
func TestABackendMustBeOnLoopback(t *testing.T) {
	for address, isAllowed := range map[string]bool{
		"127.0.0.1:9000": true, "LocalHost:9000": true, "[::1]:9000": true,
		"192.0.2.1:9000": false, "0.0.0.0:9000": false, "example.com:9000": false, "localhost.example.com:9000": false,
		"[::ffff:192.0.2.1]:9000": false, "127.0.0.1": false, "127.0.0.1:0": false, ":9000": false, "9000": false,
	} {
		if err := yamlfile.Decode("f", []byte(behind(address)), &sim.Spec{}); isAllowed {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, "must be a port on loopback")
		}
	}
}
