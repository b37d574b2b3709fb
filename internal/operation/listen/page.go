package listen

import (
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub/results"
)

// list keeps a notification for the result if there is room: as it is, or as the text that it completes.
func (l *listening) list(n results.Notification, text string) {
	switch {
	case l.joiner != nil && l.room.Take(text):
		l.texts = append(l.texts, text)
	case l.joiner == nil && l.room.Take(n):
		l.notifications = append(l.notifications, n)
	default:
		return
	}
	l.ends = append(l.ends, l.listener.Position())
}

// fillPage gives the list, or the text, whatever room the rest of the result leaves. keep says that a later call can
// fetch the rest.
func (l *listening) fillPage(heard *Heard, room *results.Budget, keep bool) {
	heard.Notifications = results.Fit(room, l.notifications)
	texts := results.Fit(room, l.texts)
	listed, listable := len(heard.Notifications)+len(texts), heard.NotificationCount
	if l.summaryOnly {
		listable = 0
	}
	next := "Stream them with --jsonl, which has no limit."
	if keep {
		next = "Pass cursor to get the rest."
		heard.Listening = l.listener.IsLive()
		heard.Cursor = l.listener.Cursor(l.listener.Position())
		if listed < listable {
			heard.Cursor = l.listener.Cursor(l.ends[listed-1])
		}
	}
	heard.Page = results.NewPage(listed, listable, next)
	if l.joiner == nil || l.summaryOnly {
		return
	}
	// What the joiner holds back is left to the next call, if that can finish it.
	if goesOn := heard.Listening && l.listener.Recording() == nil; !goesOn {
		rest := l.tell(l.joiner.finish())
		if listed == listable {
			texts = append(texts, rest)
		}
	}
	heard.Text = new(strings.Join(texts, ""))
}

// tell passes text to a caller that shows it as it comes, and returns it.
func (l *listening) tell(text string) string {
	if onText := l.call.Caller.OnText; onText != nil && text != "" {
		onText(text)
	}
	return text
}
