// Package daemon runs the modes that stay up and serve a hub: the HTTP server of `serve`, the stdio server of `mcp`,
// and the owner's console on a loopback port. The command line opens the hub, and prints any messages.
package daemon

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/desktop"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi"
)

// ServeHTTP serves the hub over HTTP until ctx ends.
//
// Once it is listening, it calls onListening with its address, and with whether this is the first time that a server
// has run on this data directory. If that returns an error, nothing is served.
func ServeHTTP(
	ctx context.Context,
	h *hub.Hub,
	db *store.Store,
	settings httpapi.Settings,
	onListening func(origin string, firstRun bool) error,
) error {
	server, err := httpapi.New(h, db, settings)
	if err != nil {
		return err
	}
	socket, err := server.Listen(ctx)
	if err != nil {
		return err
	}
	defer socket.Close()
	withdraw := desktop.AnnounceConsole(db.Dir(), socket.Origin)
	defer withdraw()

	_, err = os.Stat(originFile(db.Dir()))
	firstRun := err != nil
	if err := files.Anywhere().Write(originFile(db.Dir()), []byte(socket.Origin)); err != nil {
		return err
	}
	if err := onListening(socket.Origin, firstRun); err != nil {
		return err
	}
	// The live heap is small, so the garbage collector would run every few calls. This block makes it run less often.
	// It is never touched, so it takes no physical memory itself.
	ballast := make([]byte, 16<<20)
	defer runtime.KeepAlive(ballast)
	return server.Serve(ctx, socket)
}

// LastOrigin returns the address at which a server last ran on the data directory, or else the default address.
func LastOrigin(dataDir string) string {
	origin, _ := os.ReadFile(originFile(dataDir)) // there is none before the first `serve`
	return cmp.Or(string(origin), "http://127.0.0.1:8000")
}

func originFile(dataDir string) string { return filepath.Join(dataDir, "server.url") }
