package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
)

// tally checks each notification of a step as it arrives. It keeps only what the expectations need, so its memory does
// not grow with the number of notifications.
type tally struct {
	expect   *Expect
	searches []search
	fields   []fieldWatch
	// fieldNames is every field that has been seen.
	fieldNames []string
	count      int
	last       *value
}

// search counts the notifications that meet a check.
type search struct {
	check
	// exactly is how many must meet it, or nil if any number above zero will do.
	exactly *count
	found   int
}

// fieldWatch applies a check to every notification that has its field. broken is the first mismatch.
type fieldWatch struct {
	check
	name    label
	present bool
	broken  *mismatch
}

func newTally(e *Expect) *tally {
	t := &tally{expect: e}
	var list checkList
	counts := map[int]*count{}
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
	for _, name := range e.fieldNames() {
		t.fields = append(t.fields, fieldWatch{check: onField(name, e.Decoded[name]), name: name})
	}
	return t
}

func (t *tally) add(n results.Notification) {
	v := newValue(n.Data, n.Decoded)
	t.count++
	t.last = v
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
				f.broken = &mismatch{f.key, f.expected, fmt.Sprintf("%s (notification %d)", f.actual(v), t.count)}
			}
		}
	}
}

// firstMismatch returns the first expectation that was not met, checking them in the same order as BLEA. If
// notifications were dropped, any expectation that one of them could have broken counts as not met.
func (t *tally) firstMismatch(heard *listen.Heard) *mismatch {
	dropped := heard.DroppedCount
	first := cmp.Or(t.checkCounts(dropped), t.checkSearches(dropped), t.checkFinal(dropped), t.checkFields(dropped))
	if first != nil && dropped > 0 {
		first.actual += fmt.Sprintf(", and %d more were dropped unseen", dropped)
	}
	return cmp.Or(first, t.expect.Cleanup.firstMismatch(heard.Cleanup))
}

func (t *tally) checkCounts(dropped int) *mismatch {
	e, actual := t.expect, plural(t.count, "notification")
	switch {
	case e.NotificationCount != nil && (t.count != int(*e.NotificationCount) || dropped > 0):
		return &mismatch{"notification_count", plural(*e.NotificationCount, "notification"), actual}
	case e.NotificationsAtLeast != nil && t.count < int(*e.NotificationsAtLeast):
		expected := "at least " + plural(*e.NotificationsAtLeast, "notification")
		return &mismatch{"notifications_at_least", expected, actual}
	case e.NotificationsAtMost != nil && t.count+dropped > int(*e.NotificationsAtMost):
		return &mismatch{"notifications_at_most", "at most " + plural(*e.NotificationsAtMost, "notification"), actual}
	default:
		return nil
	}
}

func (t *tally) checkSearches(dropped int) *mismatch {
	for _, s := range t.searches {
		var wanted string
		switch {
		case s.exactly == nil && s.found == 0:
			wanted = "a notification"
		case s.exactly != nil && (s.found != int(*s.exactly) || dropped > 0):
			wanted = plural(*s.exactly, "notification")
		default:
			continue
		}
		actual := fmt.Sprintf("%d of %s", s.found, plural(t.count, "notification"))
		if t.last != nil {
			actual += "; the last was " + s.actual(t.last)
		}
		return &mismatch{s.key, wanted + " with " + s.expected, actual}
	}
	return nil
}

func (t *tally) checkFinal(dropped int) *mismatch {
	switch checks := t.expect.FinalNotification.all(); {
	case len(checks) == 0:
		return nil
	case t.last == nil:
		return &mismatch{checks[0].key, checks[0].expected, "no notification"}
	case dropped > 0:
		return &mismatch{checks[0].key, checks[0].expected, checks[0].actual(t.last)}
	default:
		return checks.firstMismatch(t.last)
	}
}

func (t *tally) checkFields(dropped int) *mismatch {
	for _, f := range t.fields {
		switch {
		case f.broken != nil:
			return f.broken
		case t.count == 0:
			return &mismatch{f.key, f.expected, "no notification"}
		case !f.present:
			actual := fmt.Sprintf("no such field in %s; %s", plural(t.count, "notification"), listFields(t.fieldNames))
			return &mismatch{f.key, f.expected, actual}
		case dropped > 0:
			return &mismatch{f.key, f.expected, plural(t.count, "good notification")}
		}
	}
	return nil
}

func (c *CleanupChecks) firstMismatch(actual stream.Cleanup) *mismatch {
	var noErrors *count
	if c.Errors != nil {
		noErrors = new(count(0))
	}
	return cmp.Or(
		unequal("cleanup.ok", c.OK, actual.OK),
		unequal("cleanup.started_count", c.StartedCount, count(actual.StartedCount)),
		unequal("cleanup.stopped_count", c.StoppedCount, count(actual.StoppedCount)),
		unequal("cleanup.failure_count", c.FailureCount, count(actual.FailureCount)),
		unequal("cleanup.errors", noErrors, count(len(actual.Errors))),
	)
}

func unequal[T comparable](key string, want *T, actual T) *mismatch {
	if want == nil || *want == actual {
		return nil
	}
	return &mismatch{key, fmt.Sprint(*want), fmt.Sprint(actual)}
}
