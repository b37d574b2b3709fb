// Package spelling suggests what a mistyped name was meant to be.
package spelling

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the choice that word is most likely a misspelling of, if any is close enough.
func Nearest(word string, choices []string) (nearest string, ok bool) {
	const longestWord = 64
	if len(word) > longestWord {
		return "", false
	}
	limit := len(word)/3 + 2
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), choice); distance < limit {
			nearest, limit, ok = choice, distance, true
		}
	}
	return nearest, ok
}

// Hint names the nearest choice, or lists them all if none is near.
func Hint(word string, choices []string) string {
	if nearest, ok := Nearest(word, choices); ok {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	if len(choices) == 0 {
		return "Leave it out."
	}
	return "Use one of: " + strings.Join(choices, ", ") + "."
}
