package argument

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Strength says how the value of an argument affects how hard or fast the device moves. It applies to body and hazard
// commands. An argument that does not give one is still capped, so that leaving it out never lifts the cap.
type Strength string

const (
	risingStrength  Strength = "rising"
	fallingStrength Strength = "falling"
	noStrength      Strength = "none"
)

// Strengths lists the words that a profile can give for a Strength.
var Strengths = []string{string(risingStrength), string(fallingStrength), string(noStrength)}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Strength) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("strength", string(text), "_", Strengths)
	*s = Strength(word)
	return err
}

// Percent returns how strong the argument's value is, as a share of its range. values comes from Bind.
func (a *Spec) Percent(values expression.Variables) (percent float64) {
	for _, name := range a.Variables() {
		switch value := values[name].(type) {
		case int:
			percent = max(percent, a.percentAt(float64(value)))
		case float64:
			percent = max(percent, a.percentAt(value))
		}
	}
	return percent
}

// span returns the lowest and the highest number that the argument can put in a variable.
func (a *Spec) span() (lowest, highest float64) {
	switch a.Type {
	case booleanType:
		return 0, 1
	case colourType:
		return 0, math.MaxUint8
	case choiceType:
		codes := slices.Sorted(maps.Values(a.Choices))
		return float64(codes[0]), float64(codes[len(codes)-1])
	}
	return *a.Min, *a.Max
}

// ClaimsStrength reports whether the profile explicitly says that the argument makes the device stronger or gentler.
func (a *Spec) ClaimsStrength() bool { return a.Strength != "" && a.Strength != noStrength }

// unordered reports whether a is a choice with no declared strength. Its numbers may be arbitrary codes, so any of its
// words may be the strongest.
func (a *Spec) unordered() bool { return a.Type == choiceType && a.Strength == "" }

// percentAt returns the value's distance from zero, as a share of the greatest distance in the argument's range. So in
// a range of 1 to 5 the value 1 is 20%, as an output's first step would be, and a signed speed is capped in both
// directions.
func (a *Spec) percentAt(value float64) float64 {
	lowest, highest := a.span()
	switch {
	case a.unordered():
		return 100
	case a.Strength == noStrength, lowest == 0 && highest == 0:
		return 0
	case a.Strength == fallingStrength:
		value = lowest + highest - value
	}
	// Rounding removes floating-point error, which would otherwise put 0.14 of 0.7 above 20%.
	return math.Round(math.Abs(value)*100/max(-lowest, highest)*1e12) / 1e12
}

// AllowedUnder returns a clause for an error message, which says what values a cap of limit percent allows.
func (a *Spec) AllowedUnder(limit float64) string {
	lowest, highest := a.span()
	var allowed []string
	switch {
	case a.unordered():
		return "every choice counts as that until the profile gives the argument a `strength:`"
	case a.Type == colourType:
		return "a darker colour counts as less"
	case a.Type == booleanType:
		allowed = []string{fmt.Sprint(a.Strength == fallingStrength)}
	case a.Type == choiceType:
		allowed = slices.DeleteFunc(a.Words(), func(word string) bool {
			return a.percentAt(float64(a.Choices[scalar.Identifier(word)])) > limit
		})
	default:
		reach := limit * max(-lowest, highest) / 100
		if a.Type == integerType {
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
