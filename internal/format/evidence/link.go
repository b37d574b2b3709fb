package evidence

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-faster/jx"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const (
	// The summary has these two times.
	connectedKey = "connected_at"
	listeningKey = "listened_from"
	// linkLostKey is false in the details of an error that ended the link through no fault of the device.
	linkLostKey = "link_lost"
	// longestListening keeps sums of a file's times from overflowing.
	longestListening = 10 * 365 * 24 * time.Hour
)

// Link is what a capture shows of its connection over time.
type Link struct {
	// Connected is when the link began, and ListenedFrom is when listening did. For a file that does not say, they are
	// the times of its table and of its last read.
	Connected, ListenedFrom time.Time
	// HasExactStart says that the file does give ListenedFrom.
	HasExactStart bool
	// Listened is how long the capture listened. It is nil if the file does not say.
	Listened *time.Duration
	// Loss is nil unless the link was lost.
	Loss *Loss
	// LostSubscriptions has those that ended early, while the link stayed up.
	LostSubscriptions map[Key]*Loss
	// Incomplete has the characteristics that sent notifications which the file lacks.
	Incomplete map[Key]bool
}

// Loss is the end of a link or a subscription that nobody asked for.
type Loss struct {
	// After counts from when listening began. It is 0 for a loss before that.
	After time.Duration
	// LinkAge counts from when the link began.
	LinkAge time.Duration
	// Err has ble.ErrLinkEnded or ble.ErrTableChanged as its cause.
	Err *ble.Error
}

// Times records when the link began, and when listening did. Either may be zero, if it never happened.
func (w *Writer) Times(connected, listenedFrom time.Time) {
	w.times = object{}
	for key, at := range map[string]time.Time{connectedKey: connected, listeningKey: listenedFrom} {
		if !at.IsZero() {
			w.times[key] = ble.Timestamp(at)
		}
	}
}

// NotALoss marks the end of a link as no fault of the device's, so that it is not replayed as one.
func NotALoss(ending error) *ble.Error { return ble.AsError(ending).With(linkLostKey, false) }

// ShowsLoss reports whether a recorded error says that the link had been lost.
func ShowsLoss(err *ble.Error) bool {
	return err.Reason == ble.DeviceUnavailable && err.Details[linkLostKey] != false || showsLossInBLEA(err)
}

// showsLossInBLEA knows the errors that Bleak, which BLEA uses, gives for a request on a link that is down. BLEA does
// not notice a loss in any other way.
func showsLossInBLEA(err *ble.Error) bool {
	class, _ := err.Details["backend_error"].(string)
	message := strings.ToLower(err.Message)
	return strings.HasPrefix(class, "Bleak") &&
		(strings.Contains(message, "not connected") || strings.Contains(message, "discovery has not been performed"))
}

// addLink works out the Link. It needs every event, so it comes with the summary.
func (l *loader) addLink(summary *jsonValue) {
	first, last := l.Notifications.span()
	observation := summary.get("observation")
	stated := l.optionalTime(summary.get(listeningKey))
	from := cmp.Or(stated, l.lastRequest, l.Started)
	l.Link = Link{
		Connected:         cmp.Or(l.optionalTime(summary.get(connectedKey)), l.profileAt, from),
		ListenedFrom:      from,
		HasExactStart:     !stated.IsZero(),
		LostSubscriptions: map[Key]*Loss{},
		Incomplete:        map[Key]bool{},
	}
	// Values may come while the other characteristics are still being subscribed to.
	if l.Notifications.Len() > 0 && first.Before(from) {
		l.Link.ListenedFrom = first
	}
	if length := observation.get("sample_duration_seconds"); length.is(jx.Number) {
		seconds, _ := strconv.ParseFloat(string(length.content), 64) // a number that is too large gives an infinity
		until := from.Add(time.Duration(min(max(seconds, 0), longestListening.Seconds()) * float64(time.Second)))
		if stated.IsZero() && last.After(until) {
			until = last // listening began later than from, by the time that subscribing took
		}
		l.listenUntil(until)
	}
	if dropped, _ := observation.get("dropped_count").integer(); dropped > 0 {
		for key := range l.Subscriptions {
			l.Link.Incomplete[key] = true
		}
	}
	for _, f := range l.Failures {
		// A capture of a log has every loss in that, also those of links on which nothing was listened to.
		if !f.At.Before(stated) {
			l.addEnding(f)
		}
	}
	l.addLossInBLEA(last)
}

// addEnding takes an error event that may have ended the link, the listening or a subscription.
func (l *loader) addEnding(f Failure) {
	link := &l.Link
	isStage := f.Key == nil && slices.Contains([]string{"service_discovery", "read", "observe"}, f.Operation)
	isTableChange := f.Operation == "observe" && f.Err.Message == ble.TableChanged().Message
	if isStage {
		l.listenUntil(f.At)
	}
	switch {
	case isStage && ShowsLoss(f.Err):
		link.Loss = cmp.Or(link.Loss, l.lossAt(f.At, f.Err, ble.ErrLinkEnded))
	case isTableChange && f.Key != nil:
		link.LostSubscriptions[*f.Key] = l.lossAt(f.At, f.Err, ble.ErrTableChanged)
	case isTableChange && !l.allSubscriptionsLost:
		l.allSubscriptionsLost = true
		for key := range l.Subscriptions {
			link.LostSubscriptions[key] = cmp.Or(
				link.LostSubscriptions[key],
				l.lossAt(f.At, f.Err, ble.ErrTableChanged),
			)
		}
	case f.Operation == "observe" && f.Key != nil:
		link.Incomplete[*f.Key] = true
	}
}

// addLossInBLEA looks for a request that failed because the link was down. The file does not say since when, so the
// loss is put just after the last sign of life.
func (l *loader) addLossInBLEA(lastNotification time.Time) {
	var failures []*ble.Error
	for _, read := range l.Reads {
		failures = append(failures, read.Err)
	}
	for _, f := range l.Failures {
		if f.Operation == "subscribe" || f.Operation == "unsubscribe" {
			failures = append(failures, f.Err)
		}
	}
	i := slices.IndexFunc(failures, func(err *ble.Error) bool { return err != nil && showsLossInBLEA(err) })
	if i < 0 || l.Link.Loss != nil {
		return
	}
	at := slices.MaxFunc([]time.Time{l.Link.ListenedFrom, lastNotification}, time.Time.Compare)
	lost := ble.Disconnected("it was found to be down: "+failures[i].Message).WithHint("%s", failures[i].Hint)
	l.Link.Loss = l.lossAt(at, lost, ble.ErrLinkEnded)
	l.listenUntil(at)
}

func (l *loader) lossAt(at time.Time, err *ble.Error, cause error) *Loss {
	loss := &Loss{LinkAge: between(l.Link.Connected, at), Err: ble.AsError(err).CausedBy(cause)}
	if len(l.Subscriptions)+l.Notifications.Len() > 0 {
		loss.After = between(l.Link.ListenedFrom, at)
	}
	return loss
}

// listenUntil notes that listening ended no later than the given time.
func (l *loader) listenUntil(end time.Time) {
	if length := between(l.Link.ListenedFrom, end); l.Link.Listened == nil || length < *l.Link.Listened {
		l.Link.Listened = &length
	}
}

func between(from, until time.Time) time.Duration {
	return min(max(until.Sub(from), 0), longestListening)
}

func (l *loader) optionalTime(v *jsonValue) time.Time {
	if !v.is(jx.String) {
		return time.Time{}
	}
	at, err := time.Parse(time.RFC3339Nano, string(v.text()))
	l.require(err == nil, "%s is not a timestamp", ble.Quote(string(v.text())))
	return at
}
