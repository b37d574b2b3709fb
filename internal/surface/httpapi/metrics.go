package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/VictoriaMetrics/metrics"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// countCall takes only names of ours as labels: never a tenant, a device or a value.
func (s *Server) countCall(tool string, began time.Time, result hub.Result, err error) {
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

func (s *Server) dependencies(ctx context.Context) (database, redis bool) {
	return s.store.Ping(ctx) == nil, s.node == nil || s.node.Connected()
}

// operatorHandler is for an address that the public cannot reach.
func (s *Server) operatorHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/plain; version=0.0.4")
		census := s.tenants.Census()
		database, redis := s.dependencies(r.Context())
		up := map[bool]int{true: 1}
		for name, value := range map[string]int{
			"bridges": census.Bridges, "links": census.Links, "outputs_running": census.Outputs, "stops_unconfirmed": census.Unconfirmed, "tenants": census.Tenants,
			"connections": s.limits.connections.count(), "connections_allowed": s.limits.connections.most,
			"database_up": up[database], "redis_up": up[redis],
		} {
			metrics.WriteGaugeUint64(w, "gattkeeper_"+name, uint64(value))
		}
		s.metrics.WritePrometheus(w)
		metrics.WriteProcessMetrics(w)
	})
	// An instance stays ready without its database or Redis: taking every one out of a balancer would cut Stop off.
	mux.HandleFunc("GET /ready", func(w http.ResponseWriter, r *http.Request) {
		database, redis := s.dependencies(r.Context())
		code := http.StatusOK
		if s.limits.draining.Load() {
			code = http.StatusServiceUnavailable
		}
		_ = (&request{w: w}).reply(code, object{"ready": code == http.StatusOK, "database": database, "redis": redis})
	})
	return mux
}
