package browser

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/auth"
	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/radio"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/network"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/signin"
)

func TestContract(t *testing.T) {
	bletest.RunBrowser(t, func(t *testing.T, peripheral *bletest.Peripheral) (ble.Radio, string) {
		db := store.New(t.TempDir())
		home := hub.New(
			must(radio.Open(t.Context(), "none", radio.Options{})),
			db,
			hub.DefaultTenant,
			hub.Settings{Serving: true},
		)
		server := must(
			httpapi.New(home, db, httpapi.Settings{Network: network.Settings{Port: new(0)}, CallsPerSecond: 100}),
		)
		socket := must(server.Listen(t.Context()))
		ctx, cancel := context.WithCancel(context.Background())
		served := make(chan error)
		go func() { served <- server.Serve(ctx, socket) }()
		t.Cleanup(func() {
			cancel()
			require.NoError(t, <-served)
			require.NoError(t, home.Close())
		})

		a := launch(t, "WebBluetooth").emulate(peripheral)
		a.open(
			signin.Link(socket.Origin, must(auth.New(db).CreateLink(ctx, auth.Holder{Tenant: hub.DefaultTenant})).Code),
		)
		a.awaitConsole()
		a.enter("More services")
		a.tabTo(input("A browser shows"))
		a.press("A0B10100-0000-4000-8000-00C0FFEE0000, a0b1020000004000800000c0ffee0000")
		a.add(bletest.ReferenceID)
		return home.Bridges(), home.Bridges().Held()[0].ID
	})
}

func TestUnits(t *testing.T) {
	testenv.Require(t, "node")
	arguments := []string{
		"--test", "--test-reporter=spec", "units.test.js", "bridge.test.js", "replies.test.js", "limits.test.js",
	}
	output, err := exec.CommandContext(t.Context(), "node", arguments...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestThePagesLoadNothingFromElsewhere(t *testing.T) {
	web := os.DirFS("../../internal/surface/web")
	require.NoError(t, fs.WalkDir(web, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(path, ".go") {
			require.NotRegexp(
				t,
				`(src|href)="http|from "http|url\(|innerHTML`,
				string(must(fs.ReadFile(web, path))),
				path,
			)
		}
		return err
	}))
}

// It counts the page and each file that the browser has loaded for it, comments and all.
func TestTheConsoleIsSmall(t *testing.T) {
	b := launch(t, "")
	startServer(t, testenv.Gattkeeper(t)).signIn(b)
	size := must(strconv.Atoi(b.text(`[...new Map(performance.getEntries()
		.filter((e) => e.decodedBodySize && !e.name.includes("/api/")).map((e) => [e.name, e.decodedBodySize])).values()]
		.reduce((a, b) => a + b)`)))
	t.Log(size, "bytes")
	require.Greater(t, size, 100_000, "the scripts are counted")
	require.Less(t, size, 200_000)
}
