package scalar

import (
	"regexp"
	"sync"
)

// Regexp returns a regular expression that is compiled once.
type Regexp = func() *regexp.Regexp

// LazyRegexp compiles pattern when it is first used, so that a command that loads no profile starts sooner.
func LazyRegexp(pattern string) Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
