//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// withServer runs a command against a stand-in for a server. It returns what the command printed, and the tools that it
// called.
func (d desk) withServer(
	answer func(w http.ResponseWriter, tool string),
	args ...string,
) (said string, tools []string) {
	var mu sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		tool := r.Header.Get("Mcp-Name")
		tools = append(tools, tool)
		answer(w, tool)
	}))
	cmd := d.command(append(args, "--server", server.URL)...)
	cmd.Env = append(cmd.Env, "GATTKEEPER_TOKEN=token")
	output, _ := cmd.CombinedOutput()
	server.Close()
	return string(output), tools
}

func answerWith(w http.ResponseWriter, result string) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(
		w,
		`data: {"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":%q}]}}`+"\n\n",
		result,
	)
}

const confirmedStop = `{"ok":true,"stopped":[{"device":"` + vibratorID + `","confirmed":true}]}`

var setVibrator = []string{"set", "--device", vibratorID, "--percent", "20"}

func TestSetStopsWhatAServerStartedWithoutAttending(t *testing.T) {
	// A server that does not know the key gattkeeper/attend answers as soon as the output has begun.
	said, tools := newDesk(t).withServer(func(w http.ResponseWriter, tool string) {
		if tool == "stop_device" {
			answerWith(w, confirmedStop)
			return
		}
		answerWith(w, `{"ok":true,"device":{"identifier":"`+vibratorID+`"},"duration_seconds":300,`+
			`"applied":[{"output":"vibrate","class":"body","percent":20,"level":1,"steps":5}]}`)
	}, append(setVibrator, "--duration", "300")...)
	require.Contains(t, tools, "stop_device", said)
}

func TestSetStopsItsDeviceIfTheServerTookTheCallAndNeverAnswered(t *testing.T) {
	said, tools := newDesk(t).withServer(func(w http.ResponseWriter, tool string) {
		if tool != "stop_device" {
			panic(http.ErrAbortHandler)
		}
		answerWith(w, confirmedStop)
	}, setVibrator...)
	require.Contains(t, tools, "stop_device", said)
}

func TestACommandThatTheServerTookAndNeverAnsweredHasAnUnknownOutcome(t *testing.T) {
	hangUp := func(http.ResponseWriter, string) { panic(http.ErrAbortHandler) }
	said, _ := newDesk(t).withServer(hangUp, "command", "--device", vibratorID, "off")
	require.Contains(t, said, "outcome unknown")
}

func TestStopNamesTheToolThatAServerLacks(t *testing.T) {
	// This is how `serve --tools devices` answers.
	said, _ := newDesk(t).withServer(func(w http.ResponseWriter, _ string) {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = fmt.Fprint(
			w,
			`{"jsonrpc":"2.0","id":1,"error":{"code":-32602,"message":"unknown tool \"stop_device\""}}`,
		)
	}, "stop", "--device", vibratorID)
	require.Contains(t, said, "stop_device")
}

func TestStopDoesNotSayThatStopIsOnIfTheServerCouldNotSaveIt(t *testing.T) {
	const failure = `{"reason":"config_error","message":"Stop could not be saved","hint":"Make room.","exit_code":7}`
	said, _ := newDesk(t).withServer(func(w http.ResponseWriter, _ string) {
		_, _ = fmt.Fprint(w, `{"ok":false,"exit_code":7,"stopped":[],"latch_error":`+failure+`,"error":`+failure+`}`)
	}, "stop")
	require.NotContains(t, said, "Stop is on for the server")
	require.Contains(t, said, "Stop is not on for the server.")
	require.Contains(t, said, "Stop could not be saved")
}

func TestSetSaysNoMoreOfALostCallsStopThanTheServerDid(t *testing.T) {
	const delivered = `{"device":"` + vibratorID + `","confirmed":true`
	for name, c := range map[string]struct{ stopped, want string }{
		"not acknowledged": {delivered + `,"unacknowledged":true}`, "check that it is off"},
		"one of two":       {delivered + `},{"device":"other","problem":"lost"}`, "other may still be running"},
	} {
		t.Run(name, func(t *testing.T) {
			said, _ := newDesk(t).withServer(func(w http.ResponseWriter, tool string) {
				if tool != "stop_device" {
					panic(http.ErrAbortHandler)
				}
				answerWith(w, `{"stopped":[`+c.stopped+`]}`)
			}, setVibrator...)
			require.Contains(t, said, c.want)
			require.NotContains(t, said, "has now been stopped")
		})
	}
}
