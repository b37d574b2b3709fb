package profile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// fileSpec is a profile's file. Once it is valid, Variants has at least one entry, and each is complete.
type fileSpec struct {
	Keys       yamlfile.Keys
	ID         profileID                `yaml:"id,required" jsonschema:"Lower-case letters, digits and dashes. An owner's profile replaces the shipped one with the same id."`
	Name       string                   `yaml:"name,required" jsonschema:"What people call the device."`
	Confidence confidence               `yaml:"confidence" jsonschema:"How well the sources support the bytes."`
	Sources    []string                 `yaml:"sources" jsonschema:"Where the bytes come from."`
	Notes      []string                 `yaml:"notes" jsonschema:"What an owner should know: doubts, and models that are left out."`
	LockOnly   Class                    `yaml:"lock_only" jsonschema:"body or hazard, for a device that is known to move and is not driven. Raw writes to it need the raw unlock."`
	Match      []*matchSpec             `yaml:"match,required" jsonschema:"The ways to recognise the device. Any one is enough."`
	Endpoints  map[identifier]placeList `yaml:"endpoints" jsonschema:"Characteristics, by name. Frames go to the one named control unless they say otherwise. Of a list, the first that the device has is used."`
	Forbidden  []forbiddenSpec          `yaml:"forbidden" jsonschema:"What must never be written, whatever is unlocked."`
	Product    *productSpec             `yaml:"product" jsonschema:"Where to find the number that tells models apart."`
	Readings   []*readingSpec           `yaml:"readings" jsonschema:"Values to decode."`
	Keepalive  time.Duration            `yaml:"keepalive" jsonschema:"How often the frames of each active output are sent again, such as 1.5s."`
	Gap        time.Duration            `yaml:"gap" jsonschema:"The least time between two frames. It never delays a stop."`
	OutputGap  time.Duration            `yaml:"gap_between_outputs" jsonschema:"The gap while two outputs with frames of their own are driven."`
	behaviour
	Variants []*variantSpec `yaml:"variants" jsonschema:"Groups of models that differ. The first that fits is used, and a device that fits none is not driven."`
	Tests    []*testSpec    `yaml:"tests" jsonschema:"Example devices, with the bytes that each must be sent."`

	// tested makes Validate run the tests too. The shipped profiles leave that to this package's own tests.
	tested bool
}

// behaviour is what a variant takes from its profile, key by key, unless it has its own.
type behaviour struct {
	Outputs  []*outputSpec  `yaml:"outputs" jsonschema:"What the device keeps doing. The first is the default, and the second takes the secondary level."`
	Commands []*commandSpec `yaml:"commands" jsonschema:"What the device does once."`
	Startup  []*frameSpec   `yaml:"startup" jsonschema:"Frames to send after connecting. They must not move anything."`
	Stop     []*frameSpec   `yaml:"stop" jsonschema:"Frames that turn everything off, from any state."`
}

type variantSpec struct {
	Keys       yamlfile.Keys
	Line       yamlfile.Line
	Models     string        `yaml:"models,required" jsonschema:"The models, in words."`
	Names      []namePattern `yaml:"name" jsonschema:"The advertised name must fit one of these."`
	When       *expression   `yaml:"when" jsonschema:"A condition on product_id."`
	Capability string        `yaml:"capability" jsonschema:"A word for what these models have, which status reports."`
	behaviour
}

// RefusesEmptyValues implements yamlfile.Explicit: a `stop:` whose frames slipped out of it is a mistake.
func (*fileSpec) RefusesEmptyValues() {}

