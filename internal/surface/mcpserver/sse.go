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
	// maxStreams is how many SSE sessions one credential may have. Opening one more ends the oldest.
	maxStreams = 32
	// sseKeepalive is the time between keepalive comments. It is below the idle timeouts of the usual proxies.
	sseKeepalive = 25 * time.Second
)

// The reasons for which SSE.Deliver refuses a message.
var (
	ErrNoSession   = errors.New("this credential has no such session; open /sse again")
	ErrNotAMessage = errors.New("the body is not one JSON-RPC 2.0 message")
	ErrIDInUse     = errors.New("a request with this id is in progress in this session," +
		" and the two answers could not be told apart; use another id")
)

// SSE is the HTTP+SSE transport of revision 2024-11-05. We do not use the SDK's, because it lets anyone who knows a
// session's id use that session. Here a session belongs to the credential that opened it.
type SSE struct {
	server *Server

	mu sync.Mutex
	// sessions holds each credential's sessions, oldest first.
	sessions map[string][]*sseSession
}

type sseSession struct {
	*conn
	id string
	// unanswered maps the id of each request in progress to a bool: whether its answer is to be sent.
	unanswered sync.Map
}

// NewSSE returns the transport for a server.
func NewSSE(server *Server) *SSE { return &SSE{server: server, sessions: map[string][]*sseSession{}} }

func (s *sseSession) Connect(context.Context) (mcp.Connection, error) { return s, nil }

// SupportsProtocolVersion leaves out the revisions that have no sessions.
func (*sseSession) SupportsProtocolVersion(version string) bool { return version < statelessRevision }

// Write sends a message to the client, unless it is an answer that the client does not expect.
func (s *sseSession) Write(ctx context.Context, message jsonrpc.Message) error {
	if response, ok := message.(*jsonrpc.Response); ok {
		wanted, found := s.unanswered.LoadAndDelete(response.ID)
		if found && !wanted.(bool) {
			return nil
		}
	}
	return s.conn.Write(ctx, message)
}

// Serve streams one session, which belongs to credential, until ctx ends. The session's calls see ctx's values.
// The client is told to POST its messages to messagePath, with a session id that begins with idPrefix.
func (s *SSE) Serve(ctx context.Context, w http.ResponseWriter, credential, messagePath, idPrefix string) {
	event := func(format string, args ...any) error {
		if _, err := fmt.Fprintf(w, format+"\n\n", args...); err != nil {
			return err
		}
		return http.NewResponseController(w).Flush()
	}
	session := &sseSession{id: idPrefix + strings.ToLower(rand.Text())}
	session.conn = newConn(ctx, func(message []byte) error {
		if message == nil { // the loop below sends nil as a keepalive
			return event(": keepalive")
		}
		return event("event: message\ndata: %s", message)
	})
	s.add(credential, session)
	defer s.remove(credential, session)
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

func (s *SSE) add(credential string, session *sseSession) {
	s.mu.Lock()
	defer s.mu.Unlock()
	open := s.sessions[credential]
	open = append(open, session)
	if len(open) > maxStreams {
		open[0].hangUp(nil)
		open = open[1:]
	}
	s.sessions[credential] = open
}

// remove ends a session and forgets it.
func (s *SSE) remove(credential string, session *sseSession) {
	session.hangUp(nil)
	s.mu.Lock()
	defer s.mu.Unlock()
	open := slices.DeleteFunc(s.sessions[credential], func(other *sseSession) bool { return other == session })
	if len(open) == 0 {
		delete(s.sessions, credential)
		return
	}
	s.sessions[credential] = open
}

func (s *SSE) find(credential, id string) *sseSession {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, session := range s.sessions[credential] {
		if session.id == id {
			return session
		}
	}
	return nil
}

// Deliver hands a client's message to the credential's session with the given id. tick is when the message arrived.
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
		_, inUse := session.unanswered.LoadOrStore(request.ID, true)
		if inUse {
			return s.refuseReusedID(session, request, tick)
		}
	}
	session.deliver(message, tick)
	return nil
}

// refuseReusedID returns the error for a request whose id is already in use. If the request is a stop, it is carried
// out all the same, under a new id, and its answer is dropped.
func (s *SSE) refuseReusedID(session *sseSession, request *jsonrpc.Request, tick uint64) error {
	var call struct{ Name string }
	err := json.Unmarshal(request.Params, &call)
	if err != nil || !s.server.isStop(call.Name) {
		return ErrIDInUse
	}
	request.ID, _ = jsonrpc.MakeID(rand.Text()) // it cannot fail for a string
	session.unanswered.Store(request.ID, false)
	session.deliver(request, tick)
	return fmt.Errorf("the stop is being carried out, but %w", ErrIDInUse)
}
