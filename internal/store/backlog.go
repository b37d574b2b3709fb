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
	// backlogDelay is how long an entry may wait to be written, and so how much a crash can lose.
	backlogDelay = 10 * time.Millisecond
	// maxBacklog bounds the entries that wait. The caller that fills the backlog writes it.
	maxBacklog = 128
)

// backlog collects audit entries to write in one transaction, because a transaction costs more than its entries do.
type backlog struct {
	mu    sync.Mutex
	rows  [][]any
	timer *time.Timer
	// writing is closed when the batch that was taken last has been written, or has failed.
	writing chan struct{}
}

// AppendSoon is Append for an entry that nothing depends on, and which can be written a moment later. In this
// process, Store.Entries waits until it is written.
func (s *Store) AppendSoon(tenant string, e Entry) {
	b := &s.backlog
	b.mu.Lock()
	b.rows = append(b.rows, e.values(tenant))
	if len(b.rows) == 1 {
		b.timer = time.AfterFunc(backlogDelay, s.flushBacklog)
	}
	full := len(b.rows) >= maxBacklog
	b.mu.Unlock()
	if full {
		s.flushBacklog()
	}
}

// flushBacklog writes the entries that wait, and also waits for any that are already being written.
func (s *Store) flushBacklog() {
	b := &s.backlog
	written := make(chan struct{})
	defer close(written)
	b.mu.Lock()
	rows, earlier := b.rows, b.writing
	b.rows, b.writing = nil, written
	if len(rows) > 0 {
		b.timer.Stop()
	}
	b.mu.Unlock()
	if len(rows) > 0 {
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
