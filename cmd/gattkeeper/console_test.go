//go:build unix

package main

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/ble/bletest"
)

// stdioUser has a "browser" that only notes each link that it is given.
type stdioUser struct {
	t    *testing.T
	home string
	*mcp.ClientSession
}

func newStdioUser(t *testing.T, flags ...string) stdioUser {
	u := stdioUser{t: t, home: t.TempDir()}
	require.NoError(
		t,
		os.WriteFile(
			filepath.Join(u.home, "browser"),
			[]byte("#!/bin/sh\necho \"$1\" | tee -a \"$HOME/opened\"\n"),
			0o700,
		),
	)
	var err error
	u.ClientSession, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).
		Connect(t.Context(), &mcp.CommandTransport{Command: u.command(append([]string{"mcp"}, flags...)...)}, nil)
	require.NoError(t, err)
	t.Cleanup(func() { _ = u.Close() })
	return u
}

func (u stdioUser) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(u.t.Context(), "gattkeeper", args...)
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"HOME=" + u.home,
		"BROWSER=" + filepath.Join(u.home, "browser"),
		"GATTKEEPER_RADIO=demo",
	}
	return command
}

func (u stdioUser) vibrate() string {
	result, err := u.CallTool(
		u.t.Context(),
		&mcp.CallToolParams{Name: "set_strength", Arguments: map[string]any{"device": "ST462A", "primary_percent": 20}},
	)
	require.NoError(u.t, err)
	return result.Content[0].(*mcp.TextContent).Text
}

func (u stdioUser) awaitLinks(count int) (links []string) {
	bletest.Eventually(u.t, "the browser is opened", func() bool {
		opened, _ := os.ReadFile(filepath.Join(u.home, "opened"))
		links = strings.Fields(string(opened))
		return len(links) >= count
	})
	require.Len(u.t, links, count)
	return links
}

// signIn returns a way to call the REST API as the page does.
func (u stdioUser) signIn(link string) (call func(method, path, body string) int) {
	origin, _, _ := strings.Cut(link, "/signin")
	jar, _ := cookiejar.New(nil)
	var key string
	call = func(method, path, body string) int {
		request, err := http.NewRequestWithContext(u.t.Context(), method, origin+path, strings.NewReader(body))
		require.NoError(u.t, err)
		request.Header.Set("X-Csrf-Token", key)
		response, err := (&http.Client{Jar: jar}).Do(request)
		require.NoError(u.t, err)
		defer response.Body.Close()
		if given, found := strings.CutPrefix(response.Request.URL.Fragment, "key="); found {
			key = given
		}
		return response.StatusCode
	}
	require.Equal(u.t, http.StatusOK, call("POST", "/signin", url.Values{"code": {link}}.Encode()))
	return call
}

func TestARequestAndAFirstOutputOpenTheConsoleForAStdioUser(t *testing.T) {
	u := newStdioUser(t)
	for range 3 {
		refusal := u.vibrate()
		require.Contains(t, refusal, "open in their browser")
		require.NotRegexp(t, `gkl_|127\.0\.0\.1`, refusal)
	}
	call := u.signIn(u.awaitLinks(1)[0])
	require.Equal(t, http.StatusOK, call("PUT", "/api/devices/ble/C0:DE:00:00:00:04/access", `{"access":"control"}`))
	require.Contains(t, u.vibrate(), `"ok":true`)
	require.Contains(t, u.vibrate(), `"ok":true`)
	u.awaitLinks(2)
	require.Equal(t, http.StatusNotFound, call("POST", "/register", "{}"), "it serves the console alone")

	require.NoError(t, u.command("console").Run())
	require.Equal(t, http.StatusOK, u.signIn(u.awaitLinks(3)[2])("POST", "/api/stop", ""))
	require.Contains(t, u.vibrate(), "the owner has pressed Stop")
}

func TestWithNoConsoleNothingOpensUntilTheOwnerAsks(t *testing.T) {
	u := newStdioUser(t, "--no-console")
	require.Contains(t, u.vibrate(), "Ask the owner to run `gattkeeper grant")
	console := u.command("console")
	require.NoError(t, console.Start())
	call := u.signIn(u.awaitLinks(1)[0])
	require.Equal(t, http.StatusOK, call("PUT", "/api/devices/ble/C0:DE:00:00:00:04/access", `{"access":"control"}`))
	require.Equal(t, http.StatusOK, call("POST", "/api/signals", `{"name":"less"}`))
	require.Contains(t, u.vibrate(), `"signals":[{"name":"less"`)
	require.Equal(t, http.StatusOK, call("POST", "/api/stop", ""))
	require.NoError(t, console.Process.Signal(os.Interrupt))
	require.NoError(t, console.Wait())
}
