package judge

import (
	"bytes"
	"fmt"

	"github.com/gattkeeper/gattkeeper/internal/operation/listen"
	"github.com/gattkeeper/gattkeeper/internal/operation/workflow/spec"
)

// Awaited follows the values of one step, until one of them meets its `until:`.
type Awaited struct {
	until *spec.Until
	// onValue is the checks on the latest value, and onJoined those on all the notifications so far.
	onValue, onJoined checkList
	// hasText says that the latest value completes the text of contains_utf8, which may have begun in tail.
	hasText bool
	tail    []byte
	joined  joined
	// last is the latest value. soFar is what onJoined was given with it, or nil if that was too long.
	last, soFar *Value
	met         bool
}

// Await begins to wait. It returns nil if until is.
func Await(until *spec.Until) *Awaited {
	if until == nil {
		return nil
	}
	a := &Awaited{until: until, onValue: *onValue(&until.ValueChecks), joined: joined{limit: spec.MaxJoinedUntil}}
	for i := range a.onValue {
		if a.onValue[i].key == "contains_utf8" {
			a.onValue[i].holds = func(*Value) bool { return a.hasText }
		}
	}
	if until.Joined != nil {
		a.onJoined = onBytes(until.Joined)
	}
	return a
}

// Notified takes in the next notification, and reports whether the wait is over.
func (a *Awaited) Notified(v *Value) bool {
	if text := a.until.ContainsUTF8; text != "" {
		a.hasText, a.tail = listen.CompletesText([]byte(text), a.tail, v.raw)
	}
	a.last, a.soFar = v, nil
	if a.onJoined != nil {
		a.joined.add(v.raw)
		if !a.joined.isWhole() {
			return false
		}
		a.soFar = a.joined.from(0)
	}
	return a.judge()
}

// Read takes in a value that was read, and reports whether the wait is over. Such a value is never joined to another.
func (a *Awaited) Read(v *Value) bool {
	a.hasText = bytes.Contains(v.raw, []byte(a.until.ContainsUTF8))
	a.last, a.soFar = v, v
	return a.judge()
}

func (a *Awaited) judge() bool {
	a.met = a.onValue.allHold(a.last) && a.onJoined.allHold(a.soFar)
	return a.met
}

// Met reports whether the wait is over.
func (a *Awaited) Met() bool { return a.met }

// Last is the latest value, or nil.
func (a *Awaited) Last() *Value { return a.last }

// Mismatch explains why the wait has failed, or is nil if it has not. heard counts the step's notifications, including
// those before its write, and dropped counts those that were lost.
func (a *Awaited) Mismatch(within spec.Seconds, heard, dropped int) *Mismatch {
	missed := a.whyNot(heard, dropped).under("until")
	if missed != nil {
		missed.Expected = fmt.Sprintf("%s within %v", missed.Expected, within.Duration())
	}
	return missed
}

func (a *Awaited) whyNot(heard, dropped int) *Mismatch {
	firstGot := func(actual string) *Mismatch {
		if len(a.onValue) > 0 {
			return &Mismatch{a.onValue[0].key, a.onValue[0].expected, actual}
		}
		return &Mismatch{"joined." + a.onJoined[0].key, a.onJoined[0].expected, actual}
	}
	switch {
	case a.last == nil && heard > 0:
		return firstGot("no value after the write")
	case a.last == nil:
		return firstGot("no value")
	}
	// Bytes that were joined across a loss may never have been side by side.
	usesEarlier := a.onJoined != nil || a.hasText && !bytes.Contains(a.last.raw, []byte(a.until.ContainsUTF8))
	if why := a.joined.whyIncomplete(dropped); why != "" && usesEarlier {
		return firstGot(why)
	}
	if missed := a.onValue.firstMismatch(a.last); missed != nil {
		missed.Actual += " (the last value seen)"
		if dropped > 0 {
			missed.Actual += fmt.Sprintf(", and %s dropped unseen", wereCounted(dropped))
		}
		return missed
	}
	return a.onJoined.firstMismatch(a.soFar).under("joined")
}
