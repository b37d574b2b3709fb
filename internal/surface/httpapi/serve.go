package httpapi

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/network"
)

const (
	// callGrace is how long calls have to finish at shutdown, after the outputs have been told to stop.
	callGrace = 5 * time.Second
	// answerGrace is how long the calls that are then cancelled have to send their answers.
	answerGrace = time.Second
)

// Listen opens the server's sockets, and joins any other instances. Serve must be called next.
func (s *Server) Listen(ctx context.Context) (*network.Listener, error) {
	socket, err := s.network.Listen(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.connectInstance(ctx); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return socket, nil
}

// connectInstance opens the operator's socket and joins the other instances, each only if the settings ask for it.
func (s *Server) connectInstance(ctx context.Context) (err error) {
	if s.settings.Redis != "" && !s.store.Shared() {
		return ble.Errorf(ble.ConfigError, "several instances need one database").
			WithHint("Give --database postgres://… beside --redis, or neither.")
	}
	if s.settings.OperatorAddress != "" {
		if s.operatorSocket, err = new(net.ListenConfig).Listen(ctx, "tcp", s.settings.OperatorAddress); err != nil {
			return ble.Errorf(ble.ConfigError, "cannot listen for metrics: %w", err).
				WithHint("Give --metrics-address as HOST:PORT, such as 127.0.0.1:9090.")
		}
	}
	if s.settings.Redis != "" {
		err = s.dispatcher.Join(ctx, s.settings.Redis)
	}
	return err
}

// Serve answers requests until ctx ends. It then stops every output before it closes anything.
func (s *Server) Serve(ctx context.Context, socket net.Listener) error {
	var background sync.WaitGroup
	defer background.Wait()
	socket = s.connections.Limit(socket)
	// Requests and background work get a context that outlasts ctx, so that they go on while the server drains.
	serving, stopServing := context.WithCancel(context.WithoutCancel(ctx))
	defer stopServing()
	background.Go(func() { s.authority.Run(serving) })
	background.Go(func() { s.tenants.Run(serving) })
	if s.settings.AuditDays > 0 {
		background.Go(func() { s.sweepAudit(serving) })
	}
	if s.operatorSocket != nil {
		operator := network.NewHTTPServer(s.operatorHandler())
		defer operator.Close()
		slog.Info("serving metrics and readiness", "address", s.operatorSocket.Addr().String())
		background.Go(func() {
			_ = operator.Serve(s.connections.Limit(s.operatorSocket)) // whatever collects the metrics notices a failure
		})
	}

	server := network.NewHTTPServer(s)
	server.BaseContext = func(net.Listener) context.Context { return serving }
	server.ConnContext = network.WithConnection
	server.TLSConfig = s.network.StartTLS(serving, &background, s.connections)
	failed := make(chan error, 1)
	background.Go(func() {
		if server.TLSConfig != nil {
			failed <- server.ServeTLS(socket, "", "")
		} else {
			failed <- server.Serve(socket)
		}
	})
	var err error
	select {
	case <-ctx.Done():
	case err = <-failed:
	}

	s.drain()
	stopServing()
	closing, cancel := context.WithTimeout(context.Background(), answerGrace)
	defer cancel()
	if shutdownErr := server.Shutdown(closing); shutdownErr != nil {
		err = errors.Join(err, server.Close())
	}
	return err
}

// drain refuses new calls and stops the outputs at once. It then gives the calls in progress time to finish, closes the
// hubs, and leaves the other instances.
func (s *Server) drain() {
	s.limits.StartDraining()
	s.tenants.StopOutputs()
	s.limits.WaitForCalls(callGrace)
	s.tenants.Close()
	s.dispatcher.Close()
}
