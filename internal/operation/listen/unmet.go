package listen

import (
	"fmt"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
)

// unmet says what the request waited for and did not get. It is empty if that came, or if nothing was awaited. Beside a
// value to wait for, a count is only a limit.
func (l *listening) unmet(ending stream.Ending) string {
	awaited := l.awaitedValues()
	var missing string
	switch {
	case ending == stream.EndedByMatch:
		return ""
	case len(awaited) > 0:
		missing = strings.Join(awaited, " or ") + " did not come"
	case l.counted < l.count:
		missing = fmt.Sprintf("%d of %d notifications came", l.counted, l.count)
	default:
		return ""
	}
	limit := "before the subscription ended"
	switch ending { //nolint:exhaustive // the others cannot leave a request unmet
	case stream.EndedByDuration:
		limit = fmt.Sprintf("within %v s", l.heard.SampleDurationSeconds)
	case stream.EndedByCount:
		limit = fmt.Sprintf("before the count of %d was reached", l.count)
	case stream.EndedByNotRecorded:
		limit = "in what the capture holds"
	case stream.EndedByDisconnect:
		limit = "before the link was lost"
	}
	unmet := fmt.Sprintf("The condition was not met: %s %s.", missing, limit)
	if l.isExchange() {
		unmet += " The write was sent: do not write it again just because of this."
	}
	return unmet
}

// awaitedValues describes each value that would be a match.
func (l *listening) awaitedValues() (awaited []string) {
	if len(l.text) > 0 {
		awaited = append(awaited, "the text "+ble.Quote(string(l.text)))
	}
	if len(l.prefix) > 0 {
		awaited = append(awaited, "a value that begins with "+ble.Quote(fmt.Sprintf("%x", l.prefix)))
	}
	if l.condition.IsSet() {
		awaited = append(awaited, "the awaited "+l.subject)
	}
	return awaited
}
