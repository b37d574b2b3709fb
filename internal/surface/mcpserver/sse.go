package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// maxStreams bounds a credential's SSE sessions. The oldest makes room.
	maxStreams = 32
	// sseKeepalive is below the idle timeouts of the usual proxies.
	sseKeepalive = 25 * time.Second
)

// Why a message was not taken.
var (
	ErrNoSession   = errors.New("this credential has no such session; open /sse again")
	ErrNotAMessage = errors.New("the body is not one JSON-RPC 2.0 message")
	ErrIDInUse     = errors.New("a request with this id is in progress in this session, and the two answers could not be told apart; use another id")
)

// SSE is the HTTP+SSE transport of revision 2024-11-05. The SDK's own lets anyone who knows a session's id use it.
type SSE struct {
	server *Server

	mu sync.Mutex
	// sessions holds each credential's, oldest first.
	sessions map[string][]*sseSession
}

type sseSession struct {
	*conn
	id string
	// unanswered holds the ids of the requests in progress, and whether each one's answer is wanted.
	unanswered sync.Map
}

// NewSSE serves the server's tools.
func NewSSE(server *Server) *SSE { return &SSE{server: server, sessions: map[string][]*sseSession{}} }

func (s *sseSession) Connect(context.Context) (mcp.Connection, error) { return s, nil }

// SupportsProtocolVersion leaves out the revisions that have no sessions.
func (*sseSession) SupportsProtocolVersion(version string) bool { return version < statelessRevision }

func (s *sseSession) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		if wanted, _ := s.unanswered.LoadAndDelete(response.ID); wanted == false {
			return nil
		}
	}
	return s.conn.Write(ctx, message)
}

// Serve streams one session, which belongs to credential, until ctx ends. Its calls see ctx's values.
func (s *SSE) Serve(ctx context.Context, w http.ResponseWriter, credential, messagePath, idPrefix string) {
	event := func(format string, args ...any) error {
		if _, err := fmt.Fprintf(w, format+"\n\n", args...); err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	}
	session := &sseSession{id: idPrefix + strings.ToLower(rand.Text())}
	session.conn = newConn(ctx, func(message []byte) error {
		if message == nil {
			return event(": keepalive")
		}
		return event("event: message\ndata: %s", message)
	})
	defer s.add(credential, session)()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	session.mu.Lock()
	err := event("event: endpoint\ndata: %s?sessionId=%s", messagePath, session.id)
	session.mu.Unlock()
	if err != nil {
		return
	}
	served, err := s.server.Connect(session.life, session, nil)
	if err != nil {
		return
	}
	ticker := time.NewTicker(sseKeepalive)
	defer ticker.Stop()
	for session.life.Err() == nil {
		select {
		case <-ticker.C:
			if err := session.send(nil); err != nil {
				session.hangUp(err)
			}
		case <-session.life.Done():
		}
	}
	_ = served.Wait() // nothing may write once the handler has returned
}

func (s *SSE) add(credential string, session *sseSession) (remove func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.sessions[credential]
	open = append(open, session)
	if len(open) > maxStreams {
		open[0].hangUp(nil)
		open = open[1:]
	}
	s.sessions[credential] = open
	return func() {
		session.hangUp(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.sessions[credential] = slices.DeleteFunc(s.sessions[credential], func(other *sseSession) bool { return other == session }); len(s.sessions[credential]) == 0 {
			delete(s.sessions, credential)
		}
	}
}

func (s *SSE) find(credential, id string) *sseSession {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.sessions[credential], func(session *sseSession) bool { return session.id == id }); i >= 0 {
		return s.sessions[credential][i]
	}
	return nil
}

// Deliver takes a message for one of the credential's sessions.
func (s *SSE) Deliver(credential, id string, body []byte, tick uint64) error {
	session := s.find(credential, id)
	if session == nil {
		return ErrNoSession
	}
	message, err := jsonrpc.DecodeMessage(body)
	if err != nil {
		return ErrNotAMessage
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		if _, inUse := session.unanswered.LoadOrStore(request.ID, true); inUse {
			var call struct{ Name string }
			if json.Unmarshal(request.Params, &call) != nil || !s.server.tools[call.Name].stops {
				return ErrIDInUse
			}
			// A stop is carried out all the same.
			request.ID, _ = jsonrpc.MakeID(rand.Text()) // any string is an id
			session.unanswered.Store(request.ID, false)
			session.deliver(request, tick)
			return fmt.Errorf("the stop is being carried out, but %w", ErrIDInUse)
		}
	}
	session.deliver(message, tick)
	return nil
}
