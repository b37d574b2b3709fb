package httpapi

import (
	"context"
	"log/slog"
	"time"
)

// sweepAudit deletes the audit log's entries that are older than Settings.AuditDays, once an hour, until ctx ends.
func (s *Server) sweepAudit(ctx context.Context) {
	for ctx.Err() == nil {
		cutoff := time.Now().AddDate(0, 0, -s.settings.AuditDays)
		if err := s.store.SweepAudit(ctx, cutoff); err != nil && ctx.Err() == nil {
			slog.Warn("old entries were not cleared from the audit log", "error", err)
		}
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
		}
	}
}
