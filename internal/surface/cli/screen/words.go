package screen

import (
	"fmt"

	"github.com/dustin/go-humanize/english"
)

// OrDash returns the value followed by its unit, or a dash if there is no value.
func OrDash[T any](value *T, unit string) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprint(*value) + unit
}

// Count returns a number with its noun, such as "1 byte" or "2 bytes".
func Count(n int, noun string) string { return english.Plural(n, noun, "") }
