package cluster

import (
	"bytes"
	"context"
)

// maxQueuedReports bounds the progress reports of one call that wait, at either end, to be passed on.
const maxQueuedReports = 16

// progressQueue separates whoever produces a call's progress reports from whoever consumes them, so that a slow
// consumer never holds up the producer. When the queue is full, its oldest report is dropped.
type progressQueue struct{ reports chan []byte }

func newProgressQueue() *progressQueue {
	return &progressQueue{reports: make(chan []byte, maxQueuedReports)}
}

// add queues a copy of the report. It never blocks.
func (q *progressQueue) add(report []byte) {
	report = bytes.Clone(report)
	for {
		select {
		case q.reports <- report:
			return
		default:
		}
		select {
		case <-q.reports: // makes room
		default:
		}
	}
}

// forward passes the reports to consume, in order, until ctx ends. Reports that are still queued then are dropped:
// the call is over, so they are out of date.
func (q *progressQueue) forward(ctx context.Context, consume func([]byte)) {
	for ctx.Err() == nil {
		select {
		case report := <-q.reports:
			consume(report)
		case <-ctx.Done():
		}
	}
}

// ignoreProgress is what a Handler reports to when the caller wants no reports.
func ignoreProgress([]byte) {}
