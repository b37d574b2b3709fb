package testenv

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Wire is a TCP proxy on loopback that a test can make silent. Like a load balancer, it connects to the first target
// that answers.
type Wire struct {
	Address string
	silence sync.RWMutex
	silent  atomic.Bool
	delay   atomic.Int64
}

// NewWire starts a proxy to targets, which runs until the test ends.
func NewWire(t testing.TB, targets ...string) *Wire {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	w := &Wire{Address: listener.Addr().String()}
	t.Cleanup(func() {
		w.Restore()
		_ = listener.Close()
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			w.connect(t, near, targets)
		}
	}()
	return w
}

func (w *Wire) connect(t testing.TB, near net.Conn, targets []string) {
	for _, target := range targets {
		if far, err := new(net.Dialer).DialContext(t.Context(), "tcp", target); err == nil {
			go w.carry(far, near)
			go w.carry(near, far)
			return
		}
	}
	_ = near.Close()
}

func (w *Wire) carry(to, from net.Conn) {
	defer to.Close()
	for buffer := make([]byte, 1<<16); ; {
		n, err := from.Read(buffer)
		time.Sleep(time.Duration(w.delay.Load()))
		w.silence.RLock()
		_, _ = to.Write(buffer[:n]) // the other direction notices a failure
		w.silence.RUnlock()
		if err != nil {
			return
		}
	}
}

// Delay holds back whatever is sent from now on, in each direction, for a time.
func (w *Wire) Delay(by time.Duration) { w.delay.Store(int64(by)) }

// Silence holds back every byte, and closes nothing.
func (w *Wire) Silence() {
	w.silence.Lock()
	w.silent.Store(true)
}

// Restore delivers what was held back.
func (w *Wire) Restore() {
	if w.silent.Swap(false) {
		w.silence.Unlock()
	}
}
