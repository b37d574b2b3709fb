package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync"
	"time"
)

const (
	// backlogDelay is how much of the backlog a crash can lose.
	backlogDelay = 10 * time.Millisecond
	// maxBacklog bounds the entries that wait. Whoever adds the last one writes them.
	maxBacklog = 128
)

// backlog holds entries that can share a transaction, which costs more than they do.
type backlog struct {
	mu    sync.Mutex
	rows  [][]any
	timer *time.Timer
	// writing is closed when the batch that was taken last has been written, or has failed.
	writing chan struct{}
}

// AppendSoon is Append for an entry on which nothing depends. This process's reading of the log waits for it.
func (s *Store) AppendSoon(tenant string, e Entry) {
	b := &s.backlog
	b.mu.Lock()
	if b.rows = append(b.rows, e.values(tenant)); len(b.rows) == 1 {
		b.timer = time.AfterFunc(backlogDelay, s.clearBacklog)
	}
	full := len(b.rows) >= maxBacklog
	if b.mu.Unlock(); full {
		s.clearBacklog()
	}
}

func (s *Store) clearBacklog() {
	b, written := &s.backlog, make(chan struct{})
	defer close(written)
	b.mu.Lock()
	rows, earlier := b.rows, b.writing
	if b.rows, b.writing = nil, written; len(rows) > 0 {
		b.timer.Stop()
	}
	if b.mu.Unlock(); len(rows) > 0 {
		if err := s.insertEntries(rows); err != nil {
			slog.Error("operations are missing from the audit log", "count", len(rows), "error", err)
		}
	}
	if earlier != nil {
		<-earlier
	}
}

func (s *Store) insertEntries(rows [][]any) error {
	return s.withStatement(context.Background(), insertEntry, func(ctx context.Context, statement *sql.Stmt) error {
		tx, err := s.db.BeginTx(ctx, nil)
		if err != nil {
			return err
		}
		insert := tx.StmtContext(ctx, statement)
		defer insert.Close()
		for _, row := range rows {
			if _, err := insert.ExecContext(ctx, row...); err != nil {
				return errors.Join(err, tx.Rollback())
			}
		}
		return tx.Commit()
	})
}
