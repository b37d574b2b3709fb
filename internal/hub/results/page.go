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

// Budget is the space that is left for a result's list. It keeps a result within the caller's size limit.
type Budget struct {
	// Room is in bytes of JSON.
	Room int
	// Taken counts the items that have fitted.
	Taken int
}

// BudgetBeside returns the space that is left for a list, in a result of at most resultBytes that also holds rest.
func BudgetBeside(resultBytes int, rest any) *Budget {
	const pageAndEnvelope = 500
	return &Budget{Room: resultBytes - JSONSize(rest) - pageAndEnvelope}
}

// Take counts an item against the budget, and reports whether it fits. The first item always fits, so that paging
// advances. Once an item has not fitted, no later one does.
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
