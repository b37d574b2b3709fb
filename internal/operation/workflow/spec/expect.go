package spec

import (
	"cmp"
	"reflect"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// ValueChecks is what must hold for one value.
type ValueChecks struct {
	Keys         yamlfile.Keys
	EqualsHex    HexBytes             `yaml:"equals_hex" jsonschema:"The value is exactly these bytes."`
	ContainsHex  HexBytes             `yaml:"contains_hex" jsonschema:"The value contains these bytes."`
	MinLength    *Count               `yaml:"min_length" jsonschema:"The value has at least this many bytes."`
	EqualsUTF8   *WholeText           `yaml:"equals_utf8" jsonschema:"The value is exactly this text."`
	ContainsUTF8 Phrase               `yaml:"contains_utf8" jsonschema:"The value contains this text."`
	Decoded      map[Label]FieldCheck `yaml:"decoded" jsonschema:"Checks on decoded fields, by name, such as heart_rate: {min: 40}. A bare value means equals."`
}

// FieldCheck is what must hold for one decoded field.
type FieldCheck struct {
	// Equals is kept as it was typed, because only the decoded field's type says whether 1.10 is a number or a version.
	Equals []WholeText `yaml:"equals,shorthand" jsonschema:"The field is this number, boolean, text or list."`
	Min    *float64    `yaml:"min" jsonschema:"The number, or each in a list, is at least this, in the field's own unit."`
	Max    *float64    `yaml:"max" jsonschema:"The number, or each in a list, is at most this, in the field's own unit."`
}

// Expect is what must hold for a step to pass.
type Expect struct {
	ValueChecks
	NotificationCount    *Count           `yaml:"notification_count" jsonschema:"Exactly this many notifications came."`
	NotificationsAtLeast *Count           `yaml:"notifications_at_least" jsonschema:"At least this many notifications came."`
	NotificationsAtMost  *Count           `yaml:"notifications_at_most" jsonschema:"At most this many notifications came."`
	ContainUTF8          []Phrase         `yaml:"notifications_contain_utf8" jsonschema:"Each of these texts is inside some single notification."`
	ContainUTF8Alias     []Phrase         `yaml:"notification_contains_utf8" jsonschema:"The same as notifications_contain_utf8."`
	UTF8Counts           map[Phrase]Count `yaml:"notification_utf8_counts" jsonschema:"For each text, exactly how many notifications contain it."`
	ContainHex           []HexBytes       `yaml:"notifications_contain_hex" jsonschema:"Each of these byte strings is inside some single notification."`
	ContainHexAlias      []HexBytes       `yaml:"notification_contains_hex" jsonschema:"The same as notifications_contain_hex."`
	FinalNotification    FinalChecks      `yaml:"final_notification" jsonschema:"There is a last notification, and it meets all of these."`
	Cleanup              CleanupChecks    `yaml:"cleanup" jsonschema:"How the subscription was ended."`
	ServiceCountAtLeast  *Count           `yaml:"service_count_at_least" jsonschema:"The device has at least this many services."`
}

// FinalChecks is what must hold for the last notification.
type FinalChecks struct {
	UTF8         *WholeText `yaml:"utf8" jsonschema:"It is exactly this text."`
	UTF8Contains Phrase     `yaml:"utf8_contains" jsonschema:"It contains this text."`
	UTF8EndsWith Phrase     `yaml:"utf8_endswith" jsonschema:"It ends with this text."`
	Hex          HexBytes   `yaml:"hex" jsonschema:"It is exactly these bytes."`
	HexContains  HexBytes   `yaml:"hex_contains" jsonschema:"It contains these bytes."`
}

// CleanupChecks is what a result's cleanup must equal.
type CleanupChecks struct {
	OK           *bool    `yaml:"ok" jsonschema:"Whether every subscription was ended."`
	StartedCount *Count   `yaml:"started_count" jsonschema:"How many subscriptions were started."`
	StoppedCount *Count   `yaml:"stopped_count" jsonschema:"How many were ended."`
	FailureCount *Count   `yaml:"failure_count" jsonschema:"How many could not be ended."`
	Errors       []string `yaml:"errors" jsonschema:"Only [] can be given: there were no errors."`
}

const removeEmpty = "Add a check, or remove it."

// refuseEmpty returns an error if the file gave no check, or gave one that is empty, such as a list with no items.
// checks must point to a struct.
func refuseEmpty(checks any, given yamlfile.Keys) error {
	if len(given) == 0 {
		return yamlfile.Invalid("there is nothing to check").WithHint(removeEmpty)
	}
	value := reflect.ValueOf(checks).Elem()
	for _, field := range yamlfile.Fields(value.Type()) {
		check := value.FieldByIndex(field.Index)
		isCollection := check.Kind() == reflect.Map || check.Kind() == reflect.Slice
		if given.Has(field.Key) && (check.IsZero() || isCollection && check.Len() == 0) {
			return given.Line(field.Key).Errorf("%s has nothing to check", field.Key).WithHint(removeEmpty)
		}
	}
	return nil
}

// Validate implements yamlfile.Validator.
func (v *ValueChecks) Validate() error {
	longest := ble.MaxValueLength
	if v.EqualsHex != nil {
		longest = len(v.EqualsHex)
	}
	if v.MinLength != nil && int(*v.MinLength) > longest {
		const problem = "min_length is %d, and the value can have at most %d"
		return v.Keys.Line("min_length").Errorf(problem, *v.MinLength, longest).WithHint("Lower min_length.")
	}
	return refuseEmpty(v, v.Keys)
}

// Validate implements yamlfile.Validator.
func (e *Expect) Validate() error {
	var lower *Count
	for _, bound := range []*Count{e.NotificationsAtLeast, e.NotificationCount, e.NotificationsAtMost} {
		if bound != nil && lower != nil && *bound < *lower {
			return yamlfile.Invalid("no number of notifications is at least %d and at most %d", *lower, *bound).
				WithHint("Correct one of the counts.")
		}
		lower = cmp.Or(bound, lower)
	}
	return cmp.Or(e.ValueChecks.Validate(), refuseEmpty(e, e.Keys))
}

// Validate implements yamlfile.Validator.
func (f *FieldCheck) Validate() error {
	switch isRange := f.Min != nil || f.Max != nil; {
	case isRange == (f.Equals != nil):
		return yamlfile.Invalid("a field needs either equals, or min or max").
			WithHint("Write, for example, {equals: 72} or {min: 40, max: 200}.")
	case f.Min != nil && f.Max != nil && *f.Min > *f.Max:
		return yamlfile.Invalid("min is %v, which is above the max of %v", *f.Min, *f.Max).WithHint("Swap them.")
	default:
		return nil
	}
}

// Validate implements yamlfile.Validator.
func (c *CleanupChecks) Validate() error {
	if len(c.Errors) > 0 {
		return yamlfile.Invalid("particular cleanup errors cannot be expected").
			WithHint("Write `errors: []`, or use failure_count.")
	}
	return nil
}
