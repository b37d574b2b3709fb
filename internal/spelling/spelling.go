// Package spelling suggests what a mistyped name was meant to be.
package spelling

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Hint names the choice nearest to word, or lists them all if none is near.
func Hint(word string, choices []string) string {
	const longestWord = 64
	best, bestDistance := "", len(word)/3+2
	if len(word) <= longestWord {
		for _, choice := range choices {
			if distance := levenshtein.ComputeDistance(strings.ToLower(word), choice); distance < bestDistance {
				best, bestDistance = choice, distance
			}
		}
	}
	switch {
	case best != "":
		return fmt.Sprintf("Did you mean %q?", best)
	case len(choices) == 0:
		return "Leave it out."
	default:
		return "Use one of: " + strings.Join(choices, ", ") + "."
	}
}
