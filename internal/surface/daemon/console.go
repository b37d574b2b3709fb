package daemon

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/access"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/desktop"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/ratelimit"
)

// Console is the owner's page, on a loopback port. It is only a socket until the first visitor connects, and the HTTP
// server is built then.
type Console struct {
	// Origin is its address, such as http://127.0.0.1:49152.
	Origin string

	db     *store.Store
	socket net.Listener
	// withdraw removes the announcement by which `gattkeeper console` finds this console.
	withdraw func()

	mu sync.Mutex
	// openedAt is when Prompt last opened a browser tab.
	openedAt          time.Time
	promptedForOutput bool
}

// ListenForConsole opens the console's port. The caller must call Close.
//
// It prefers the port that was used before. A tab that has stayed open can then reconnect, and deliver any Stop that
// was pressed in it meanwhile.
func ListenForConsole(ctx context.Context, db *store.Store) (*Console, error) {
	portFile := filepath.Join(db.Dir(), "console.port")
	savedPort, _ := os.ReadFile(portFile) // without one, the system chooses
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+string(savedPort))
	if err != nil {
		socket, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, err
	}
	if len(savedPort) == 0 {
		// The port is only a preference, so a failure to save it does not matter.
		_, port, _ := net.SplitHostPort(socket.Addr().String())
		if err := files.MakePrivateDir(db.Dir()); err == nil {
			_ = os.WriteFile(portFile, []byte(port), 0o600)
		}
	}
	origin := "http://" + socket.Addr().String()
	return &Console{Origin: origin, db: db, socket: socket, withdraw: desktop.AnnounceConsole(db.Dir(), origin)}, nil
}

// Close closes the port, which makes Serve return.
func (c *Console) Close() {
	c.withdraw()
	_ = c.socket.Close() // Serve may have closed it already
}

// Serve serves the hub's console until ctx ends or the console is closed.
func (c *Console) Serve(ctx context.Context, h *hub.Hub) {
	stop := context.AfterFunc(ctx, func() { _ = c.socket.Close() })
	defer stop()
	first, err := c.socket.Accept()
	if err != nil {
		return
	}
	settings := httpapi.Settings{ConsoleOnly: true, CallsPerSecond: ratelimit.DefaultCallsPerSecond}
	server, err := httpapi.New(h, c.db, settings)
	if err == nil {
		err = server.Serve(ctx, &resumedListener{c.socket, first})
	}
	if err != nil && !errors.Is(err, net.ErrClosed) {
		slog.Error("the console has failed", "error", err)
	}
}

// resumedListener is a listener whose first connection has been accepted already.
type resumedListener struct {
	net.Listener
	first net.Conn
}

func (l *resumedListener) Accept() (net.Conn, error) {
	if first := l.first; first != nil {
		l.first = nil
		return first, nil
	}
	return l.Listener.Accept()
}

// Prompt opens the console in the owner's browser unless it is open already, and reports whether it is open. The
// sign-in link goes only to the browser, so the agent never sees it.
//
// An agent must not be able to fill the screen with tabs. So only the first output opens one, and requests for access
// open at most one in two minutes.
func (c *Console) Prompt(ctx context.Context, h *hub.Hub, why access.ConsolePrompt) (open bool) {
	const leastPause = 2 * time.Minute
	c.mu.Lock()
	defer c.mu.Unlock()
	isLaterOutput := why == access.ForOutput && c.promptedForOutput
	if why == access.ForOutput {
		c.promptedForOutput = true
	}
	switch {
	case h.Bridges().Watched():
		return true
	case isLaterOutput || !desktop.HasBrowser():
		return false
	case why == access.ForRequest && time.Since(c.openedAt) < leastPause:
		return true
	}
	link, err := SignInLink(ctx, c.db, hub.DefaultTenant, c.Origin)
	if err != nil {
		return false
	}
	if err := desktop.Open(link); err != nil {
		return false
	}
	c.openedAt = time.Now()
	return true
}
