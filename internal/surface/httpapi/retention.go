package httpapi

import (
	"context"
	"log/slog"
	"time"
)

// sweepAudit keeps the audit log to its days, until ctx ends.
func (s *Server) sweepAudit(ctx context.Context) {
	for ctx.Err() == nil {
		if err := s.store.SweepAudit(ctx, time.Now().AddDate(0, 0, -s.settings.AuditDays)); err != nil && ctx.Err() == nil {
			slog.Warn("old entries were not cleared from the audit log", "error", err)
		}
		select {
		case <-time.After(time.Hour):
		case <-ctx.Done():
		}
	}
}
