// Package signals keeps the presses of the console's signal buttons, with which a person tells an agent something. A
// signal changes no output.
package signals

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// lifetime is how long a press is reported.
const lifetime = 10 * time.Minute

// names is a closed list, so that a signal cannot carry text to an agent.
var names = []string{"less", "more", "please"}

// Signal is the recent presses of one button.
type Signal struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
	// NewCount is how many of them this caller has not yet been told of by check_signals or watch_device.
	NewCount int `json:"new_count"`
	// Times holds the times of the last ten presses, newest first.
	Times          []string `json:"times"`
	LastSecondsAgo float64  `json:"last_seconds_ago"`
	// LastPress is greater for each later press of any button.
	LastPress int64 `json:"-"`
}

// Board is one tenant's signals.
type Board struct {
	Store  *store.Store
	Tenant string
	// Bell is rung at each press.
	Bell *Bell
}

// Press stores a press of the button that has this name, in any letter case.
func (b Board) Press(ctx context.Context, name string) error {
	word := strings.ToLower(strings.TrimSpace(name))
	if !slices.Contains(names, word) {
		return ble.Errorf(ble.ConfigError, "%s is not a signal", ble.Quote(name)).
			WithHint("%s", spelling.Hint(word, names))
	}
	defer b.Bell.Ring()
	return b.Store.AddSignal(ctx, b.Tenant, word, time.Now().Add(-lifetime))
}

// Signals lists the buttons that were pressed recently, the latest first. With markSeen, those presses are no longer new
// to the credential.
func (n News) Signals(ctx context.Context, markSeen bool) ([]Signal, error) {
	b := n.board
	presses, err := b.Store.Signals(ctx, b.Tenant, n.credential, time.Now().Add(-lifetime))
	hasNew := slices.ContainsFunc(presses, func(p store.Press) bool { return !p.Seen })
	if err == nil && markSeen && hasNew {
		err = b.Store.MarkSignals(ctx, b.Tenant, n.credential, presses[0].ID)
	}
	return summarise(presses), err
}

func summarise(presses []store.Press) []Signal {
	const mostTimes = 10
	signals := []Signal{}
	for _, press := range presses {
		i := slices.IndexFunc(signals, func(s Signal) bool { return s.Name == press.Name })
		if i < 0 {
			i = len(signals)
			ago := time.Since(press.At).Round(100 * time.Millisecond)
			signals = append(signals, Signal{Name: press.Name, LastSecondsAgo: ago.Seconds(), LastPress: press.ID})
		}
		s := &signals[i]
		s.Count++
		if !press.Seen {
			s.NewCount++
		}
		if len(s.Times) < mostTimes {
			s.Times = append(s.Times, ble.Timestamp(press.At))
		}
	}
	return signals
}
