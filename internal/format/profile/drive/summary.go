package drive

import (
	"strings"

	"github.com/dustin/go-humanize/english"
)

// Summary gives the class, the range and the lock in a few words.
func (o Output) Summary() string {
	facts := []string{string(o.Class)}
	if o.Steps > 0 {
		facts = append(facts, english.Plural(o.Steps, "step", ""))
	}
	if o.Modes > 0 {
		facts = append(facts, english.Plural(o.Modes, "mode", ""))
	}
	if o.Reversible {
		facts = append(facts, "reversible")
	}
	if o.Undrivable {
		facts = append(facts, "kept off")
	} else if o.Lock != "" {
		facts = append(facts, "lock "+o.Lock)
	}
	return strings.Join(facts, ", ")
}

// Summary gives the class and the lock in a few words.
func (c Command) Summary() string {
	facts := []string{string(c.Class)}
	if c.Lock != "" {
		facts = append(facts, "lock "+c.Lock)
	}
	if c.Raw {
		facts = append(facts, "a raw write")
	}
	return strings.Join(facts, ", ")
}
