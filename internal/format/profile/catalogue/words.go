package catalogue

import (
	"slices"
	"strings"
	"unicode"
)

// words is a text in lower case, without its spaces and punctuation, and split wherever those were and wherever letters
// meet digits. So "Lush 3", "lush3" and "LUSH-3" are all the same two words.
type words []string

func wordsOf(text string) (split words) {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for _, field := range strings.FieldsFunc(strings.ToLower(text), isSeparator) {
		start, wasDigit := 0, false
		for i, r := range field {
			if i > 0 && unicode.IsDigit(r) != wasDigit {
				split = append(split, field[start:i])
				start = i
			}
			wasDigit = unicode.IsDigit(r)
		}
		split = append(split, field[start:])
	}
	return split
}

func (w words) joined() string { return strings.Join(w, "") }

// hasPhrase reports whether the phrase begins at one of the words, however either is spaced. It may end within a word.
func (w words) hasPhrase(phrase words) bool {
	wanted, rest := phrase.joined(), w.joined()
	for _, word := range w {
		if strings.HasPrefix(rest, wanted) {
			return true
		}
		rest = rest[len(word):]
	}
	return false
}

// hasEach reports whether each of the wanted words is one of these, in any order.
func (w words) hasEach(wanted words) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(w, word) })
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }
