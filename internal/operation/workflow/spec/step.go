package spec

import (
	"maps"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Step is one action, and what is expected of it.
type Step struct {
	Line              yamlfile.Line
	Keys              yamlfile.Keys
	ID                Label   `yaml:"id,required" jsonschema:"A name for the step, unique in the file."`
	Action            Action  `yaml:"action,required" jsonschema:"What to do."`
	Description       string  `yaml:"description" jsonschema:"A note for readers."`
	Requires          []Label `yaml:"requires" jsonschema:"Earlier steps that must have passed. A step that writes needs at least one."`
	ContinueOnFailure bool    `yaml:"continue_on_failure" jsonschema:"Go on if this step fails. The run still fails."`

	Characteristic       Label `yaml:"characteristic" jsonschema:"A UUID such as 2a19, a name such as battery_level, SERVICE/CHARACTERISTIC, or ffe1#2."`
	WriteCharacteristic  Label `yaml:"write_characteristic" jsonschema:"The characteristic that an exchange writes."`
	NotifyCharacteristic Label `yaml:"notify_characteristic" jsonschema:"The characteristic on which an exchange listens."`

	Value     Payload `yaml:"value" jsonschema:"What to write: one of hex, text and base64."`
	Dangerous bool    `yaml:"dangerous" jsonschema:"Must be true on a step that writes."`
	Response  *bool   `yaml:"response" jsonschema:"Have the device acknowledge the write; true by default."`
	ReadBack  bool    `yaml:"read_back" jsonschema:"Read the characteristic after writing."`

	Duration *Seconds     `yaml:"duration" jsonschema:"How long to listen; 5 seconds by default."`
	Until    *ValueChecks `yaml:"until" jsonschema:"End at the first value that meets all of these, and fail if none does."`
	Deadline *Seconds     `yaml:"deadline" jsonschema:"How long to wait, or to keep trying to reconnect; by default the workflow's timeout."`
	Every    *Seconds     `yaml:"every" jsonschema:"The pause between reads of a characteristic that does not notify; 0.5 seconds by default."`
	After    Seconds      `yaml:"after" jsonschema:"A pause before reconnecting, for a device that takes a moment to begin its restart."`

	Expect Expect `yaml:"expect" jsonschema:"What must hold for the step to pass."`
}

// Payload is the bytes to write.
type Payload struct {
	Keys   yamlfile.Keys
	Hex    HexBytes    `yaml:"hex" jsonschema:"The bytes as hex, such as 01ff."`
	Text   WholeText   `yaml:"text" jsonschema:"The bytes as UTF-8 text, with no line ending added."`
	Base64 base64Bytes `yaml:"base64" jsonschema:"The bytes as padded base64."`
}

// Validate implements yamlfile.Validator.
func (p *Payload) Validate() error {
	if len(p.Keys) != 1 {
		return yamlfile.Invalid("value needs exactly one of hex, text and base64").
			WithHint("Write, for example, `value: {hex: 01ff}`.")
	}
	return nil
}

// Bytes returns what is to be written.
func (p *Payload) Bytes() []byte { return slices.Concat[[]byte](p.Hex, []byte(p.Text), p.Base64) }

// Action is what a step does.
type Action string

// The actions.
const (
	Inspect   Action = "inspect"
	Read      Action = "read"
	Subscribe Action = "subscribe"
	Write     Action = "write"
	Exchange  Action = "exchange"
	Wait      Action = "wait"
	Reconnect Action = "reconnect"
)

// actionKeys says which keys a step with some action can have, besides commonKeys.
type actionKeys struct {
	required, optional []string
	// expect lists the keys that can appear under `expect:`.
	expect []string
}

var (
	commonKeys       = []string{"id", "action", "description", "requires", "continue_on_failure"}
	byteKeys         = []string{"equals_hex", "contains_hex", "min_length", "equals_utf8", "contains_utf8"}
	valueKeys        = slices.Concat(byteKeys, []string{"decoded"})
	notificationKeys = []string{
		"notification_count", "notifications_at_least", "notifications_at_most",
		"notifications_contain_utf8", "notification_contains_utf8", "notification_utf8_counts",
		"notifications_contain_hex", "notification_contains_hex", "final_notification", "decoded", "cleanup",
	}

	keysByAction = map[Action]actionKeys{
		Inspect:   {nil, []string{"expect"}, []string{"service_count_at_least"}},
		Read:      {[]string{"characteristic"}, []string{"expect"}, valueKeys},
		Subscribe: {[]string{"characteristic"}, []string{"duration", "until", "expect"}, notificationKeys},
		Write: {
			[]string{"characteristic", "value", "dangerous", "requires"},
			[]string{"response", "read_back", "expect"},
			valueKeys,
		},
		Exchange: {
			[]string{"write_characteristic", "notify_characteristic", "value", "dangerous", "requires"},
			[]string{"response", "read_back", "duration", "until", "expect"},
			slices.Concat(notificationKeys, byteKeys),
		},
		Wait:      {[]string{"characteristic", "until"}, []string{"deadline", "every", "expect"}, valueKeys},
		Reconnect: {nil, []string{"after", "deadline"}, nil},
	}
)

func actionNames() (names []string) {
	for _, a := range slices.Sorted(maps.Keys(keysByAction)) {
		names = append(names, string(a))
	}
	return names
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Action) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("action", string(text), "_", actionNames())
	*a = Action(word)
	return err
}

// Writes reports whether the step changes the device.
func (s *Step) Writes() bool { return s.Action == Write || s.Action == Exchange }

// Validate implements yamlfile.Validator.
func (s *Step) Validate() error {
	const shortestPause Seconds = 0.01
	keys := keysByAction[s.Action]
	own := slices.Concat(keys.required, keys.optional)
	for _, key := range s.Keys {
		if !slices.Contains(commonKeys, key.Name) && !slices.Contains(own, key.Name) {
			return s.doesNotApply(key, own)
		}
	}
	switch {
	case s.Writes() && !s.Dangerous:
		return yamlfile.Invalid("the step %s writes, and does not say that it is dangerous", s.ID.quoted()).
			WithHint("If it is meant to change the device, add `dangerous: true`.")
	case s.Writes() && len(s.Requires) == 0:
		return yamlfile.Invalid("the step %s writes, and requires no earlier step", s.ID.quoted()).
			WithHint("Add `requires:` with an earlier step that checks the device.")
	case s.Deadline.Or(1) == 0:
		return s.Keys.Line("deadline").Errorf("deadline must be greater than zero").
			WithHint("Give seconds, such as 10.")
	case s.Every.Or(1) < shortestPause:
		return s.Keys.Line("every").Errorf("every must be at least %v seconds", shortestPause).
			WithHint("Give a longer pause, such as 500ms.")
	}
	for _, key := range keys.required {
		if !s.Keys.Has(key) {
			return s.Line.Missing(key)
		}
	}
	return s.validateExpect(keys)
}

func (s *Step) validateExpect(keys actionKeys) error {
	for _, key := range s.Expect.Keys {
		checksValue := slices.Contains(byteKeys, key.Name) || key.Name == "decoded" && s.Action == Write
		switch {
		case !slices.Contains(keys.expect, key.Name):
			return s.doesNotApply(key, keys.expect)
		case checksValue && s.Writes() && !s.ReadBack:
			return key.Line.Errorf("%s checks the value that is read back, and this step reads none", key.Name).
				WithHint("Add `read_back: true`, or remove the check.")
		}
	}
	return nil
}

func (s *Step) doesNotApply(key yamlfile.Key, choices []string) error {
	return key.Line.Errorf("%s does not apply to the action %s", key.Name, s.Action).
		WithHint("Remove it, or use one of: %s.", strings.Join(choices, ", "))
}
