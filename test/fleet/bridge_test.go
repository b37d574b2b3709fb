//go:build linux

package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"github.com/gattkeeper/gattkeeper/internal/bridge/relay"
)

const (
	batteryService = "0000180f-0000-1000-8000-00805f9b34fb"
	batteryLevel   = "00002a19-0000-1000-8000-00805f9b34fb"
)

// bridge speaks the base protocol, for one device whose every read gives 57.
type bridge struct {
	*websocket.Conn
	// deaf counts reads in place of answering them.
	deaf       atomic.Bool
	unanswered atomic.Int64
	gone       chan struct{}
}

func openSocket(address, ticket string) (*websocket.Conn, error) {
	url := "ws://" + address + "/api/devices/ble/bridge?ticket=" + ticket
	socket, _, err := websocket.Dial(context.Background(), url, nil) //nolint:bodyclose // Dial closes it
	return socket, err
}

func ticketFrom(address, token string) (string, error) {
	r := send(address, token, "POST /api/devices/ble/ws-ticket", nil)
	if ticket, ok := r.at("ticket").(string); ok {
		return ticket, nil
	}
	return "", errors.New(r.text)
}

func attach(address, token, device string) (*bridge, error) {
	ticket, err := ticketFrom(address, token)
	if err != nil {
		return nil, err
	}
	socket, err := openSocket(address, ticket)
	if err != nil {
		return nil, err
	}
	b := &bridge{Conn: socket, gone: make(chan struct{})}
	b.say(
		object{
			"type":    "hello",
			"devices": []object{{"id": device, "name": "Tag", "services": []string{batteryService}}},
		},
	)
	go b.answer()
	return b, nil
}

func (b *bridge) say(message object) {
	encoded, _ := json.Marshal(message)
	_ = b.Write(context.Background(), websocket.MessageText, encoded) // answer notices
}

func (b *bridge) answer() {
	defer close(b.gone)
	b.pingLater()
	for {
		_, text, err := b.Read(context.Background())
		var command struct{ Type, CorrelationID string }
		if err != nil || json.Unmarshal(text, &command) != nil {
			return
		}
		if command.Type == "read" && b.deaf.Load() {
			b.unanswered.Add(1)
		} else if command.CorrelationID != "" {
			b.say(object{"type": "result", "correlationId": command.CorrelationID, "ok": true, "hex": "57"})
		}
	}
}

func (b *bridge) pingLater() {
	time.AfterFunc(relay.PingEvery, func() {
		select {
		case <-b.gone:
		default:
			b.say(object{"type": "ping"})
			b.pingLater()
		}
	})
}

func readTag(device string) object {
	return object{"device": device, "service": batteryService, "characteristic": batteryLevel}
}
