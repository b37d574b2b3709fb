// Package lists has what the standard library's slices package lacks.
package lists

import "slices"

// Map converts each item. It never returns nil, so that an empty list is [] in JSON.
func Map[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// First returns the first item that fits, or nil.
func First[T any](list []*T, fits func(*T) bool) *T {
	if i := slices.IndexFunc(list, fits); i >= 0 {
		return list[i]
	}
	return nil
}
