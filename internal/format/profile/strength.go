package profile

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// strength is how an argument of a body or hazard command bears on how hard or fast the device moves.
// An argument that does not say is taken to be a strength, so that leaving it out never lifts the cap.
type strength string

const (
	risingStrength  strength = "rising"
	fallingStrength strength = "falling"
	noStrength      strength = "none"
)

var strengths = []string{string(risingStrength), string(fallingStrength), string(noStrength)}

func (s *strength) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("strength", string(text), "_", strengths)
	*s = strength(word)
	return err
}

// allowArguments returns the strongest share of its range that any argument has, and refuses one above the cap.
func (l Limits) allowArguments(c *commandSpec, values variables) (peak float64, err error) {
	for _, a := range c.Arguments {
		percent := 0.0
		for _, name := range a.variables() {
			switch value := values[name].(type) {
			case int:
				percent = max(percent, a.percentAt(float64(value)))
			case float64:
				percent = max(percent, a.percentAt(value))
			}
		}
		if percent <= l.MaxPercent {
			peak = max(peak, percent)
			continue
		}
		allowed, hint := a.allowedUnder(l.MaxPercent), "Stay within the cap, or ask the owner to raise it."
		return 0, ble.Errorf(ble.GuardDenied, "the argument %s of %s counts as %v%%, which is above the cap of %v%%; %s",
			a.Name, c.Name, roundedUp(percent), l.MaxPercent, allowed).
			With("argument", string(a.Name)).With("max_percent", l.MaxPercent).WithHint("%s", hint)
	}
	return peak, nil
}

// span is the lowest and the highest number that the argument can put in a variable.
func (a *argumentSpec) span() (lowest, highest float64) {
	switch a.Type {
	case booleanArgument:
		return 0, 1
	case colourArgument:
		return 0, math.MaxUint8
	case choiceArgument:
		codes := slices.Sorted(maps.Values(a.Choices))
		return float64(codes[0]), float64(codes[len(codes)-1])
	}
	return *a.Min, *a.Max
}

func (a *argumentSpec) claimsStrength() bool { return a.Strength != "" && a.Strength != noStrength }

// unordered reports whether a is a choice whose numbers may be mere codes, so that any word may be the strongest.
func (a *argumentSpec) unordered() bool { return a.Type == choiceArgument && a.Strength == "" }

// percentAt is the value's distance from zero, as a share of the furthest in its range. So the lowest of
// 1 to 5 is 20%, like an output's first step, and a signed speed is capped in both directions.
func (a *argumentSpec) percentAt(value float64) float64 {
	lowest, highest := a.span()
	switch {
	case a.unordered():
		return 100
	case a.Strength == noStrength, lowest == 0 && highest == 0:
		return 0
	case a.Strength == fallingStrength:
		value = lowest + highest - value
	}
	// Rounding drops the error of floating point, by which 0.14 of 0.7 would be above 20%.
	return math.Round(math.Abs(value)*100/max(-lowest, highest)*1e12) / 1e12
}

// allowedUnder says in a clause which values a cap allows.
func (a *argumentSpec) allowedUnder(limit float64) string {
	lowest, highest := a.span()
	var allowed []string
	switch {
	case a.unordered():
		return "every choice counts as that until the profile gives the argument a `strength:`"
	case a.Type == colourArgument:
		return "a darker colour counts as less"
	case a.Type == booleanArgument:
		allowed = []string{fmt.Sprint(a.Strength == fallingStrength)}
	case a.Type == choiceArgument:
		allowed = slices.DeleteFunc(a.choices(), func(word string) bool {
			return a.percentAt(float64(a.Choices[identifier(word)])) > limit
		})
	default:
		reach := limit * max(-lowest, highest) / 100
		if a.Type == integerArgument {
			reach = math.Floor(reach)
		}
		from, to := max(lowest, 0-reach), min(highest, reach)
		if a.Strength == fallingStrength {
			from, to = lowest+highest-to, lowest+highest-from
		}
		if from <= to {
			allowed = []string{fmt.Sprintf("values from %.12g to %.12g", from, to)}
		}
	}
	if len(allowed) == 0 {
		return "the cap allows none of its values"
	}
	return "the cap allows " + strings.Join(allowed, ", ")
}
