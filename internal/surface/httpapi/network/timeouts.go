package network

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/httperror"
)

const (
	headerTimeout  = 10 * time.Second
	bodyTimeout    = 10 * time.Second
	writeTimeout   = 20 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 32 << 10
)

// NewHTTPServer returns a server that limits the size of headers, and does not wait long for headers or for the next
// request on a connection.
func NewHTTPServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:           handler,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		// Most of what net/http logs is failed TLS handshakes from unknown callers, so it goes to the debug level.
		ErrorLog: slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
}

// SetBodyDeadline limits the time that the request's body has to arrive. Call it before anything can refuse the
// request, because net/http reads what is left of a body before it sends the answer.
func SetBodyDeadline(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(bodyTimeout))
	}
}

// ReadBody reads the whole body, so that no later step has to wait for a slow caller. It refuses a body of more than
// limit bytes.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) (body []byte, err error) {
	if r.ContentLength == 0 {
		return nil, nil
	}
	if r.ContentLength <= limit {
		body, err = io.ReadAll(io.LimitReader(r.Body, limit+1))
	}
	switch {
	case r.ContentLength > limit || int64(len(body)) > limit:
		w.Header().Set("Connection", "close")
		return nil, httperror.New(http.StatusRequestEntityTooLarge, ble.ConfigError,
			fmt.Sprintf("the body is larger than %d KiB", limit>>10), "Send less at once.")
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, httperror.New(http.StatusRequestTimeout, ble.Timeout,
			fmt.Sprintf("the body did not arrive within %v", bodyTimeout), "Send the request again.").Retry()
	case err != nil:
		return nil, httperror.New(http.StatusBadRequest, ble.ConfigError,
			"the body was cut short", "Send the request again.")
	}
	// If the deadline stayed, it would cancel a call that takes longer than bodyTimeout.
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{})
	return body, nil
}

// WithWriteDeadlines gives each write to w a deadline of its own. A stream then lasts for as long as its reader keeps
// up, and ends when the reader stalls.
func WithWriteDeadlines(w http.ResponseWriter) http.ResponseWriter { return deadlineWriter{w} }

type deadlineWriter struct{ http.ResponseWriter }

func (w deadlineWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w deadlineWriter) Write(p []byte) (int, error) {
	w.setDeadline(time.Now().Add(writeTimeout))
	defer w.setDeadline(time.Time{})
	return w.ResponseWriter.Write(p)
}

func (w deadlineWriter) FlushError() error {
	w.setDeadline(time.Now().Add(writeTimeout))
	defer w.setDeadline(time.Time{})
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w deadlineWriter) setDeadline(deadline time.Time) {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(deadline) // a test's recorder has no deadlines
}
