package spec

import (
	"cmp"
	"reflect"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// The most bytes that are joined for the checks of `expect:` and of `until:`. The second is lower because those checks
// run again at each notification.
const (
	MaxJoined      = 16 << 20
	MaxJoinedUntil = 64 << 10
)

// ByteChecks is what must hold for some bytes: those of one value, or of notifications that are joined end to end.
type ByteChecks struct {
	Keys            yamlfile.Keys
	EqualsHex       HexBytes   `yaml:"equals_hex" jsonschema:"It is exactly these bytes."`
	ContainsHex     HexBytes   `yaml:"contains_hex" jsonschema:"It contains these bytes."`
	MinLength       *Count     `yaml:"min_length" jsonschema:"It has at least this many bytes."`
	EqualsUTF8      *WholeText `yaml:"equals_utf8" jsonschema:"It is exactly this text."`
	ContainsUTF8    Phrase     `yaml:"contains_utf8" jsonschema:"It contains this text."`
	MatchesUTF8     Pattern    `yaml:"matches_utf8" jsonschema:"This regular expression matches somewhere in its text."`
	MatchesHex      Pattern    `yaml:"matches_hex" jsonschema:"This regular expression matches the whole of its hex digits, such as 01..ff.*"`
	NotContainsUTF8 []Phrase   `yaml:"not_contains_utf8" jsonschema:"It contains none of these texts."`
	NotContainsHex  []HexBytes `yaml:"not_contains_hex" jsonschema:"It contains none of these byte strings."`
	NotMatchesUTF8  Pattern    `yaml:"not_matches_utf8" jsonschema:"This regular expression matches nowhere in its text."`
}

// ValueChecks is what must hold for one value.
type ValueChecks struct {
	ByteChecks
	Decoded map[Label]FieldCheck `yaml:"decoded" jsonschema:"Checks on decoded fields, by name, such as heart_rate: {min: 40}. A bare value means equals."`
}

// Until says when a step has heard what it waits for. Its ContainsUTF8 may begin in earlier notifications.
type Until struct {
	ValueChecks
	Joined *ByteChecks `yaml:"joined" jsonschema:"Checks on the notifications so far, joined end to end."`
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

	Joined     *ByteChecks    `yaml:"joined" jsonschema:"Checks on all the notifications, joined end to end."`
	Error      *ExpectedError `yaml:"error" jsonschema:"The device must refuse the request in this way. A bare word is the reason."`
	Disconnect *bool          `yaml:"disconnect" jsonschema:"true: the link must be lost. false: it must still be up when the step ends."`
	Bounds
}

// ExpectsDisconnect reports whether the step passes only if the link is lost.
func (e *Expect) ExpectsDisconnect() bool { return e.Disconnect != nil && *e.Disconnect }

// Bounds limits what a step measures. Each key is the name of a field in results.
type Bounds struct {
	DurationMS     *Bound `yaml:"duration_ms" jsonschema:"How long the whole step took."`
	LatencyMS      *Bound `yaml:"latency_ms" jsonschema:"The time from the write to the first notification after it."`
	MatchMS        *Bound `yaml:"match_ms" jsonschema:"The time from the write to the notification that met until."`
	RateHz         *Bound `yaml:"rate_hz" jsonschema:"Notifications a second."`
	BytesPerSecond *Bound `yaml:"bytes_per_second" jsonschema:"Bytes of notifications a second."`
	LongestGapMS   *Bound `yaml:"longest_gap_ms" jsonschema:"The longest time between notifications, or after the last."`
	ConnectMS      *Bound `yaml:"connect_ms" jsonschema:"How long it took to make the connection."`
	DiscoveryMS    *Bound `yaml:"discovery_ms" jsonschema:"How long service discovery took, where the radio can tell."`
}

// Bound is the range that a measurement must be in. It includes its ends.
type Bound struct {
	Min *float64 `yaml:"min" jsonschema:"It is at least this."`
	Max *float64 `yaml:"max" jsonschema:"It is at most this."`
}

// ExpectedError is how the device must refuse a request.
type ExpectedError struct {
	Reason          DeviceReason `yaml:"reason,shorthand" jsonschema:"The error's reason."`
	ATTError        ATTCode      `yaml:"att_error" jsonschema:"The ATT error code, such as 0x80."`
	MessageContains Phrase       `yaml:"message_contains" jsonschema:"The error's message contains this text."`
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

// checkMinLength refuses a min_length that nothing of at most longest bytes could meet.
func (b *ByteChecks) checkMinLength(longest int) error {
	if b.EqualsHex != nil {
		longest = len(b.EqualsHex)
	}
	if b.MinLength != nil && int(*b.MinLength) > longest {
		const problem = "min_length is %d, and the value can have at most %d"
		return b.Keys.Line("min_length").Errorf(problem, *b.MinLength, longest).WithHint("Lower min_length.")
	}
	return nil
}

// Validate implements yamlfile.Validator, for the checks under `joined:`.
func (b *ByteChecks) Validate() error {
	return cmp.Or(b.checkMinLength(MaxJoined), refuseEmpty(b, b.Keys))
}

// Validate implements yamlfile.Validator.
func (u *Until) Validate() error {
	err := cmp.Or(u.checkMinLength(ble.MaxValueLength), refuseEmpty(u, u.Keys))
	if err == nil && u.Joined != nil {
		return u.Joined.checkMinLength(MaxJoinedUntil)
	}
	return err
}

// Validate implements yamlfile.Validator.
func (b *Bound) Validate() error {
	switch {
	case b.Min == nil && b.Max == nil:
		return yamlfile.Invalid("a bound needs min or max").WithHint("Write, for example, {max: 200}.")
	case b.Min != nil && b.Max != nil && *b.Min > *b.Max:
		return yamlfile.Invalid("min is %v, which is above the max of %v", *b.Min, *b.Max).WithHint("Swap them.")
	default:
		return nil
	}
}

// Validate implements yamlfile.Validator.
func (e *ExpectedError) Validate() error {
	if *e == (ExpectedError{}) {
		return yamlfile.Invalid("error has nothing to check").
			WithHint("Give its reason, att_error or message_contains.")
	}
	if e.ATTError == 0 || e.Reason == "" {
		return nil
	}
	if actual := ble.ATTError(byte(e.ATTError)).Reason; actual != ble.Reason(e.Reason) {
		return yamlfile.Invalid("%s has the reason %s", ble.DescribeATTError(byte(e.ATTError)), actual).
			WithHint("Leave reason out.")
	}
	return nil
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
	return cmp.Or(e.checkMinLength(ble.MaxValueLength), refuseEmpty(e, e.Keys))
}

// Validate implements yamlfile.Validator.
func (f *FieldCheck) Validate() error {
	switch isRange := f.Min != nil || f.Max != nil; {
	case isRange == (f.Equals != nil):
		return yamlfile.Invalid("a field needs either equals, or min or max").
			WithHint("Write, for example, {equals: 72} or {min: 40, max: 200}.")
	case isRange:
		return (&Bound{f.Min, f.Max}).Validate()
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
