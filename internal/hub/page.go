package hub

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

func newPage(returned, total int, next string) Page {
	if returned >= total {
		return Page{ReturnedCount: returned}
	}
	return Page{returned, total - returned, true, next}
}

// budget is the room, in bytes of JSON, that is left for a result's list.
type budget struct {
	room  int
	taken int
}

// budgetBeside is the caller's room, less what the rest of the result needs.
func (c *call) budgetBeside(rest any) *budget {
	const pageAndEnvelope = 500
	return &budget{room: c.caller.ResultBytes - jsonSize(rest) - pageAndEnvelope}
}

// take reports whether item fits. The first always does, so that paging advances,
// and none does after one that did not.
func (b *budget) take(item any) bool {
	if b.full() {
		return false
	}
	if b.room -= jsonSize(item) + 1; b.full() {
		return false
	}
	b.taken++
	return true
}

func (b *budget) full() bool { return b.room < 0 && b.taken > 0 }

// fit returns the leading items that b takes. It never returns nil.
func fit[T any](b *budget, items []T) []T {
	count := 0
	for count < len(items) && b.take(items[count]) {
		count++
	}
	return append([]T{}, items[:count]...)
}

// jsonSize counts each backslash twice, since MCP also sends a result as a string.
func jsonSize(v any) int {
	encoded, _ := json.Marshal(v) // results are plain data
	return len(encoded) + bytes.Count(encoded, []byte(`\`))
}
