package measure

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
)

// Condition is the part of a request that names a reading, and may wait for it to have some value.
type Condition struct {
	Reading string   `json:"reading,omitempty" jsonschema:"A decoded field, such as heart_rate. A condition needs one. Default all."`
	Above   *float64 `json:"above,omitempty" jsonschema:"Return once it is over this, in its own unit. No default."`
	Below   *float64 `json:"below,omitempty" jsonschema:"Or under this, in its own unit; between them if above < below. No default."`
	Equals  Literal  `json:"equals,omitempty" jsonschema:"Or is this word, number, true or false. No default."`
}

// Literal is a value as text. In JSON it may also be a number or a boolean.
type Literal string

// UnmarshalJSON implements json.Unmarshaler.
func (l *Literal) UnmarshalJSON(raw []byte) error {
	if strings.ContainsAny(string(raw[:1]), `"[{n`) {
		return json.Unmarshal(raw, (*string)(l))
	}
	*l = Literal(raw)
	return nil
}

// IsSet reports whether there is anything to wait for.
func (c Condition) IsSet() bool { return c.Above != nil || c.Below != nil || c.Equals != "" }

// Check refuses a condition that could apply to no reading.
func (c Condition) Check() error {
	isUnusable := func(limit *float64) bool { return limit != nil && (math.IsNaN(*limit) || math.IsInf(*limit, 0)) }
	switch {
	case isUnusable(c.Above) || isUnusable(c.Below):
		return ble.Errorf(ble.ConfigError, "above and below must be ordinary numbers").WithHint("Give one such as 150.")
	case c.Equals != "" && (c.Above != nil || c.Below != nil):
		return ble.Errorf(ble.ConfigError, "equals cannot be combined with above or below").
			WithHint("Give either equals, or the limits.")
	case c.Above != nil && c.Below != nil && *c.Above == *c.Below:
		return ble.Errorf(ble.ConfigError, "above and below are both %v", *c.Above).
			WithHint("Give two different limits, or use equals.")
	}
	return nil
}

// Subject returns the reading that the condition is about, among those that holder has. It refuses a condition that
// this reading could never meet. The name may be left out if there is only one reading.
func (c Condition) Subject(holder string, readings decode.Fields) (string, error) {
	subject := Find(readings, c.Reading)
	switch {
	case subject != nil:
	case c.Reading != "":
		return "", Unknown(holder, c.Reading, readings)
	case len(readings) == 1:
		subject = &readings[0]
	default:
		unnamed := Unknown(holder, "", readings)
		unnamed.Message = "a condition needs the name of a reading"
		return "", unnamed
	}
	return subject.Name, c.checkKind(*subject)
}

func (c Condition) checkKind(subject decode.Field) error {
	cannotApply := func(kind, hint string) error {
		return ble.Errorf(ble.ConfigError, "%s is %s, so the condition cannot apply", subject.Name, kind).
			WithHint("%s", hint)
	}
	_, isNumber := c.Equals.number()
	_, isBoolean := c.Equals.boolean()
	switch subject.Value.(type) {
	case bool:
		if c.IsSet() && !isBoolean {
			return cannotApply("true or false", "Set equals to true or false.")
		}
	case string, []string:
		if c.IsSet() && c.Equals == "" {
			return cannotApply("text", "Set equals to the word that you are waiting for.")
		}
	default:
		isKnownNumber := subject.Value != nil || subject.Unit != ""
		if isKnownNumber && c.Equals != "" && !isNumber {
			return cannotApply("a number", "Give above, below or equals a number, with no unit.")
		}
	}
	return nil
}

// Holds reports whether a value meets the condition. A list does if any of its items does, and a missing value never.
func (c Condition) Holds(field decode.Field) bool {
	isWord := func(word string) bool { return c.Equals != "" && c.Equals.isWord(word) }
	switch value := field.Value.(type) {
	case bool:
		wanted, isBoolean := c.Equals.boolean()
		return isBoolean && value == wanted
	case string:
		return isWord(value)
	case []string:
		return slices.ContainsFunc(value, isWord)
	}
	return slices.ContainsFunc(field.Numbers(), c.holdsFor)
}

func (c Condition) holdsFor(number float64) bool {
	if c.Equals != "" {
		wanted, isNumber := c.Equals.number()
		return isNumber && number == wanted
	}
	isAbove := c.Above != nil && number > *c.Above
	isBelow := c.Below != nil && number < *c.Below
	// With the limits in this order, every number is above one or below the other, so only "between" makes sense.
	if c.Above != nil && c.Below != nil && *c.Above < *c.Below {
		return isAbove && isBelow
	}
	return isAbove || isBelow
}

func (l Literal) number() (float64, bool) {
	number, err := strconv.ParseFloat(strings.TrimSpace(string(l)), 64)
	return number, err == nil && !math.IsNaN(number)
}

func (l Literal) boolean() (value, ok bool) {
	value, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(string(l))))
	return value, err == nil
}

// isWord ignores letter case, and takes "double press" for double_press.
func (l Literal) isWord(word string) bool {
	return strings.EqualFold(
		strings.ReplaceAll(strings.TrimSpace(string(l)), " ", "_"),
		strings.ReplaceAll(word, " ", "_"),
	)
}
