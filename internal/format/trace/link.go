package trace

import "time"

// LatestLink follows the connection that one device's events have reached. Its zero value is ready for use.
type LatestLink struct {
	// Began is the time of that connection's first event.
	Began      time.Time
	number     int
	hasTraffic bool
}

// Add takes the device's next event, and reports whether it is the loss of a link that had carried a value. A link that
// never carried one is only a failed attempt to connect.
func (l *LatestLink) Add(e *Event) (isLoss bool) {
	if e.Link == 0 {
		return false
	}
	if e.Link != l.number {
		*l = LatestLink{Began: e.Time, number: e.Link}
	}
	l.hasTraffic = l.hasTraffic || e.HasValue()
	return e.Lost && l.hasTraffic
}
