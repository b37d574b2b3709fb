// Package spelling suggests what a mistyped name was meant to be. A suggestion is likely to be taken without thought, so
// it offers one only for what looks like a slip of the fingers, and never for a name that may mean something else.
package spelling

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the choice that name is a misspelling of, if there is exactly one.
func Nearest(name string, choices []string) (nearest string, ok bool) {
	const longestName = 64
	if len(name) > longestName {
		return "", false
	}
	typed := words(name)
	// A name that differs only in its letter case and separators comes before any that needs a slip.
	for _, matches := range []func(choice []string) bool{
		func(choice []string) bool { return strings.Join(typed, "") == strings.Join(choice, "") },
		func(choice []string) bool { return slices.EqualFunc(typed, choice, isSlip) },
	} {
		found := slices.DeleteFunc(slices.Clone(choices), func(choice string) bool { return !matches(words(choice)) })
		slices.Sort(found)
		found = slices.Compact(found)
		if len(found) > 0 {
			return found[0], len(found) == 1 && len(typed) > 0
		}
	}
	return "", false
}

func words(name string) []string {
	return strings.FieldsFunc(
		strings.ToLower(name),
		func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) },
	)
}

// isSlip reports whether typed is word, or word mistyped. A small difference is no slip where it may change the meaning:
// in a code such as f32le, in the first letter (repair and unpair), and in most of a short word (min and max).
func isSlip(typed, word string) bool {
	switch {
	case typed == word:
		return true
	case strings.ContainsFunc(typed+word, unicode.IsDigit):
		return false
	case isSwap(typed, word):
		return true
	case typed[0] != word[0]:
		return false
	}
	const short, long = 4, 8
	distance := levenshtein.ComputeDistance(typed, word)
	if len(word) <= short {
		isSubstitution := len(typed) == len(word)
		return distance == 1 && max(len(typed), len(word)) >= short && (!isSubstitution || typed[:2] == word[:2])
	}
	return distance == 1 || distance == 2 && len(word) >= long
}

// isSwap reports whether two neighbouring letters have changed places.
func isSwap(typed, word string) bool {
	for i := 1; i < len(typed) && len(typed) > 2; i++ {
		if typed[:i-1]+typed[i:i+1]+typed[i-1:i]+typed[i+1:] == word {
			return true
		}
	}
	return false
}

// Hint names the nearest choice, or lists the choices if none is near.
func Hint(name string, choices []string) string {
	if nearest, ok := Nearest(name, choices); ok {
		return fmt.Sprintf("Did you mean %q?", nearest)
	}
	if len(choices) == 0 {
		return "Leave it out."
	}
	return "Use one of: " + strings.Join(choices, ", ") + "."
}
