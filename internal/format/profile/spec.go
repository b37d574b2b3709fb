package profile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/expression"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/product"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/reading"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/script"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// fileSpec is the content of a profile's file. After Validate, Variants has at least one entry, and each variant has
// inherited whatever it did not give itself.
type fileSpec struct {
	Keys       yamlfile.Keys
	ID         profileID            `yaml:"id,required" jsonschema:"Lower-case letters, digits and dashes. An owner's profile replaces the shipped one with the same id."`
	Name       string               `yaml:"name,required" jsonschema:"What people call the device."`
	Models     modelNames           `yaml:"models" jsonschema:"The names of the models that the profile drives or reads, apart from those that its variants list."`
	LeftOut    []*leftOutSpec       `yaml:"left_out" jsonschema:"Models that the profile recognises and locks, and neither drives nor reads."`
	Confidence confidence           `yaml:"confidence" jsonschema:"How well the sources support the bytes."`
	Sources    []string             `yaml:"sources" jsonschema:"Where the bytes come from."`
	Notes      []string             `yaml:"notes" jsonschema:"What an owner should know: doubts, and how the device behaves."`
	LockOnly   Class                `yaml:"lock_only" jsonschema:"body or hazard, for a device that is known to move and is not driven. Raw writes to it need the raw unlock."`
	Match      match.Rules          `yaml:"match,required" jsonschema:"The ways to recognise the device. Any one is enough."`
	Endpoints  endpoint.Map         `yaml:"endpoints" jsonschema:"Characteristics, by name. Frames go to the one named control unless they say otherwise. Of a list, the first that the device has is used."`
	Forbidden  []endpoint.Forbidden `yaml:"forbidden" jsonschema:"What must never be written, whatever is unlocked."`
	Product    *product.Product     `yaml:"product" jsonschema:"Where to find the number or text that tells models apart."`
	Readings   []*reading.Reading   `yaml:"readings" jsonschema:"Values to decode."`
	Readable   []scalar.Identifier  `yaml:"readable" jsonschema:"Endpoints with standard values that can still be read while an output runs."`
	Keepalive  time.Duration        `yaml:"keepalive" jsonschema:"How often the frames of each active output are sent again, such as 1.5s."`
	Gap        time.Duration        `yaml:"gap" jsonschema:"The least time between two frames. It never delays a stop."`
	OutputGap  time.Duration        `yaml:"gap_between_outputs" jsonschema:"The gap while two outputs with frames of their own are driven."`
	behaviour
	Variants []*variantSpec  `yaml:"variants" jsonschema:"Groups of models that differ. The first that fits is used, and a device that fits none is not driven."`
	Tests    []*example.Test `yaml:"tests" jsonschema:"Example devices, with the bytes that each must be sent."`

	// withTests makes Validate also run the file's tests. It is not set for shipped profiles, whose tests are run by
	// this package's Go tests.
	withTests bool
}

// behaviour holds the keys that both a profile and its variants can give. A variant inherits each key that it leaves
// out.
type behaviour struct {
	Outputs  []*outputSpec     `yaml:"outputs" jsonschema:"What the device keeps doing. The first is the default, and the second takes the secondary level."`
	Commands []*commandSpec    `yaml:"commands" jsonschema:"What the device does once."`
	Startup  script.Script     `yaml:"startup" jsonschema:"Steps to take on each link, before anything else is sent. They must not move anything."`
	Stop     []*frame.Template `yaml:"stop" jsonschema:"Frames that turn everything off, from any state."`
}

// variantSpec is a group of models that behave alike.
type variantSpec struct {
	Keys       yamlfile.Keys
	Line       yamlfile.Line
	Models     modelNames          `yaml:"models,required" jsonschema:"The names of the models."`
	Names      []match.NamePattern `yaml:"name" jsonschema:"The advertised name must fit one of these."`
	When       *expression.Expr    `yaml:"when" jsonschema:"A condition on product_id, or on endpoints, such as has_heater."`
	Products   []match.NamePattern `yaml:"product" jsonschema:"Patterns for the product text. One that fits decides, whatever the name."`
	Services   []ble.UUID          `yaml:"service" jsonschema:"Services that only these models have. One of them decides, unless the product text has."`
	Capability string              `yaml:"capability" jsonschema:"A word for what these models have, which status reports."`
	behaviour

	// leftOutNames holds the advertised names under the profile's left_out, which no variant takes.
	leftOutNames []match.NamePattern
}

