package results

import (
	"bytes"
	"encoding/json"
)

// Page says how much of a list a result holds.
type Page struct {
	ReturnedCount  int  `json:"returned_count"`
	RemainingCount int  `json:"remaining_count"`
	HasMore        bool `json:"has_more"`
	// Next says how to get the rest.
	Next string `json:"next,omitempty"`
}

// NewPage describes a list that holds the first items of a longer one. next says how to get the rest.
func NewPage(returned, total int, next string) Page {
	if returned >= total {
		return Page{ReturnedCount: returned}
	}
	return Page{returned, total - returned, true, next}
}

// Budget is the room that is left for a result's list.
type Budget struct {
	// Room is in bytes of JSON.
	Room int
	// Taken counts the items that have fitted.
	Taken int
}

// BudgetBeside is the room that a result of some size has for its list, once the rest of it is counted.
func BudgetBeside(resultBytes int, rest any) *Budget {
	const pageAndEnvelope = 500
	return &Budget{Room: resultBytes - JSONSize(rest) - pageAndEnvelope}
}

// Take reports whether item fits. The first always does, so that paging advances, and none does after one that did not.
func (b *Budget) Take(item any) bool {
	if b.Full() {
		return false
	}
	b.Room -= JSONSize(item) + len(",")
	if b.Full() {
		return false
	}
	b.Taken++
	return true
}

// Full reports whether an item has failed to fit, or the first has used up the room.
func (b *Budget) Full() bool { return b.Room < 0 && b.Taken > 0 }

// Fit returns the leading items that b takes. It never returns nil.
func Fit[T any](b *Budget, items []T) []T {
	count := 0
	for count < len(items) && b.Take(items[count]) {
		count++
	}
	return append([]T{}, items[:count]...)
}

// JSONSize is the length of a value's JSON. It counts each backslash twice, since MCP also sends a result as a string.
func JSONSize(v any) int {
	encoded, _ := json.Marshal(v) // results are plain data
	return len(encoded) + bytes.Count(encoded, []byte(`\`))
}
