package bluez

import (
	"context"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// guardLinger is how long the guard stays registered after a request, so that a burst of requests registers only once.
const guardLinger = 500 * time.Millisecond

// pairingGuard keeps a request from causing pairing. When a device answers "insufficient authentication", bluetoothd
// begins pairing by itself, with no way to opt out. It asks the default agent, which on a desktop may well agree. So
// while one of our requests is under way, the guard is the default agent, and refuses.
type pairingGuard struct {
	daemon *daemon

	mu         sync.Mutex
	holders    int
	registered bool
	linger     *time.Timer
}

// hold makes the guard the default agent until release is called.
func (g *pairingGuard) hold(ctx context.Context) (release func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !g.registered {
		refuser := &agent{daemon: g.daemon, onOtherDevice: func(device dbus.ObjectPath) {
			g.daemon.publish(event{kind: pairingRefused, path: device})
		}}
		// With any greater capability, the kernel would demand more security of every link, and would pair again with
		// devices whose bond was made without a passkey.
		if err := refuser.register(noInputNoOutput); err != nil {
			return nil, err
		}
		g.registered = true
		err := g.daemon.callDetached(agentManagerPath, agentManagerInterface+".RequestDefaultAgent", agentPath)
		if err != nil {
			g.unregisterLocked()
			return nil, ble.AsError(translate(err)).With("operation", "request default agent")
		}
	}
	g.holders++
	return g.release, nil
}

func (g *pairingGuard) release() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holders--
	if g.linger == nil {
		g.linger = time.AfterFunc(guardLinger, g.unregisterIfIdle)
	} else {
		g.linger.Reset(guardLinger)
	}
}

// unregisterIfIdle makes the previous default agent the default again, unless a request is under way.
func (g *pairingGuard) unregisterIfIdle() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holders == 0 && g.registered {
		g.unregisterLocked()
	}
}

func (g *pairingGuard) unregisterLocked() {
	// A failure is ignored, because the registration also ends when our bus connection does.
	_ = g.daemon.callDetached(agentManagerPath, agentManagerInterface+".UnregisterAgent", agentPath)
	g.registered = false
}

func (g *pairingGuard) stopTimer() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.linger != nil {
		g.linger.Stop()
	}
}
