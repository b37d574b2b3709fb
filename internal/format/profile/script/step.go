// Package script holds the conversations that a profile has with a device by itself: its start-up, and the query that
// tells its model. A script is a short list of steps with no loop, so its length and its time are bounded.
package script

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/endpoint"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const (
	maxSteps  = 64
	maxTries  = 5
	maxRandom = 32
	// maxTime bounds the waits of a whole script, so that a call which needs it ends before its client gives up.
	maxTime = 45 * time.Second
	// ownersWait is how long the owner has to do what is asked, unless the profile says otherwise.
	ownersWait = 30 * time.Second
)

// Step is one thing that a script does. If it is a frame, that is written, unless the step keeps it.
type Step struct {
	Line yamlfile.Line
	frame.Template
	Subscribe   scalar.Identifier `yaml:"subscribe" jsonschema:"An endpoint to subscribe to."`
	Unsubscribe scalar.Identifier `yaml:"unsubscribe" jsonschema:"An endpoint to unsubscribe from."`
	Read        scalar.Identifier `yaml:"read" jsonschema:"An endpoint to read."`
	Advertised  *match.Data       `yaml:"advertised" jsonschema:"Advertised data to keep. It is empty if the device has none."`
	Random      int               `yaml:"random" jsonschema:"How many random bytes to keep."`
	Expect      *Awaited          `yaml:"expect" jsonschema:"A message to wait for."`
	Wait        time.Duration     `yaml:"wait" jsonschema:"How long to pause."`
	Keep        scalar.Identifier `yaml:"keep" jsonschema:"The variable that holds the step's bytes from then on. A frame that is kept is not written."`
	Number      *scalar.Number    `yaml:"number" jsonschema:"Keep this number from the bytes, in their place."`
}

// Awaited is a message that a script waits for.
type Awaited struct {
	frame.Message
	Decrypt *frame.Cipher `yaml:"decrypt" jsonschema:"How each message is encrypted."`
	Pattern *Pattern      `yaml:"pattern" jsonschema:"A regular expression that it must fit. If that has a group in brackets, only that part is kept."`
	Tries   int           `yaml:"tries" jsonschema:"How many times in all to send the frame before, if no answer comes."`
	Ask     string        `yaml:"ask" jsonschema:"What the owner must do first, such as: press its power button."`
}

// Pattern is a regular expression.
type Pattern struct{ compiled *regexp.Regexp }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pattern) UnmarshalText(text []byte) (err error) {
	if p.compiled, err = regexp.Compile(string(text)); err != nil {
		return yamlfile.Invalid("%s", ble.CleanText(err.Error())).WithHint("Write it in RE2 syntax, in single quotes.")
	}
	return nil
}

// Validate implements yamlfile.Validator.
func (e *Awaited) Validate() error {
	if e.Tries < 0 || e.Tries > maxTries {
		return yamlfile.Invalid("`tries:` must be from 1 to %d", maxTries)
	}
	return e.Check(maxTime)
}

func (e *Awaited) wait() time.Duration {
	if e.Ask != "" {
		return cmp.Or(e.Within, ownersWait)
	}
	return cmp.Or(e.Within, frame.DefaultWait)
}

// Validate implements yamlfile.Validator.
func (s *Step) Validate() error {
	mustKeep := s.Advertised != nil || s.Random != 0
	mayKeep := mustKeep || !s.IsEmpty() || s.Read != "" || s.Expect != nil
	actions := []bool{
		!s.IsEmpty(), s.Subscribe != "", s.Unsubscribe != "", s.Read != "", s.Advertised != nil, s.Random != 0,
		s.Expect != nil, s.Wait != 0,
	}
	switch {
	case len(slices.DeleteFunc(actions, func(given bool) bool { return !given })) != 1:
		return yamlfile.Invalid("a step does exactly one thing").
			WithHint("Give it one of hex, text, subscribe, unsubscribe, read, advertised, random, expect and wait.")
	case s.Wait < 0 || s.Random < 0 || s.Random > maxRandom:
		return yamlfile.Invalid("a wait must be above zero, and `random:` from 1 to %d", maxRandom)
	case s.Keep == "" && (mustKeep || s.Number != nil):
		return yamlfile.Invalid("nothing keeps this step's value").WithHint("Name a variable for it with `keep:`.")
	case s.Keep != "" && !mayKeep:
		return yamlfile.Invalid("this step has no value to keep").WithHint("Remove `keep:`.")
	case !s.isWrite() && (s.To != "" || s.Reply != nil), s.IsEmpty() && (s.Scramble != nil || s.Encrypt != nil):
		return yamlfile.Invalid("this step has a key that only a frame which is written can have")
	case s.IsEmpty():
		return nil
	}
	return s.Template.Validate()
}

