// Package lists has what the standard library's slices package lacks.
package lists

// Map converts each item. It never returns nil, so that an empty list is [] in JSON.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