// Validate implements yamlfile.Validator.
func (s *fileSpec) Validate() error {
	if strings.TrimSpace(s.Name) == "" {
		return s.Keys.Line("name").Errorf("the name is empty")
	}
	if len(s.Variants) == 0 {
		s.Variants = []*variantSpec{{Line: cmp.Or(s.Keys.Line("outputs"), 1)}}
	}
	for _, v := range s.Variants {
		inherit(&v.Outputs, s.Outputs)
		inherit(&v.Commands, s.Commands)
		inherit(&v.Startup, s.Startup)
		inherit(&v.Stop, s.Stop)
	}
	for _, check := range []func() error{s.checkLockOnly, s.checkReferences, s.checkMatchRules, s.checkSafety} {
		if err := check(); err != nil {
			return err
		}
	}
	if s.tested {
		return s.runTests()
	}
	return nil
}

func inherit[T any](own *[]T, general []T) {
	if *own == nil {
		*own = general
	}
}

// checkLockOnly sees that a lock-only profile has no frames.
func (s *fileSpec) checkLockOnly() error {
	line := s.Keys.Line("lock_only")
	switch {
	case s.LockOnly == Benign:
		return line.Errorf("nothing locks a benign device").WithHint("Give body or hazard, or remove `lock_only:`.")
	case s.LockOnly != "" && slices.ContainsFunc(s.Variants, func(v *variantSpec) bool { return len(v.frames()) > 0 }):
		return line.Errorf("a lock-only profile sends nothing, and this one has frames").
			WithHint("To drive the device, remove `lock_only:`. Its body and hazard outputs lock it too.")
	case s.LockOnly != "" && len(s.Readings) > 0:
		return s.Keys.Line("readings").Errorf("a lock-only profile has no readings").WithHint("Put them in a profile of their own.")
	}
	return nil
}

func (s *fileSpec) guarded() bool {
	return s.LockOnly != "" || slices.ContainsFunc(s.Variants, func(v *variantSpec) bool { return len(v.guardedFrames()) > 0 })
}

// guardedFrames lists the frames that can start something that is not benign.
func (b *behaviour) guardedFrames() (frames []*frameSpec) {
	for _, o := range b.Outputs {
		if o.Class != Benign {
			frames = append(frames, b.carrier(o).Send...)
		}
	}
	for _, c := range b.Commands {
		if c.Class != Benign {
			frames = append(frames, c.Send...)
		}
	}
	return frames
}

// essentialFrames lists the frames of everything but commands. A device must be able to take them all.
func (b *behaviour) essentialFrames() []*frameSpec {
	frames := slices.Concat(b.Startup, b.Stop)
	for _, o := range b.Outputs {
		frames = append(append(frames, o.Send...), o.Off...)
	}
	return frames
}

func (b *behaviour) frames() []*frameSpec {
	frames := b.essentialFrames()
	for _, c := range b.Commands {
		frames = append(frames, c.Send...)
	}
	return frames
}

// identifier is a name that can stand in an expression.
type identifier string

const (
	identifierPattern = `^[a-z][a-z0-9_]{0,39}$`
	profileIDPattern  = `^[a-z0-9][a-z0-9-]{0,63}$`
)

var (
	identifierSyntax = lazyRegexp(identifierPattern)
	profileIDSyntax  = lazyRegexp(profileIDPattern)
)

func lazyRegexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (i *identifier) UnmarshalText(text []byte) error {
	if *i = identifier(text); !identifierSyntax().Match(text) {
		return yamlfile.Invalid("%s cannot be a name", ble.Quote(string(text))).WithHint("Use lower-case letters, digits and _, beginning with a letter.")
	}
	return nil
}

type profileID string

func (i *profileID) UnmarshalText(text []byte) error {
	if *i = profileID(text); !profileIDSyntax().Match(text) {
		return yamlfile.Invalid("%s cannot be an id", ble.Quote(string(text))).WithHint("Use lower-case letters, digits and dashes, such as my-lamp.")
	}
	return nil
}

type confidence string

var confidences = []string{"high", "medium", "low"}

func (c *confidence) UnmarshalText(text []byte) error {
	word, err := yamlfile.OneOf("confidence", string(text), "_", confidences)
	*c = confidence(word)
	return err
}
