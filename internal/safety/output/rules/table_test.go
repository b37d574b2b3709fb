package rules

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/support/testenv"
)

// The page's state machine is tested against the table that this keeps current. The table has one case for each kind
// of situation that the search reaches: it tells numbers apart only by how they compare.
func TestTheTableOfTransitionsIsCurrent(t *testing.T) {
	cases := map[string]string{}
	search(theMachine, 7, "", func(s State, e Event) {
		next, effects := s.Next(e)
		var refusal Refusal
		if e.Kind == Start || e.Kind == Write {
			refusal = s.Refuses(e)
		}
		flags := e
		flags.Ticket, flags.Revision = 0, 0
		if refusal != "" || next == s {
			flags.Guarded, flags.HasFrames = false, false
		}
		kind := fmt.Sprint(
			s.Phase,
			s.Guarded,
			s.Blind,
			s.Linked,
			flags,
			refusal,
			effects,
			next.Oldest == s.Oldest,
			next.Saved == s.Saved,
		)
		if cases[kind] != "" {
			return
		}
		line, err := json.Marshal(struct {
			State   State    `json:"state"`
			Event   Event    `json:"event"`
			Refusal Refusal  `json:"refusal,omitempty"`
			Next    State    `json:"next"`
			Effects []Effect `json:"effects,omitempty"`
		}{s, e, refusal, next, effects})
		require.NoError(t, err)
		cases[kind] = string(line)
	})
	table := "[\n" + strings.Join(slices.Sorted(maps.Values(cases)), ",\n") + "\n]\n"
	testenv.Generated(t, "testdata/transitions.json", table)
}
