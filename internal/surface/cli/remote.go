package cli

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/bridge/client"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
)

// actLocally are the commands that are refused while --server is set. They would seem to act on the server, but would
// act on this machine.
var actLocally = []string{
	"set", "command", "status", "grant", "revoke", "devices", "audit", "token", "console", "mcp", "serve",
}

func (a *app) checkCommand(command string) error {
	if name, _, _ := strings.Cut(command, " "); a.Server != "" && slices.Contains(actLocally, name) {
		return ble.Errorf(ble.ConfigError, "%s acts on this machine, and --server is set", name).
			WithHint("Use the server's console or tools for that, or leave --server out.")
	}
	return nil
}

// server returns a client for --server. Its token comes from --token-file, or else from $GATTKEEPER_TOKEN.
func (a *app) server() (*client.Server, error) {
	token := os.Getenv("GATTKEEPER_TOKEN")
	if a.TokenFile != "" {
		content, err := os.ReadFile(a.TokenFile)
		if err != nil {
			return nil, files.Error(a.TokenFile, err)
		}
		token = strings.TrimPrefix(string(content), "\ufeff") // some editors begin a file with a byte order mark
	}
	return client.New(a.Server, token)
}

// radioOrServer replaces a live radio with the server's remote radio, if --server is set.
func (a *app) radioOrServer(radio string) (string, *client.Server, error) {
	if a.Server == "" || radio == noRadio || strings.HasPrefix(radio, "replay:") {
		return radio, nil, nil
	}
	server, err := a.server()
	return noRadio, server, err
}

// stopWithServer is `stop` when --server is set.
func (a *app) stopWithServer(device string) error {
	if device != "" {
		return a.stopOnServer(device)
	}
	return a.stopHereAndOnServer()
}

// stopHereAndOnServer stops this machine and the server at the same time. Both are needed because --server may be set
// for every command, as it is on a gateway's machine.
func (a *app) stopHereAndOnServer() error {
	if err := a.openHub(noRadio, nil, hub.Settings{}); err != nil {
		return err
	}
	a.recoverAtEnd = false // Stop itself tries every owed stop
	var here *hub.StopResult
	var hereFailure error
	var stopping sync.WaitGroup
	stopping.Go(func() {
		here, hereFailure = a.hub.Stop(a.ctx, hub.Caller{Credential: "cli", Owner: true}, hub.OwnerRequest{})
	})
	err := a.stopOnServer("")
	stopping.Wait()
	if hereFailure != nil {
		return cmp.Or(err, hereFailure)
	}
	a.exitCode = max(a.exitCode, here.ExitCode)
	if a.format == asText {
		a.out.StopHere(here)
	} else if here.Error != nil {
		a.out.PrintError(here.Error)
	}
	return err
}

func (a *app) stopOnServer(device string) error {
	server, err := a.server()
	if err != nil {
		return err
	}
	var result hub.StopResult
	latched, err := server.Stop(a.ctx, device, &result)
	a.exitCode = max(a.exitCode, result.ExitCode)
	if err != nil {
		return err
	}
	printResult(a, &result, func(r *hub.StopResult) { a.out.StopOnServer(r, device, latched) })
	return nil
}