func (s *Step) isWrite() bool { return !s.IsEmpty() && s.Keep == "" }

// source returns the endpoint that the step reads or listens to, or "".
func (s *Step) source() scalar.Identifier {
	if s.Expect != nil {
		return s.Expect.Source()
	}
	return cmp.Or(s.Subscribe, s.Unsubscribe, s.Read)
}

// Script is steps that are taken in order.
type Script []*Step

// Validate implements yamlfile.Validator.
func (steps Script) Validate() error {
	var longest time.Duration
	subscribed := map[scalar.Identifier]bool{}
	for i, s := range steps {
		longest += min(s.Wait, maxTime+1)
		switch e := s.Expect; {
		case (e != nil || s.Unsubscribe != "") && !subscribed[s.source()]:
			return s.Line.Errorf("no earlier step subscribes to %s", s.source()).
				WithHint("Add {subscribe: %s} before the frame that the device answers.", s.source())
		case e != nil && e.Tries > 1 && !steps[i-1].isWrite():
			return s.Line.Errorf("`tries:` repeats the step before, which is not a frame that is written")
		case e != nil:
			longest += e.wait() * time.Duration(max(e.Tries, 1))
		case s.Subscribe != "" || s.Unsubscribe != "":
			subscribed[s.source()] = s.Subscribe != ""
		case s.Reply != nil:
			longest += cmp.Or(s.Reply.Within, frame.DefaultWait)
		}
	}
	if longest > maxTime || len(steps) > maxSteps && !steps.OnlyWrites() {
		return yamlfile.Invalid("there can be %d steps, which wait for at most %v in all", maxSteps, maxTime).
			WithHint("Shorten each `wait:` and `within:`.")
	}
	return nil
}

// CheckReferences returns an error if a step names an undeclared endpoint, or uses a variable that is neither in scope
// nor kept by an earlier step.
func (steps Script) CheckReferences(endpoints endpoint.Map, scope ...string) error {
	scope = slices.Clone(scope)
	for _, s := range steps {
		err := cmp.Or(
			endpoints.CheckDeclared(s.source()),
			scalar.CheckDeclared("variable", scope, frame.Variables(&s.Template)...),
		)
		if err == nil && s.isWrite() {
			err = frame.CheckReferences([]*frame.Template{&s.Template}, endpoints, scope...)
		}
		if s.Keep != "" {
			scope = append(scope, string(s.Keep))
			err = cmp.Or(err, scalar.CheckDistinct("variable", scope))
		}
		if err != nil {
			return s.Line.Blame(err)
		}
	}
	return nil
}

// Kept lists the variables that the steps keep.
func (steps Script) Kept() (names []string) {
	for _, s := range steps {
		if s.Keep != "" {
			names = append(names, string(s.Keep))
		}
	}
	return names
}

// Writes lists the frames that the steps may write.
func (steps Script) Writes() (frames []*frame.Template) {
	for _, s := range steps {
		if s.isWrite() {
			frames = append(frames, &s.Template)
		}
	}
	return frames
}

// OnlyWrites reports whether the steps do nothing but write, so that a list of frames can stand in for them.
func (steps Script) OnlyWrites() bool { return len(steps.Writes()) == len(steps) }

// Expects reports whether a step waits for a message from the device.
func (steps Script) Expects() bool {
	return slices.ContainsFunc(steps, func(s *Step) bool { return s.Expect != nil })
}

// Listens reports whether a step reads an endpoint or subscribes to it.
func (steps Script) Listens(name scalar.Identifier) bool {
	return slices.ContainsFunc(steps, func(s *Step) bool { return s.source() == name })
}

// Asks returns what the owner may have to do for the steps to succeed, or "".
func (steps Script) Asks() string {
	for _, s := range steps {
		if s.Expect != nil && s.Expect.Ask != "" {
			return s.Expect.Ask
		}
	}
	return ""
}

// Suits reports whether a device has the endpoints that the steps are sure to need. One that only some answer would
// call for is missed when its step is taken.
func (steps Script) Suits(declared endpoint.Map, endpoints endpoint.Located) bool {
	lacksSource := func(s *Step) bool {
		applies, isKnown := s.AppliesTo(declared, endpoints)
		return applies && isKnown && !s.canUse(endpoints)
	}
	return frame.Writable(steps.Writes(), declared, endpoints) && !slices.ContainsFunc(steps, lacksSource)
}

// canUse reports whether the device has the step's source, if the step has one.
func (s *Step) canUse(endpoints endpoint.Located) bool {
	c := endpoints[s.source()].Found
	return s.source() == "" || c != nil && (s.Read != "" || c.Subscribable())
}
