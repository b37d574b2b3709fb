package cli

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/desktop"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/ratelimit"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
)

type consoleCommand struct{}

func (*consoleCommand) Help() string {
	return "It opens the console of a running `mcp` or `serve`. If there is none, it serves one on this machine until Ctrl-C.\n\n" + examples("console")
}

func (*consoleCommand) Run(a *app) error {
	if origin := desktop.RunningConsole(a.dataDir()); origin != "" {
		return a.openConsole(origin)
	}
	if err := a.openForAgents(string(hub.Read), idleFlag{120}, hub.Settings{}); err != nil {
		return err
	}
	console, err := a.listenForConsole()
	if err != nil {
		return err
	}
	defer console.close()
	if err := a.openConsole(console.origin); err != nil {
		return err
	}
	a.println(plain("Press Ctrl-C to close it."))
	console.serve(a)
	a.endedAsMeant()
	return nil
}

// endedAsMeant is for a server, for which a signal is the ordinary way to end.
func (a *app) endedAsMeant() {
	if _, signalled := errors.AsType[killedBy](context.Cause(a.ctx)); signalled {
		a.ctx = context.WithoutCancel(a.ctx)
	}
}

func (a *app) signInLink(origin string) (string, error) {
	code, err := auth.New(a.store()).CreateLink(a.ctx, shellHolder(hub.DefaultTenant))
	return signin.Link(origin, code), err
}

func (a *app) openConsole(origin string) error {
	link, err := a.signInLink(origin)
	switch {
	case err != nil:
	case desktop.HasBrowser() && desktop.Open(link) == nil:
		a.println(plain("The console at %s is opening in your browser.", origin))
	default:
		a.println(plain("Open this link, which works once: "), name("%s", link))
	}
	return err
}

// console is the owner's page on a loopback port. Until someone comes, it is only a socket.
type console struct {
	socket   net.Listener
	origin   string
	withdraw func()

	mu           sync.Mutex
	openedAt     time.Time
	hadAnyOutput bool
}

func (a *app) listenForConsole() (*console, error) {
	// With the last port, a tab that stayed open comes back, and with it any Stop that was pressed meanwhile.
	portFile := filepath.Join(a.dataDir(), "console.port")
	last, _ := os.ReadFile(portFile) // with none, the system chooses
	socket, err := new(net.ListenConfig).Listen(a.ctx, "tcp", "127.0.0.1:"+string(last))
	if err != nil {
		if socket, err = new(net.ListenConfig).Listen(a.ctx, "tcp", "127.0.0.1:0"); err != nil {
			return nil, err
		}
	}
	_, port, _ := net.SplitHostPort(socket.Addr().String())
	if len(last) == 0 && files.MakePrivateDir(a.dataDir()) == nil {
		_ = os.WriteFile(portFile, []byte(port), 0o600) // it is only a preference
	}
	origin := "http://" + socket.Addr().String()
	return &console{socket: socket, origin: origin, withdraw: desktop.AnnounceConsole(a.dataDir(), origin)}, nil
}

func (c *console) close() {
	c.withdraw()
	_ = c.socket.Close() // serving may have closed it
}

// serve returns when the app ends or the console is closed.
func (c *console) serve(a *app) {
	defer context.AfterFunc(a.ctx, func() { _ = c.socket.Close() })()
	first, err := c.socket.Accept()
	if err != nil {
		return
	}
	server, err := httpapi.New(a.hub, a.store(), httpapi.Settings{ConsoleOnly: true, CallsPerSecond: ratelimit.DefaultCallsPerSecond})
	if err == nil {
		err = server.Serve(a.ctx, &resumedListener{c.socket, first})
	}
	if err != nil && !errors.Is(err, net.ErrClosed) {
		slog.Error("the console has failed", "error", err)
	}
}

// resumedListener first hands out a connection that has already been accepted.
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

// summon opens the console unless it is open. The link goes to the browser alone.
func (c *console) summon(a *app, why hub.Summons) (open bool) {
	// An agent that keeps asking must not fill the screen with tabs.
	const leastPause = 2 * time.Minute
	c.mu.Lock()
	defer c.mu.Unlock()
	repeatsOutput := why == hub.ForOutput && c.hadAnyOutput
	c.hadAnyOutput = c.hadAnyOutput || why == hub.ForOutput
	switch {
	case a.hub.Bridges().Watched():
		return true
	case repeatsOutput || !desktop.HasBrowser():
		return false
	case why == hub.ForRequest && time.Since(c.openedAt) < leastPause:
		return true
	}
	link, err := a.signInLink(c.origin)
	if err != nil || desktop.Open(link) != nil {
		return false
	}
	c.openedAt = time.Now()
	return true
}
