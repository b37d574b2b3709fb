package httpapi

import (
	"net/http"
	"reflect"

	"github.com/gattkeeper/gattkeeper/internal/operation/activity"
	"github.com/gattkeeper/gattkeeper/internal/support/schema"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
)

// auditExport is the route that sends the audit log as CSV. It reads the database directly, since a result that goes
// through a hub is JSON of a bounded size.
func (s *Server) auditExport() route {
	api := &description{
		summary: "Export every entry of the audit log that passes the filters, newest first.",
		input:   schema.Of(reflect.TypeFor[activity.Filter]()),
	}
	return route{pattern: "GET /api/audit.csv", audience: owners, api: api, serve: func(r *endpoint.Request) error {
		done, err := s.limits.Admit(r.Who)
		if err != nil {
			return err
		}
		defer done()
		var filter activity.Filter
		if err := decodeArguments(r, api.input, &filter); err != nil {
			return err
		}
		ctx, release := s.whileValid(r.Context(), r.Who.Credential)
		defer release()
		reader, err := activity.Open(ctx, s.store, r.Who.Tenant, filter)
		if err != nil {
			return err
		}
		r.Writer.Header().Set("Content-Type", "text/csv; charset=utf-8")
		r.Writer.Header().Set("Content-Disposition", `attachment; filename="gattkeeper-activity.csv"`)
		if err := reader.WriteCSV(ctx, r.Writer); err != nil {
			return http.ErrAbortHandler
		}
		return nil
	}}
}
