package reading

import (
	"math"
	"math/bits"
	"regexp"
	"slices"
	"strconv"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// The variables that are not fields: the number that a field has read, and the size of the whole value in bytes.
const rawVariable, lengthVariable = "raw", "length"

// Field is one number within a reading.
type Field struct {
	Line yamlfile.Line
	Keys yamlfile.Keys
	Name scalar.Identifier `yaml:"name,required" jsonschema:"What results call it. Later expressions can use it as a variable."`
	When *expression.Expr  `yaml:"when" jsonschema:"A condition on earlier fields. Without it holding, the field is left out and takes no bytes."`
	scalar.Number
	Follows      bool                   `yaml:"follows" jsonschema:"It begins where the last field that was read ends, in place of at an offset."`
	Text         *Pattern               `yaml:"text" jsonschema:"A regular expression for a value that is text. Its one group is the number, in decimal."`
	Mask         scalar.Code            `yaml:"mask" jsonschema:"The bits that hold it, such as 0x70. They are shifted down."`
	NotAvailable []scalar.Code          `yaml:"not_available" jsonschema:"Raw numbers that mean that there is no value, such as 0xffff."`
	Available    *expression.Expr       `yaml:"available" jsonschema:"A condition on raw and earlier fields. Without it holding, the field is not available."`
	Value        *expression.Expr       `yaml:"value" jsonschema:"An expression of raw and earlier fields, in place of the raw number. If nothing uses raw, no bytes are read."`
	Scale        *float64               `yaml:"scale" jsonschema:"What to multiply it by."`
	Offset       float64                `yaml:"offset" jsonschema:"What to add after that."`
	Decimals     *int                   `yaml:"decimals" jsonschema:"How many decimal places to round it to."`
	Min          *float64               `yaml:"min" jsonschema:"The lowest quantity that is real. A lower one is reported as below range."`
	Max          *float64               `yaml:"max" jsonschema:"The highest quantity that is real. A higher one is reported as above range."`
	Unit         string                 `yaml:"unit" jsonschema:"Its unit, such as °C."`
	Names        map[scalar.Code]string `yaml:"names" jsonschema:"A word for each number, in place of the number."`
	Boolean      bool                   `yaml:"boolean" jsonschema:"It is false for zero, and otherwise true."`
	Event        bool                   `yaml:"event" jsonschema:"It reports something that happened, such as a press, and not a state that lasts."`
	Hidden       bool                   `yaml:"hidden" jsonschema:"It is only a variable, and results leave it out."`

	// readsBytes is false for a field that is worked out from other fields alone.
	readsBytes bool
	// usesRaw is true if one of the field's own expressions uses the number that it reads.
	usesRaw bool
	// isVariable is true if an expression uses the field.
	isVariable bool
}

// Validate implements yamlfile.Validator.
func (f *Field) Validate() error {
	const largest = 1e30 // keeps every result finite
	const mostDecimals = 9
	usesRaw := func(e *expression.Expr) bool { return e != nil && slices.Contains(e.Uses(), rawVariable) }
	given := func(keys ...string) bool { return slices.ContainsFunc(keys, f.Keys.Has) }
	f.usesRaw = usesRaw(f.Value) || usesRaw(f.Available)
	f.readsBytes = f.Value == nil || f.usesRaw
	switch {
	case f.Mask < 0 || math.Abs(f.Offset) > largest || f.Scale != nil && math.Abs(*f.Scale) > largest:
		return yamlfile.Invalid("the mask is negative, or the scale or offset is too large")
	case f.Follows && given("at"):
		return yamlfile.Invalid("a field takes `at:` or `follows:`, not both")
	case f.Text != nil && given("at", "follows", "type", "mask"):
		return yamlfile.Invalid("a field with `text:` takes no `at:`, `follows:`, `type:` or `mask:`")
	case f.Type.IsFloat() && given("mask"):
		return yamlfile.Invalid("a float has no bits for a mask to pick")
	case !f.readsBytes && given("at", "follows", "type", "mask", "text", "not_available"):
		return yamlfile.Invalid("the value of %s does not use the number that it reads", f.Name).
			WithHint("That number is the variable raw.")
	case f.Boolean && given("names", "unit"):
		return yamlfile.Invalid("a boolean has no names or unit")
	case f.Decimals != nil && (*f.Decimals < 0 || *f.Decimals > mostDecimals):
		return yamlfile.Invalid("`decimals:` must be from 0 to %d", mostDecimals)
	case f.Min != nil && f.Max != nil && *f.Min > *f.Max:
		return yamlfile.Invalid("`min:` is above `max:`")
	}
	f.Unit = ble.CleanText(f.Unit)
	for code, word := range f.Names {
		f.Names[code] = ble.CleanText(word)
	}
	return nil
}

// madeUp returns the field with a value of its kind.
func (f *Field) madeUp() decode.Field {
	field := decode.Field{Name: string(f.Name), IsEvent: f.Event}
	switch {
	case f.Boolean:
		field.Value = false
	case len(f.Names) > 0 && f.Unit == "":
		field.Value = ""
	default:
		field.Value, field.Unit = 0.0, f.Unit
	}
	return field
}

// masked returns the bits of a number that the mask picks.
func (f *Field) masked(raw float64) float64 {
	if f.Mask == 0 {
		return raw
	}
	return float64(int64(raw) & int64(f.Mask) >> bits.TrailingZeros64(uint64(f.Mask)))
}

// isMarker reports whether a raw number means "not available". A signed one may be given as its bits, such as 0x8000.
func (f *Field) isMarker(raw float64) bool {
	lowest, highest := f.Type.Bounds()
	return slices.ContainsFunc(f.NotAvailable, func(marker scalar.Code) bool {
		return float64(marker) == raw || raw < 0 && float64(int64(marker)-(highest-lowest+1)) == raw
	})
}

// quantity scales and rounds a number.
func (f *Field) quantity(n float64) float64 {
	if f.Scale != nil {
		n *= *f.Scale
	}
	n += f.Offset
	if f.Decimals != nil {
		n = rounded(n, *f.Decimals)
	} else if n != math.Trunc(n) {
		// Rounding to twelve digits keeps any 32-bit number exact, and removes the floating-point error of a scale such
		// as 0.1. An offset's digits count too, or 273.15 K would be a little more than 0 °C.
		const digits, largestExactPower = 12, 22
		wholeDigits := int(math.Floor(math.Log10(max(math.Abs(n), math.Abs(f.Offset))))) + 1
		n = rounded(n, min(max(digits-wholeDigits, 0), largestExactPower))
	}
	if n == 0 {
		return 0 // never -0
	}
	return n
}

func rounded(n float64, decimals int) float64 {
	return math.Round(n*math.Pow10(decimals)) / math.Pow10(decimals)
}

// whyMissing says why a quantity is not a real one. It is empty if it is real.
func (f *Field) whyMissing(quantity float64) string {
	switch {
	case math.IsNaN(quantity):
		return "not a number"
	case math.IsInf(quantity, -1) || f.Min != nil && quantity < *f.Min:
		return "below range"
	case math.IsInf(quantity, 1) || f.Max != nil && quantity > *f.Max:
		return "above range"
	}
	return ""
}

// show returns the field as results have it. n is its number before scaling.
func (f *Field) show(n, quantity float64) decode.Field {
	field := decode.Field{Name: string(f.Name)}
	if word, ok := f.Names[scalar.Code(n)]; ok && n == math.Trunc(n) {
		field.Value = word
	} else if f.Boolean {
		field.Value = quantity != 0
	} else {
		field.Value, field.Unit = quantity, f.Unit
	}
	return field
}

// Pattern is a regular expression that finds a decimal number in text.
type Pattern struct{ syntax *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	const longest = 200
	if len(text) <= longest {
		p.syntax, err = regexp.Compile(string(text))
	}
	if p.syntax == nil || err != nil || p.syntax.NumSubexp() != 1 {
		return yamlfile.Invalid("%s is not a short regular expression with one group", ble.Quote(string(text))).
			WithHint(`Put brackets around the number, as in '^(\d+);$'.`)
	}
	return nil
}

func (p *Pattern) find(data []byte) (n float64, ok bool) {
	found := p.syntax.FindSubmatch(data)
	if found == nil {
		return 0, false
	}
	n, err := strconv.ParseFloat(string(found[1]), 64)
	return n, err == nil
}
