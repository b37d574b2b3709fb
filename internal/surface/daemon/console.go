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
	// openedAt is when Prompt last opened a browser tab, and visitsThen how many consoles had attached by then.
	openedAt          time.Time
	visitsThen        int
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

// Serve serves the hub's console until ctx ends or the console is closed. linkCommand is what the sign-in page tells
// the owner to run.
func (c *Console) Serve(ctx context.Context, h *hub.Hub, linkCommand string) {
	stop := context.AfterFunc(ctx, func() { _ = c.socket.Close() })
	defer stop()
	first, err := c.socket.Accept()
	if err != nil {
		return
	}
	settings := httpapi.Settings{
		ConsoleOnly:    true,
		LinkCommand:    linkCommand,
		CallsPerSecond: ratelimit.DefaultCallsPerSecond,
	}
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
// An agent must not be able to fill the screen with tabs, so at most one is opened in two minutes. An output does not
// wait for that if it is the first, or if the last tab has been closed, because it needs Stop on the screen.
func (c *Console) Prompt(ctx context.Context, h *hub.Hub, why access.ConsolePrompt) (open bool) {
	const leastPause, timeToLoad = 2 * time.Minute, 15 * time.Second
	c.mu.Lock()
	defer c.mu.Unlock()
	isFirstOutput := why == access.ForOutput && !c.promptedForOutput
	c.promptedForOutput = c.promptedForOutput || isFirstOutput
	watching, visits := h.Bridges().Consoles()
	wasClosed := visits > c.visitsThen
	isUrgent := isFirstOutput || why == access.ForOutput && wasClosed
	switch {
	case watching > 0:
		return true
	case !desktop.HasBrowser():
		return false
	case !isUrgent && time.Since(c.openedAt) < leastPause:
		return !wasClosed && time.Since(c.openedAt) < timeToLoad
	}
	link, err := SignInLink(ctx, c.db, hub.DefaultTenant, c.Origin)
	if err != nil {
		return false
	}
	if err := desktop.Open(link); err != nil {
		return false
	}
	c.openedAt, c.visitsThen = time.Now(), visits
	return true
}
