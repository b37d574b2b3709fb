package scalar

import (
	"regexp"
	"sync"
)

// LazyRegexp compiles pattern when it is first used, so that a command that loads no profile starts sooner.
func LazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
