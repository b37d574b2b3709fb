package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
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
	Descriptor           Label `yaml:"descriptor" jsonschema:"A descriptor of the characteristic to read or write instead, such as 2901."`
	WriteCharacteristic  Label `yaml:"write_characteristic" jsonschema:"The characteristic that an exchange writes."`
	NotifyCharacteristic Label `yaml:"notify_characteristic" jsonschema:"The characteristic on which an exchange listens."`

	Value     Payload `yaml:"value" jsonschema:"What to write: one of hex, text and base64."`
	Dangerous bool    `yaml:"dangerous" jsonschema:"Must be true on a step that writes."`
	Response  *bool   `yaml:"response" jsonschema:"Have the device acknowledge the write; true by default."`
	ReadBack  bool    `yaml:"read_back" jsonschema:"Read the characteristic after writing."`

	Duration *Seconds `yaml:"duration" jsonschema:"How long to sleep, or to listen, which is 5 seconds by default."`
	Until    *Until   `yaml:"until" jsonschema:"End at the first value that meets all of these, and fail if none does."`
	Deadline *Seconds `yaml:"deadline" jsonschema:"How long to wait for a value or a disconnect, or to keep trying to reconnect; by default the workflow's timeout. For pairing it is 60 seconds, and for the restart of a firmware update 120."`
	Every    *Seconds `yaml:"every" jsonschema:"The pause between reads of a characteristic that does not notify; 0.5 seconds by default."`
	After    Seconds  `yaml:"after" jsonschema:"A pause before reconnecting, for a device that takes a moment to begin its restart."`

	Times Count  `yaml:"times" jsonschema:"How many times a repeat runs its steps."`
	Steps []Step `yaml:"steps" jsonschema:"The steps of a repeat."`

	Command   Label               `yaml:"command" jsonschema:"The name of one of the commands in the device's profile."`
	Arguments map[Label]WholeText `yaml:"arguments" jsonschema:"The command's arguments, by name."`

	PIN    *ble.Passkey `yaml:"pin" jsonschema:"The device's fixed six-digit passkey."`
	PINEnv Label        `yaml:"pin_env" jsonschema:"The environment variable that holds that passkey, so that the file need not."`

	Image     string `yaml:"image" jsonschema:"A signed .bin, or nRF Connect SDK's .zip. A relative path starts from this file's folder."`
	NoConfirm bool   `yaml:"no_confirm" jsonschema:"Leave the new image on test, so that a restart undoes it."`
	// Source is the content of Image. Load fills it in.
	Source firmware.Source

	Expect Expect `yaml:"expect" jsonschema:"What must hold for the step to pass."`
}

// Payload is the bytes to write.
type Payload struct {
	Keys   yamlfile.Keys
	Hex    HexBytes    `yaml:"hex" jsonschema:"The bytes as hex, such as 01ff."`
	Text   WholeText   `yaml:"text" jsonschema:"The bytes as UTF-8 text."`
	Base64 base64Bytes `yaml:"base64" jsonschema:"The bytes as padded base64."`

	LineEnding LineEnding `yaml:"line_ending" jsonschema:"What to add to the text; nothing by default."`
}

// Validate implements yamlfile.Validator.
func (p *Payload) Validate() error {
	spellings := len(p.Keys)
	if p.Keys.Has("line_ending") {
		if !p.Keys.Has("text") {
			return p.Keys.Line("line_ending").Errorf("a line ending is only added to text").
				WithHint("Give the value as text, or put the ending in its bytes.")
		}
		spellings--
	}
	if spellings != 1 {
		return yamlfile.Invalid("value needs exactly one of hex, text and base64").
			WithHint("Write, for example, `value: {hex: 01ff}`.")
	}
	return checkLength(max(len(p.Bytes()), 1))
}

// Bytes returns what is to be written.
func (p *Payload) Bytes() []byte {
	return slices.Concat[[]byte](p.Hex, []byte(p.Text), []byte(diagnose.LineEndings[string(p.LineEnding)]), p.Base64)
}

// LineEnding is the name of a line ending.
type LineEnding string

func lineEndingNames() []string {
	return slices.DeleteFunc(
		slices.Sorted(maps.Keys(diagnose.LineEndings)),
		func(name string) bool { return name == "" },
	)
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *LineEnding) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("line ending", string(text), "", lineEndingNames())
	*l = LineEnding(word)
	return err
}

// Writes reports whether the step sends something that may change the device.
func (s *Step) Writes() bool {
	return slices.Contains([]Action{Write, Exchange, Command, Firmware}, s.Action)
}

// ChangesDevice reports whether the step needs --allow-write.
func (s *Step) ChangesDevice() bool { return s.Writes() || s.Action == Pair }

// Listens reports whether the step lists notifications.
func (s *Step) Listens() bool { return s.Action == Subscribe || s.Action == Exchange }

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
	case s.Descriptor != "" && s.Response != nil && !*s.Response:
		return s.Keys.Line("response").Errorf("a descriptor is always written with response").WithHint("Remove it.")
	case s.PIN != nil && s.PINEnv != "":
		return s.Keys.Line("pin_env").Errorf("pin and pin_env are both given").WithHint("Remove one of them.")
	}
	for _, key := range keys.required {
		if !s.Keys.Has(key) {
			return s.Line.Missing(key)
		}
	}
	if s.Action == Repeat && (s.Times == 0 || len(s.Steps) == 0) {
		return yamlfile.Invalid("the step %s repeats nothing", s.ID.quoted()).
			WithHint("Give it `times:` of 1 or more, and at least one step.")
	}
	return cmp.Or(s.validateExpect(keys), s.validateUntil(), s.validateEnding())
}

// validateUntil refuses a check such as not_contains_utf8 directly under `until:`. There it sees one notification at a
// time, so if ERROR came as ERR and OR, the first part would meet it and end the step.
func (s *Step) validateUntil() error {
	if s.Until == nil || !s.Listens() {
		return nil
	}
	for _, key := range s.Until.Keys {
		if strings.HasPrefix(key.Name, "not_") {
			return key.Line.Errorf("%s under until would see one notification, and miss what came in parts", key.Name).
				WithHint("To fail if it ever comes, put it under `expect: {joined: ...}`.")
		}
	}
	return nil
}

func (s *Step) validateExpect(keys actionKeys) error {
	for _, key := range s.Expect.Keys {
		checksBytes := slices.Contains(byteKeys, key.Name)
		checksReadBack := checksBytes && s.Action == Exchange ||
			slices.Contains(valueKeys, key.Name) && s.Action == Write
		switch {
		case checksBytes && s.Listens() && !s.ReadBack:
			hint := "To check the notifications, put it under `joined:`."
			if s.Action == Exchange {
				hint += " To check the value that is read back, add `read_back: true`."
			}
			return key.Line.Errorf("%s checks one value, and this step reads none", key.Name).WithHint("%s", hint)
		case !slices.Contains(keys.expectable(), key.Name):
			return s.doesNotApply(key, keys.expectable())
		case checksReadBack && !s.ReadBack:
			return key.Line.Errorf("%s checks the value that is read back, and this step reads none", key.Name).
				WithHint("Add `read_back: true`, or remove the check.")
		case key.Name == "match_ms" && s.Until == nil:
			return key.Line.Errorf("match_ms is the time until `until:` is met, and this step has none").
				WithHint("Add `until:`, or use latency_ms.")
		}
	}
	return nil
}

// validateEnding refuses what could never be checked beside an expected error or an expected disconnect.
func (s *Step) validateEnding() error {
	e := &s.Expect
	switch {
	case e.Error != nil && (s.ReadBack || !s.ChecksOnly("error")):
		return e.Keys.Line("error").Errorf("a request that is refused gives nothing else to check").
			WithHint("Remove until, read_back and the other checks, or move them to a step of their own.")
	case e.ExpectsDisconnect() && s.ReadBack:
		return e.Keys.Line("disconnect").Errorf("nothing can be read back from a device that disconnects").
			WithHint("Remove read_back, and read after a reconnect step.")
	case s.Deadline != nil && (s.Action == Write || s.Action == Command) && !e.ExpectsDisconnect():
		return s.Keys.Line("deadline").Errorf("deadline is the time to wait for a disconnect, and none is expected").
			WithHint("Add `expect: {disconnect: true}`, or remove deadline.")
	default:
		return nil
	}
}

// ChecksOnly reports whether the step checks nothing but that key of `expect:`, and perhaps its own duration.
func (s *Step) ChecksOnly(name string) bool {
	isOther := func(key yamlfile.Key) bool { return key.Name != name && key.Name != "duration_ms" }
	return s.Until == nil && !slices.ContainsFunc(s.Expect.Keys, isOther)
}

func (s *Step) doesNotApply(key yamlfile.Key, choices []string) error {
	return key.Line.Errorf("%s does not apply to the action %s", key.Name, s.Action).
		WithHint("Remove it, or use one of: %s.", strings.Join(choices, ", "))
}
