//go:build rigguest

package guest

import (
	"bytes"
	"encoding/binary"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// monitor reads the ATT writes that reach hci1 from the kernel's packet monitor,
// because bluetoothd does not tell a GATT server which kind it received.
type monitor struct {
	t      *testing.T
	writes chan seenWrite
}

type seenWrite struct {
	kind ble.WriteKind
	// start is as much of the value as the first packet held.
	start []byte
}

func startMonitor(t *testing.T) *monitor {
	const everyAdapter = 0xffff
	fd, err := unix.Socket(unix.AF_BLUETOOTH, unix.SOCK_RAW|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.BTPROTO_HCI)
	require.NoError(t, err)
	require.NoError(t, unix.Bind(fd, &unix.SockaddrHCI{Dev: everyAdapter, Channel: unix.HCI_CHANNEL_MONITOR}))
	socket := os.NewFile(uintptr(fd), "monitor")
	t.Cleanup(func() { assert.NoError(t, socket.Close()) })

	m := &monitor{t: t, writes: make(chan seenWrite, 256)}
	go func() {
		packet := make([]byte, 2048)
		for {
			n, err := socket.Read(packet)
			if err != nil {
				return
			}
			if write, ok := parseWrite(packet[:n]); ok {
				m.writes <- write
			}
		}
	}()
	return m
}

// parseWrite takes a monitor header (6 bytes), then ACL (4), L2CAP (4) and ATT.
func parseWrite(packet []byte) (seenWrite, bool) {
	const aclReceived, hci1, continuation, attChannel = 5, 1, 1, 4
	const request, command, prepare = 0x12, 0x52, 0x16
	word := func(at int) uint16 { return binary.LittleEndian.Uint16(packet[at:]) }
	if len(packet) < 17 || word(0) != aclReceived || word(2) != hci1 || word(6)>>12&3 == continuation ||
		word(12) != attChannel {
		return seenWrite{}, false
	}
	if opcode := packet[14]; opcode == prepare {
		return seenWrite{ble.WithResponse, bytes.Clone(packet[19:])}, word(17) == 0
	}
	return seenWrite{packet[14] == request, bytes.Clone(packet[17:])}, packet[14] == request || packet[14] == command
}

// kindOf passes over the writes that bluetoothd keeps for itself, such as subscriptions.
func (m *monitor) kindOf(value []byte) ble.WriteKind {
	for {
		select {
		case write := <-m.writes:
			if bytes.HasPrefix(value, write.start) {
				return write.kind
			}
		case <-time.After(10 * time.Second):
			m.t.Errorf("the monitor saw no packet for the write %x", value)
			return ble.WithResponse
		}
	}
}
