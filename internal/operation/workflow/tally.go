package workflow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub"
)

// tally follows every notification of a step. It keeps only what the expectations
// need, so its memory does not grow with their number.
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
	// exactly is nil if any number above zero will do.
	exactly *count
	found   int
}

// fieldWatch holds a check against every notification that has its field.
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

func (t *tally) add(n hub.Notification) {
	v := newValue(n.Data, n.Decoded)
	t.count, t.last = t.count+1, v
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
			if f.present = true; !f.holds(v) {
				f.broken = &mismatch{f.key, f.expected, fmt.Sprintf("%s (notification %d)", f.actual(v), t.count)}
			}
		}
	}
}

// firstMismatch judges in BLEA's order. What a dropped notification could have broken does not pass.
func (t *tally) firstMismatch(heard *hub.Heard) *mismatch {
	dropped := heard.DroppedCount
	first := cmp.Or(t.judgeCounts(dropped), t.judgeSearches(dropped), t.judgeFinal(dropped), t.judgeFields(dropped))
	if first != nil && dropped > 0 {
		first.actual += fmt.Sprintf(", and %d more were dropped unseen", dropped)
	}
	return cmp.Or(first, t.expect.Cleanup.firstMismatch(heard.Cleanup))
}

func (t *tally) judgeCounts(dropped int) *mismatch {
	e, actual := t.expect, plural(t.count, "notification")
	switch {
	case e.NotificationCount != nil && (t.count != int(*e.NotificationCount) || dropped > 0):
		return &mismatch{"notification_count", plural(*e.NotificationCount, "notification"), actual}
	case e.NotificationsAtLeast != nil && t.count < int(*e.NotificationsAtLeast):
		return &mismatch{"notifications_at_least", "at least " + plural(*e.NotificationsAtLeast, "notification"), actual}
	case e.NotificationsAtMost != nil && t.count+dropped > int(*e.NotificationsAtMost):
		return &mismatch{"notifications_at_most", "at most " + plural(*e.NotificationsAtMost, "notification"), actual}
	default:
		return nil
	}
}

func (t *tally) judgeSearches(dropped int) *mismatch {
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

func (t *tally) judgeFinal(dropped int) *mismatch {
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

func (t *tally) judgeFields(dropped int) *mismatch {
	for _, f := range t.fields {
		switch {
		case f.broken != nil:
			return f.broken
		case t.count == 0:
			return &mismatch{f.key, f.expected, "no notification"}
		case !f.present:
			return &mismatch{f.key, f.expected, fmt.Sprintf("no such field in %s; %s", plural(t.count, "notification"), listFields(t.fieldNames))}
		case dropped > 0:
			return &mismatch{f.key, f.expected, plural(t.count, "good notification")}
		}
	}
	return nil
}

func (c *CleanupChecks) firstMismatch(actual hub.Cleanup) *mismatch {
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
