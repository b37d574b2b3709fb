//go:build linux

package fleet

import (
	"context"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

const bareRelayVariable = "BARE_RELAY_ADDRESS"

func TestMain(m *testing.M) {
	if address := os.Getenv(bareRelayVariable); address != "" {
		log.Fatal(http.ListenAndServe(address, bareRelay()))
	}
	m.Run()
}

// bareRelay is the yardstick: it decodes a call, passes it to one socket and encodes the answer, with no credential, grant or log.
func bareRelay() http.Handler {
	type message struct {
		Type           string `json:"type"`
		CorrelationID  string `json:"correlationId"`
		DeviceID       string `json:"deviceId"`
		Service        string `json:"service"`
		Characteristic string `json:"characteristic"`
		Hex            string `json:"hex,omitempty"`
	}
	var socket atomic.Pointer[websocket.Conn]
	var pending sync.Map
	var last atomic.Int64
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/devices/ble/ws-ticket", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(object{"ticket": "any"}) })
	mux.HandleFunc("GET /api/devices/ble/bridge", func(w http.ResponseWriter, r *http.Request) {
		accepted, err := websocket.Accept(w, r, nil)
		for socket.Store(accepted); err == nil; {
			var m message
			err = wsjson.Read(context.Background(), accepted, &m)
			if waiting, ok := pending.LoadAndDelete(m.CorrelationID); ok {
				waiting.(chan string) <- m.Hex
			}
		}
	})
	mux.HandleFunc("POST /mcp", func(w http.ResponseWriter, r *http.Request) {
		var call struct {
			ID     int
			Params struct {
				Arguments struct{ Device, Service, Characteristic string }
			}
		}
		_ = json.NewDecoder(r.Body).Decode(&call)
		id, answer, asked := strconv.FormatInt(last.Add(1), 10), make(chan string, 1), call.Params.Arguments
		pending.Store(id, answer)
		_ = wsjson.Write(context.Background(), socket.Load(), message{"read", id, asked.Device, asked.Service, asked.Characteristic, ""})
		_ = json.NewEncoder(w).Encode(object{"jsonrpc": "2.0", "id": call.ID, "result": object{"hex": <-answer}})
	})
	return mux
}
