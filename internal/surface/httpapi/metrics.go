package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
)

// countCall records a call's outcome and duration. Its labels are only names that this program defines, and never a
// tenant, a device or a value.
func (s *Server) countCall(tool string, began time.Time, result results.Result, err error) {
	outcome := "ok"
	if err != nil {
		outcome = string(ble.AsError(err).Reason)
	} else if result == nil || !result.Head().OK {
		outcome = "failed"
	}
	s.metrics.GetOrCreateCounter(`gattkeeper_calls_total{call="` + tool + `",outcome="` + outcome + `"}`).Inc()
	s.metrics.GetOrCreatePrometheusHistogram(`gattkeeper_call_seconds{call="` + tool + `"}`).UpdateDuration(began)
}

func (s *Server) countRefusal(pattern string, code int) {
	s.metrics.GetOrCreateCounter(fmt.Sprintf(`gattkeeper_http_errors_total{route=%q,code="%d"}`, pattern, code)).Inc()
}

// checkDependencies reports whether the database and Redis can be reached. Redis counts as up if it is not used.
func (s *Server) checkDependencies(ctx context.Context) (databaseUp, redisUp bool) {
	databaseUp = s.store.Ping(ctx) == nil
	redisUp = s.dispatcher.ReachesOthers()
	return databaseUp, redisUp
}

// operatorHandler serves metrics and readiness. It asks for no credential, so it belongs on an address that the public
// cannot reach.
func (s *Server) operatorHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", s.serveMetrics)
	mux.HandleFunc("GET /ready", s.serveReadiness)
	return mux
}

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/plain; version=0.0.4")
	census := s.tenants.Census()
	databaseUp, redisUp := s.checkDependencies(r.Context())
	gauges := map[string]int{
		"bridges":             census.Bridges,
		"links":               census.Links,
		"outputs_running":     census.Outputs,
		"stops_unconfirmed":   census.Unconfirmed,
		"tenants":             census.Tenants,
		"connections":         s.connections.Count(),
		"connections_allowed": s.connections.Allowed(),
		"database_up":         oneIf(databaseUp),
		"redis_up":            oneIf(redisUp),
	}
	for name, value := range gauges {
		metrics.WriteGaugeUint64(w, "gattkeeper_"+name, uint64(value))
	}
	s.metrics.WritePrometheus(w)
	metrics.WriteProcessMetrics(w)
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// serveReadiness tells a load balancer whether to send requests here. An instance stays ready without its database or
// Redis. Otherwise an outage of either would take every instance out of the balancer, and Stop could reach none.
func (s *Server) serveReadiness(w http.ResponseWriter, r *http.Request) {
	databaseUp, redisUp := s.checkDependencies(r.Context())
	ready := !s.limits.Draining()
	code := http.StatusOK
	if !ready {
		code = http.StatusServiceUnavailable
	}
	endpoint.WriteJSON(w, code, map[string]bool{"ready": ready, "database": databaseUp, "redis": redisUp})
}
