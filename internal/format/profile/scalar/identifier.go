// Package scalar has the kinds of single value that several parts of a profile file use: names, offsets, codes, and
// the layout of a number in bytes.
package scalar

import (
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Identifier is the name of something in a profile, such as an output or an endpoint.
// It is spelt so that it can also be a variable in an expression.
type Identifier string

// IdentifierPattern is the regular expression that every Identifier matches.
const IdentifierPattern = `^[a-z][a-z0-9_]{0,39}$`

var identifierSyntax = LazyRegexp(IdentifierPattern)

// IsIdentifier reports whether text is a valid Identifier.
func IsIdentifier(text string) bool { return identifierSyntax().MatchString(text) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *Identifier) UnmarshalText(text []byte) error {
	*i = Identifier(text)
	if !IsIdentifier(string(*i)) {
		return yamlfile.Invalid("%s cannot be a name", ble.Quote(string(text))).
			WithHint("Use lower-case letters, digits and _, beginning with a letter.")
	}
	return nil
}

// Fold converts a name that a caller typed to a profile's spelling: "Very-Fast" becomes very_fast.
func Fold(name string) Identifier {
	return Identifier(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_"))
}

// CheckDeclared returns an error for the first used name that is not declared. what is the kind of name, for the
// message.
func CheckDeclared(what string, declared []string, used ...string) error {
	for _, name := range used {
		if !slices.Contains(declared, name) {
			return yamlfile.Invalid("unknown %s %s", what, ble.Quote(name)).
				WithHint("%s", spelling.Hint(name, declared))
		}
	}
	return nil
}

// CheckDistinct returns an error for the first name that appears twice. what is the kind of name, for the message.
func CheckDistinct(what string, names []string) error {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			return yamlfile.Invalid("the %s name %s is used twice", what, name).WithHint("Rename one of them.")
		}
		seen[name] = true
	}
	return nil
}
