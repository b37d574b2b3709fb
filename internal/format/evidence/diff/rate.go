package diff

import (
	"fmt"
	"math"
	"sort"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/gattkeeper/gattkeeper/internal/format/evidence"
)

const (
	// tolerance is how many times as long the same values may take, and be no change.
	tolerance = 1.25
	// fewestForRate is how many values it takes to claim a rate, and fewestMissed how many a stream must lack before
	// it is said to be slower or silent.
	fewestForRate = 5
	fewestMissed  = 3
	// jitter allows for retries, and for values that a system hands over in batches.
	jitter = 250 * time.Millisecond
	// startSlack allows for the time that connecting and subscribing take, which differs from run to run.
	startSlack = time.Second
)

func stretched(length time.Duration) time.Duration { return time.Duration(float64(length) * tolerance) }

// arrivals is when one characteristic's values came in one capture. Two are compared only over a part that both have,
// so that the lengths of the captures make no difference.
type arrivals struct {
	capture *evidence.Capture
	// indexes has the values' places among the capture's notifications. There may be millions, so their times are not
	// copied out.
	indexes []int32
	// listened is how long the capture is known to have listened to the characteristic. It may be 0.
	listened time.Duration
}

func (s *side) arrivals(key evidence.Key, indexes []int32) arrivals {
	link := &s.Link
	if link.Incomplete[key] {
		return arrivals{}
	}
	a := arrivals{capture: s.Capture, indexes: indexes}
	if link.Listened == nil {
		return a
	}
	if failure, wasTried := s.Subscriptions[key]; wasTried && failure == nil || len(indexes) > 0 {
		a.listened = *link.Listened
	}
	if lost := link.LostSubscriptions[key]; lost != nil {
		a.listened = min(a.listened, lost.After)
	}
	return a.until(*link.Listened + jitter) // a log may go on with other links
}

func (a arrivals) count() int { return len(a.indexes) }

// at is how long after listening began value i came.
func (a arrivals) at(i int) time.Duration {
	return a.capture.Notifications.Time(int(a.indexes[i])).Sub(a.capture.Link.ListenedFrom)
}

// last and span need at least one value.
func (a arrivals) last() time.Duration { return a.at(a.count() - 1) }
func (a arrivals) span() time.Duration { return a.last() - a.at(0) }

func (a arrivals) first(count int) arrivals {
	a.indexes = a.indexes[:count]
	return a
}

// until returns the values that had come by then.
func (a arrivals) until(end time.Duration) arrivals {
	return a.first(sort.Search(a.count(), func(i int) bool { return a.at(i) > end }))
}

func (a arrivals) longestGap() (longest time.Duration) {
	var previous time.Duration
	for i := range a.count() {
		at := a.at(i)
		if i > 0 {
			longest = max(longest, at-previous)
		}
		previous = at
	}
	return longest
}

// hasPace reports whether the values are enough to say when more are due. One burst is not: the next may be far off.
func (a arrivals) hasPace() bool { return a.count() >= fewestForRate && a.span() > jitter }

// isSlowerThan reports whether a took clearly longer to send the same number of values, or sent clearly fewer in the
// same time. Each test allows for one of the other's gaps, since a device's clock need not start when listening does.
func (a arrivals) isSlowerThan(other arrivals) bool {
	if shared := min(a.count(), other.count()); shared >= fewestForRate {
		ours, theirs := a.first(shared), other.first(shared)
		if ours.span() > stretched(theirs.span())+max(jitter, theirs.longestGap()) {
			return true
		}
	}
	window := min(a.listened, other.listened)
	ours, theirs := a.until(window), other.until(window)
	if window == 0 || !theirs.hasPace() {
		return false
	}
	surelyDue := theirs.until(time.Duration(float64(window)/tolerance) - max(startSlack, theirs.longestGap()))
	return surelyDue.count()-ours.count() >= fewestMissed
}

// wentSilentBeside reports whether a stopped, or never began, while the other went on for longer than any pause of theirs.
func (a arrivals) wentSilentBeside(other arrivals) bool {
	window := min(a.listened, other.listened)
	ours, theirs := a.until(window), other.until(window)
	// One or two values give no pace to fall silent from, and a stream that came back was only slow.
	mayBeSlow := ours.count() == 1 || ours.count() == 2 || a.count() > ours.count()
	if window == 0 || mayBeSlow || !theirs.hasPace() || theirs.count() <= ours.count() {
		return false
	}
	overdue := max(startSlack, 2*ours.longestGap(), theirs.longestGap())
	if ours.count() == 0 {
		return theirs.at(0)+overdue < window
	}
	return theirs.count()-theirs.until(ours.last()+overdue).count() >= fewestMissed
}

// describe gives the rate, or only the count if the values are too few for that, or came in one burst.
func (a arrivals) describe() (hertz *float64, _ string) {
	const shortestForRate = 10 * time.Millisecond
	values := english.Plural(a.count(), "value", "")
	if a.listened > 0 {
		values += fmt.Sprintf(" in %v", a.listened.Round(time.Millisecond))
	}
	if a.count() < fewestForRate || a.span() < shortestForRate {
		return nil, values
	}
	rate := math.Round(float64(a.count()-1)/a.span().Seconds()*100) / 100
	return &rate, fmt.Sprintf("%v a second (%s)", rate, values)
}

func (a arrivals) describeSilence() string {
	_, words := a.describe()
	if a.count() == 0 {
		return "silent: " + words
	}
	return fmt.Sprintf("silent after %v: %s", a.last().Round(time.Millisecond), words)
}