// RefusesEmptyValues implements yamlfile.Explicit. An empty `stop:`, for example, usually means that its frames were
// indented wrongly.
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
		for _, l := range s.LeftOut {
			v.leftOutNames = append(v.leftOutNames, l.Names...)
		}
	}
	for _, check := range []func() error{s.checkLockOnly, s.checkReferences, s.checkMatchRules, s.checkSafety} {
		if err := check(); err != nil {
			return err
		}
	}
	if s.withTests {
		return s.runTests()
	}
	return nil
}

func inherit[List ~[]T, T any](own *List, general List) {
	if *own == nil {
		*own = general
	}
}

// checkLockOnly refuses a lock-only profile that is benign, or that has frames or readings.
func (s *fileSpec) checkLockOnly() error {
	line := s.Keys.Line("lock_only")
	hasFrames := func(v *variantSpec) bool { return len(v.frames()) > 0 }
	switch {
	case s.LockOnly == Benign:
		return line.Errorf("nothing locks a benign device").WithHint("Give body or hazard, or remove `lock_only:`.")
	case s.LockOnly != "" && (slices.ContainsFunc(s.Variants, hasFrames) || len(s.queryFrames()) > 0):
		return line.Errorf("a lock-only profile sends nothing, and this one has frames").
			WithHint("To drive the device, remove `lock_only:`. Its body and hazard outputs lock it too.")
	case s.LockOnly != "" && len(s.Readings) > 0:
		return s.Keys.Line("readings").Errorf("a lock-only profile has no readings").
			WithHint("Put them in a profile of their own.")
	}
	return nil
}

func (s *fileSpec) checkMatchRules() error {
	if len(s.Match) == 0 {
		return s.Keys.Line("match").Errorf("there is no way to match the device")
	}
	return s.Match.CheckSpecific(s.Endpoints, s.passThrough())
}

func (s *fileSpec) guarded() bool {
	hasGuardedFrames := func(v *variantSpec) bool { return len(v.guardedFrames()) > 0 }
	return s.LockOnly != "" || slices.ContainsFunc(s.Variants, hasGuardedFrames)
}

// passThrough reports whether the profile only passes on the caller's bytes, and so knows nothing about the device.
func (s *fileSpec) passThrough() bool {
	knowsBytes := func(v *variantSpec) bool {
		return len(v.essentialFrames()) > 0 ||
			slices.ContainsFunc(v.Commands, func(c *commandSpec) bool { return !c.raw() })
	}
	return s.LockOnly == "" && len(s.Readings) == 0 && !slices.ContainsFunc(s.Variants, knowsBytes)
}

func (s *fileSpec) forbids(service, characteristic ble.UUID) bool {
	covers := func(f endpoint.Forbidden) bool { return f.Covers(service, characteristic) }
	return slices.ContainsFunc(s.Forbidden, covers)
}

// writes reports whether any variant or query sends a frame to the named endpoint.
func (s *fileSpec) writes(name scalar.Identifier) bool {
	goesThere := func(f *frame.Template) bool { return f.Target() == name }
	return slices.ContainsFunc(s.queryFrames(), goesThere) ||
		slices.ContainsFunc(s.Variants, func(v *variantSpec) bool { return slices.ContainsFunc(v.frames(), goesThere) })
}

// queryFrames lists the frames that ask the device for something.
func (s *fileSpec) queryFrames() []*frame.Template {
	return append(s.Product.Steps().Writes(), queriesOf(s.Readings)...)
}

// guardedFrames lists the frames that can start something that is not benign.
func (b *behaviour) guardedFrames() (frames []*frame.Template) {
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

// essentialFrames lists the frames of everything except commands. A device is driven only if it has a writable endpoint
// for all of them.
func (b *behaviour) essentialFrames() []*frame.Template {
	frames := slices.Concat(b.Startup.Writes(), b.Stop)
	for _, o := range b.Outputs {
		frames = append(append(frames, o.Send...), o.Off...)
	}
	return frames
}

func (b *behaviour) frames() []*frame.Template {
	frames := b.essentialFrames()
	for _, c := range b.Commands {
		frames = append(frames, c.Send...)
	}
	return frames
}

const profileIDPattern = `^[a-z0-9][a-z0-9-]{0,63}$`

var profileIDSyntax = scalar.LazyRegexp(profileIDPattern)

type profileID string

func (i *profileID) UnmarshalText(text []byte) error {
	*i = profileID(text)
	if !profileIDSyntax().Match(text) {
		return yamlfile.Invalid("%s cannot be an id", ble.Quote(string(text))).
			WithHint("Use lower-case letters, digits and dashes, such as my-lamp.")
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
