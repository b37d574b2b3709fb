package convert

import (
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
	"github.com/gattkeeper/gattkeeper/internal/format/trace"
)

// maxLosses bounds the lost links that a capture lists.
const maxLosses = 1000

// links follows a device's connections through a log. A capture has one link, so it takes its times from the first on
// which something was listened to, and its loss from that one or a later one.
type links struct {
	latest trace.LatestLink

	// listened is the number of the first link on which something was listened to, or 0.
	listened                    int
	listenedFrom, listenedUntil time.Time
	// losses has each link that was lost after it had carried traffic.
	losses []lostLink
}

type lostLink struct {
	began time.Time
	evidence.Failure
}

func (l *links) add(e *trace.Event) {
	if e.Link == 0 {
		return
	}
	isLoss := l.latest.Add(e)
	isNotified := (e.Kind == trace.Notification || e.Kind == trace.Indication) && !e.OnHost
	if l.listened == 0 && (isNotified || subscribes(e)) {
		l.listened, l.listenedFrom = e.Link, e.Time
	}
	if e.Link == l.listened {
		l.listenedUntil = e.Time
	}
	if isLoss && len(l.losses) < maxLosses {
		failure := evidence.Failure{Operation: "observe", Err: e.LossError(), At: e.Time}
		l.losses = append(l.losses, lostLink{l.latest.Began, failure})
	}
}

// subscribes reports whether an event turns on the device's notifications or indications.
func subscribes(e *trace.Event) bool {
	isConfiguration := e.Descriptor != nil && e.Descriptor.UUID == ble.ClientConfiguration
	return e.Kind == trace.Write && !e.OnHost && isConfiguration && len(e.Value) > 0 && e.Value[0] != 0
}

// write records the losses and the times. It returns how many seconds were listened to.
func (l *links) write(w *evidence.Writer) (seconds float64) {
	var connected time.Time
	for _, lost := range l.losses {
		w.Failure(lost.Failure)
		if connected.IsZero() && !lost.At.Before(l.listenedFrom) {
			connected = lost.began // it is the one that a replay raises
		}
	}
	w.Times(connected, l.listenedFrom)
	return max(l.listenedUntil.Sub(l.listenedFrom), 0).Seconds()
}
