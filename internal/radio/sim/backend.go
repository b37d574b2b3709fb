package sim

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// This file lets a program of the user's stand behind a characteristic. Each connection to the device has one socket
// for each address, which opens at the first write or subscription and carries lines of hex both ways.

const (
	// backendTimeout bounds connecting to the program, and waiting for it to take a write.
	backendTimeout = 3 * time.Second
	// longestBackendLine bounds a line from the program.
	longestBackendLine = 1 << 20
)

// backendAddress is a port on loopback. No other is allowed, so that someone else's simulation file cannot reach the
// user's network. A name is never looked up.
type backendAddress netip.AddrPort

func (a *backendAddress) UnmarshalText(text []byte) error {
	spelling := strings.ToLower(strings.TrimSpace(string(text)))
	if port, isNamed := strings.CutPrefix(spelling, "localhost:"); isNamed {
		spelling = "127.0.0.1:" + port
	}
	address, err := netip.ParseAddrPort(spelling)
	if err != nil || !address.Addr().IsLoopback() || address.Port() == 0 {
		return yamlfile.Invalid("backend is %s, and must be a port on loopback", ble.Quote(string(text))).
			WithHint("Give an address such as 127.0.0.1:9000. The program must run on this machine.")
	}
	*a = backendAddress(address)
	return nil
}

func (a *backendAddress) String() string { return netip.AddrPort(*a).String() }

// failure ends a link because the program is at fault. It is not the device's doing, so it meets no expected disconnect.
func (a *backendAddress) failure(what string) *ble.Error {
	return ble.Closed(fmt.Sprintf("the backend at %s %s", a, what))
}

// backendLocked returns the socket to a program, and opens it if it must.
func (c *conn) backendLocked(address backendAddress) (net.Conn, error) {
	if socket := c.backends[address]; socket != nil {
		return socket, nil
	}
	dialer := net.Dialer{Timeout: backendTimeout}
	socket, err := dialer.DialContext(c.life, "tcp", address.String())
	if err != nil {
		return nil, ble.Errorf(ble.DeviceUnavailable, "the simulation's backend cannot be reached: %w", err).Retry().
			WithHint("Start the program that listens on %s.", &address)
	}
	c.backends[address] = socket
	context.AfterFunc(c.life, func() { _ = socket.Close() }) // nothing more is to be sent
	c.timers.Go(func() {
		cause := c.followBackend(address, socket)
		c.runAt(c.life, time.Now(), func() { c.endWithLocked(cause) })
	})
	return socket, nil
}

func (c *conn) toBackendLocked(address backendAddress, write []byte) error {
	socket, err := c.backendLocked(address)
	if err != nil {
		return err
	}
	err = socket.SetWriteDeadline(time.Now().Add(backendTimeout))
	if err == nil {
		_, err = fmt.Fprintf(socket, "%x\n", write)
	}
	if err != nil {
		c.endWithLocked(address.failure("does not take writes"))
	}
	return c.Err()
}

// followBackend notifies each line that the program sends, and returns why the link ends.
func (c *conn) followBackend(address backendAddress, socket net.Conn) *ble.Error {
	lines := bufio.NewScanner(socket)
	lines.Buffer(nil, longestBackendLine)
	for lines.Scan() {
		value, err := ble.ParseHex(lines.Text())
		if err != nil {
			return address.failure("sent a wrong line: " + err.Error())
		}
		if len(value) > 0 {
			c.runAt(c.life, time.Now(), func() { c.fromBackendLocked(address, value) })
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return address.failure("sent a line of more than 1 MiB")
	}
	return ble.Disconnected(fmt.Sprintf("the backend at %s closed its socket", &address))
}

// fromBackendLocked notifies a value on each characteristic that has this backend, and keeps it as the value to read.
func (c *conn) fromBackendLocked(address backendAddress, value []byte) {
	for char := range c.table.Characteristics() {
		spec := c.attributes[char.Ref].characteristic
		if spec.Backend == nil || *spec.Backend != address {
			continue
		}
		c.device.written[spec] = value[:min(len(value), ble.MaxValueLength)]
		if s, ok := c.subscriptions[spec]; ok {
			c.device.notify(s.listener, value)
		}
	}
}
