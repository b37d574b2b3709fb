package cluster

import (
	"bytes"
	"encoding/json"
)

// The Redis channels. An instance's id or address, or a tenant, follows the first two.
const (
	instanceChannel = "gattkeeper:instance:"
	tenantChannel   = "gattkeeper:tenant:"
	everyChannel    = "gattkeeper:all"
)

// The kinds of message. The first three start a conversation.
const (
	kindWho  = "who"  // asks which instance owns a tenant
	kindCall = "call" // has a request for Handler.Answer
	kindOpen = "open" // offers a socket to Handler.Adopt

	kindAnswer   = "answer"   // is the reply to any of those three
	kindMoved    = "moved"    // is the reply of an instance that the message was not meant for
	kindProgress = "progress" // has a report on a call that is still running
	kindText     = "text"     // has one message of a socket
	kindCancel   = "cancel"   // ends a conversation

	kindClaim     = "claim" // announces that the sender owns a tenant
	kindHeartbeat = "beat"  // shows that the sender is alive
)

// message is what one instance publishes to another: a line of JSON, and then a body.
type message struct {
	Kind string `json:"kind"`
	// From is the address of the sender's Redis session.
	From string `json:"from"`
	// ID names the conversation.
	ID     string `json:"id,omitempty"`
	Tenant string `json:"tenant,omitempty"`
	// Brief says that the sender waits only a fixed time for the answer, and sends no heartbeats meanwhile.
	Brief bool `json:"brief,omitempty"`
	// WantsProgress says that the sender of a call would like progress reports.
	WantsProgress bool `json:"progress,omitempty"`
	// Since is when the sender claimed the tenant, in Unix microseconds.
	Since int64 `json:"since,omitempty"`
	body  []byte
}

func (m message) encode() []byte {
	head, _ := json.Marshal(m) // plain data cannot fail
	return append(append(head, '\n'), m.body...)
}

func decodeMessage(data []byte) (message, error) {
	head, body, _ := bytes.Cut(data, []byte("\n"))
	m := message{body: body}
	err := json.Unmarshal(head, &m)
	return m, err
}
