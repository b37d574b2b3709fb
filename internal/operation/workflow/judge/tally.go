package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// Tally checks each notification of a step as it arrives. It keeps only what the expectations need, so its memory is
// bounded however many come.
type Tally struct {
	expect *spec.Expect
	// until is nil if the step has none.
	until  *Awaited
	joined joined
	// lastAt is when the latest notification came.
	lastAt   time.Time
	searches []search
	fields   []fieldWatch
	// fieldNames is every field that has been seen.
	fieldNames []string
	// Count is how many notifications have come, and Last the latest.
	Count int
	Last  *Value
}

// search counts the notifications that meet a check.
type search struct {
	check
	// exactly is how many must meet it, or nil if any number above zero will do.
	exactly *spec.Count
	found   int
}

// fieldWatch applies a check to every notification that has its field. broken is the first mismatch.
type fieldWatch struct {
	check
	name    spec.Label
	present bool
	broken  *Mismatch
}

// NewTally begins the tally of a step. until may be nil.
func NewTally(e *spec.Expect, until *Awaited) *Tally {
	t := &Tally{expect: e, until: until, joined: joined{limit: spec.MaxJoined}}
	var list checkList
	counts := map[int]*spec.Count{}
	for _, text := range slices.Concat(e.ContainUTF8, e.ContainUTF8Alias) {
		list.hasText("notifications_contain_utf8", "contains", strings.Contains, text)
	}
	for _, text := range slices.Sorted(maps.Keys(e.UTF8Counts)) {
		counts[len(list)] = new(e.UTF8Counts[text])
		list.hasText("notification_utf8_counts", "contains", strings.Contains, text)
	}
	for _, part := range slices.Concat(e.ContainHex, e.ContainHexAlias) {
		list.containsHex("notifications_contain_hex", part)
	}
	for i, c := range list {
		t.searches = append(t.searches, search{check: c, exactly: counts[i]})
	}
	for _, name := range checkedFields(&e.ValueChecks) {
		t.fields = append(t.fields, fieldWatch{check: onField(name, e.Decoded[name]), name: name})
	}
	return t
}

// Add takes in a notification.
func (t *Tally) Add(n results.Notification) {
	v := NewValue(n.Data, n.Decoded)
	t.Count++
	t.Last, t.lastAt = v, time.Now()
	if t.expect.Joined != nil {
		t.joined.add(v.raw)
	}
	for i := range t.searches {
		if t.searches[i].holds(v) {
			t.searches[i].found++
		}
	}
	for _, name := range v.fieldNames() {
		if !slices.Contains(t.fieldNames, name) {
			t.fieldNames = append(t.fieldNames, name)
		}
	}
	for i := range t.fields {
		if f := &t.fields[i]; f.broken == nil && !v.omits(f.name) {
			f.present = true
			if !f.holds(v) {
				f.broken = &Mismatch{f.key, f.expected, fmt.Sprintf("%s (notification %d)", f.actual(v), t.Count)}
			}
		}
	}
}

// EndsListening reports whether the notification that was just added meets `until:`. It must be called for each one,
// except those that came before an exchange's write.
func (t *Tally) EndsListening(results.Notification) bool {
	t.joined.replyLength += len(t.Last.raw)
	return t.until != nil && t.until.Notified(t.Last)
}

// FirstMismatch returns the first expectation that was not met, checking them in the same order as BLEA. If
// notifications were dropped, any expectation that one of them could have broken counts as not met.
func (t *Tally) FirstMismatch(heard *listen.Heard) *Mismatch {
	dropped := heard.DroppedCount
	first := cmp.Or(t.checkCounts(dropped), t.checkSearches(dropped), t.checkFinal(dropped), t.checkFields(dropped))
	if first != nil && dropped > 0 {
		first.Actual += fmt.Sprintf(", and %d more were dropped unseen", dropped)
	}
	return cmp.Or(
		first,
		t.joined.firstMismatch(t.expect.Joined, dropped),
		checkCleanup(&t.expect.Cleanup, heard.Cleanup),
	)
}

func (t *Tally) checkCounts(dropped int) *Mismatch {
	e, actual := t.expect, Plural(t.Count, "notification")
	switch {
	case e.NotificationCount != nil && (t.Count != int(*e.NotificationCount) || dropped > 0):
		return &Mismatch{"notification_count", Plural(*e.NotificationCount, "notification"), actual}
	case e.NotificationsAtLeast != nil && t.Count < int(*e.NotificationsAtLeast):
		expected := "at least " + Plural(*e.NotificationsAtLeast, "notification")
		return &Mismatch{"notifications_at_least", expected, actual}
	case e.NotificationsAtMost != nil && t.Count+dropped > int(*e.NotificationsAtMost):
		return &Mismatch{"notifications_at_most", "at most " + Plural(*e.NotificationsAtMost, "notification"), actual}
	default:
		return nil
	}
}

func (t *Tally) checkSearches(dropped int) *Mismatch {
	for _, s := range t.searches {
		var wanted string
		switch {
		case s.exactly == nil && s.found == 0:
			wanted = "a notification"
		case s.exactly != nil && (s.found != int(*s.exactly) || dropped > 0):
			wanted = Plural(*s.exactly, "notification")
		default:
			continue
		}
		actual := fmt.Sprintf("%d of %s", s.found, Plural(t.Count, "notification"))
		if t.Last != nil {
			actual += "; the last was " + s.actual(t.Last)
		}
		return &Mismatch{s.key, wanted + " with " + s.expected, actual}
	}
	return nil
}

func (t *Tally) checkFinal(dropped int) *Mismatch {
	switch checks := onFinal(&t.expect.FinalNotification); {
	case len(checks) == 0:
		return nil
	case t.Last == nil:
		return &Mismatch{checks[0].key, checks[0].expected, "no notification"}
	case dropped > 0:
		return &Mismatch{checks[0].key, checks[0].expected, checks[0].actual(t.Last)}
	default:
		return checks.firstMismatch(t.Last)
	}
}

func (t *Tally) checkFields(dropped int) *Mismatch {
	for _, f := range t.fields {
		switch {
		case f.broken != nil:
			return f.broken
		case t.Count == 0:
			return &Mismatch{f.key, f.expected, "no notification"}
		case !f.present:
			actual := fmt.Sprintf("no such field in %s; %s", Plural(t.Count, "notification"), listFields(t.fieldNames))
			return &Mismatch{f.key, f.expected, actual}
		case dropped > 0:
			return &Mismatch{f.key, f.expected, Plural(t.Count, "good notification")}
		}
	}
	return nil
}

func checkCleanup(c *spec.CleanupChecks, actual stream.Cleanup) *Mismatch {
	var noErrors *spec.Count
	if c.Errors != nil {
		noErrors = new(spec.Count(0))
	}
	return cmp.Or(
		unequal("cleanup.ok", c.OK, actual.OK),
		unequal("cleanup.started_count", c.StartedCount, spec.Count(actual.StartedCount)),
		unequal("cleanup.stopped_count", c.StoppedCount, spec.Count(actual.StoppedCount)),
		unequal("cleanup.failure_count", c.FailureCount, spec.Count(actual.FailureCount)),
		unequal("cleanup.errors", noErrors, spec.Count(len(actual.Errors))),
	)
}

func unequal[T comparable](key string, want *T, actual T) *Mismatch {
	if want == nil || *want == actual {
		return nil
	}
	return &Mismatch{key, fmt.Sprint(*want), fmt.Sprint(actual)}
}
