package bluez

import (
	"context"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// guardLinger spares a burst of requests from registering once each.
const guardLinger = 500 * time.Millisecond

// pairingGuard keeps a request from pairing. When a device answers "insufficient
// authentication", bluetoothd begins pairing by itself, with no way to opt out, and
// asks the default agent, which on a desktop may well agree. So while a request of
// ours is under way we are the default agent, and we refuse.
type pairingGuard struct {
	daemon *daemon

	mu         sync.Mutex
	holders    int
	registered bool
	linger     *time.Timer
}

func (g *pairingGuard) hold(ctx context.Context) (release func(), err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !g.registered {
		refuser := &agent{daemon: g.daemon, onStranger: func(device dbus.ObjectPath) {
			g.daemon.publish(event{kind: pairingRefused, path: device})
		}}
		// Claiming more makes the kernel ask more of every link, and pair again with
		// devices whose bond has no passkey.
		if err := refuser.register(noInputNoOutput); err != nil {
			return nil, err
		}
		g.registered = true
		if err := g.daemon.tidy(agentManagerPath, agentManagerInterface+".RequestDefaultAgent", agentPath); err != nil {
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
		g.linger = time.AfterFunc(guardLinger, g.standDown)
	} else {
		g.linger.Reset(guardLinger)
	}
}

// standDown gives the previous default agent its place back, unless a request is under way.
func (g *pairingGuard) standDown() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.holders == 0 && g.registered {
		g.unregisterLocked()
	}
}

func (g *pairingGuard) unregisterLocked() {
	_ = g.daemon.tidy(agentManagerPath, agentManagerInterface+".UnregisterAgent", agentPath) // it also ends with our bus connection
	g.registered = false
}

func (g *pairingGuard) stopTimer() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.linger != nil {
		g.linger.Stop()
	}
}
