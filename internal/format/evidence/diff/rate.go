package diff

import (
	"fmt"
	"math"
	"slices"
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
	// at counts from when listening began, and is sorted.
	at []time.Duration
	// listened is how long the capture is known to have listened to the characteristic. It may be 0.
	listened time.Duration
}

func (s *side) arrivals(key evidence.Key, indexes []int32) (a arrivals) {
	link := &s.Link
	if link.Incomplete[key] {
		return a
	}
	failure, wasTried := s.Subscriptions[key]
	if link.Listened != nil && (wasTried && failure == nil || len(indexes) > 0) {
		a.listened = *link.Listened
	}
	if lost := link.LostSubscriptions[key]; lost != nil {
		a.listened = min(a.listened, lost.After)
	}
	a.at = make([]time.Duration, len(indexes))
	for i, index := range indexes {
		a.at[i] = s.Notifications.Time(int(index)).Sub(link.ListenedFrom)
	}
	slices.Sort(a.at)
	if link.Listened != nil {
		a.at = a.until(*link.Listened + jitter) // a log may go on with other links
	}
	return a
}

// until returns the times of the values that had come by then.
func (a arrivals) until(end time.Duration) []time.Duration {
	return a.at[:sort.Search(len(a.at), func(i int) bool { return a.at[i] > end })]
}

func longestGap(times []time.Duration) (longest time.Duration) {
	for i := 1; i < len(times); i++ {
		longest = max(longest, times[i]-times[i-1])
	}
	return longest
}

// hasPace reports whether values are enough to say when more are due. One burst is not, since the next may be far off.
func hasPace(times []time.Duration) bool {
	return len(times) >= fewestForRate && times[len(times)-1]-times[0] > jitter
}

// isSlowerThan reports whether a took clearly longer to send the same number of values, or sent clearly fewer in the
// same time. Each test allows for one of the other's gaps, since a device's clock need not start when listening does.
func (a arrivals) isSlowerThan(other arrivals) bool {
	if shared := min(len(a.at), len(other.at)); shared >= fewestForRate {
		took, otherTook := a.at[shared-1]-a.at[0], other.at[shared-1]-other.at[0]
		if took > stretched(otherTook)+max(jitter, longestGap(other.at[:shared])) {
			return true
		}
	}
	window := min(a.listened, other.listened)
	theirs := other.until(window)
	surelyDue := other.until(time.Duration(float64(window)/tolerance) - max(startSlack, longestGap(theirs)))
	return window > 0 && hasPace(theirs) && len(surelyDue)-len(a.until(window)) >= fewestMissed
}

// wentSilentBeside reports whether a stopped, or never began, while the other went on for well over any pause of theirs.
func (a arrivals) wentSilentBeside(other arrivals) bool {
	window := min(a.listened, other.listened)
	ours, theirs := a.until(window), other.until(window)
	// One or two values give no pace to fall silent from, and a stream that came back was only slow.
	if window == 0 || !hasPace(theirs) || len(ours) == 1 || len(ours) == 2 || len(a.at) > len(ours) {
		return false
	}
	overdue := max(startSlack, 2*longestGap(ours), longestGap(theirs))
	if len(ours) == 0 {
		return theirs[0]+overdue < window
	}
	return len(theirs) > len(ours) && len(theirs)-len(other.until(ours[len(ours)-1]+overdue)) >= fewestMissed
}

// describe gives the rate, or only the count if the values are too few for that, or came in one burst.
func (a arrivals) describe() (hertz *float64, _ string) {
	const shortestForRate = 10 * time.Millisecond
	values := english.Plural(len(a.at), "value", "")
	if a.listened > 0 {
		values += fmt.Sprintf(" in %v", a.listened.Round(time.Millisecond))
	}
	if len(a.at) < fewestForRate || a.at[len(a.at)-1]-a.at[0] < shortestForRate {
		return nil, values
	}
	rate := math.Round(float64(len(a.at)-1)/(a.at[len(a.at)-1]-a.at[0]).Seconds()*100) / 100
	return &rate, fmt.Sprintf("%v a second (%s)", rate, values)
}

func (a arrivals) describeSilence() string {
	_, words := a.describe()
	if len(a.at) == 0 {
		return "silent: " + words
	}
	return fmt.Sprintf("silent after %v; until then, %s", a.at[len(a.at)-1].Round(time.Millisecond), words)
}
