package profile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// modelNames lists models by the names under which they are sold.
type modelNames []string

func (m modelNames) String() string { return strings.Join(m, ", ") }

// leftOutSpec is a group of models that a profile recognises and locks, and neither drives nor reads.
type leftOutSpec struct {
	Models modelNames          `yaml:"models,required" jsonschema:"The names of the models."`
	Why    string              `yaml:"why,required" jsonschema:"The reason, as a sentence."`
	Names  []match.NamePattern `yaml:"name" jsonschema:"The names that these models advertise. A device with one of them is never driven, and is told this reason."`
}

// Validate implements yamlfile.Validator.
func (l *leftOutSpec) Validate() error {
	if len(l.Models) == 0 || strings.TrimSpace(l.Why) == "" {
		return yamlfile.Invalid("an entry of `left_out:` needs at least one model, and a reason").
			WithHint("Write it as {models: [One, Two], why: No frame is known to stop them.}.")
	}
	return nil
}

// leftOutByName returns the entry of left_out that has the device's advertised name, or nil.
func (s *fileSpec) leftOutByName(seen match.Advertisement) *leftOutSpec {
	return lists.First(s.LeftOut, func(l *leftOutSpec) bool { return seen.NameScore(l.Names) > 0 })
}

// whyLeftOut returns the reason for which a device is left out, or "" if there is no telling which one applies.
func (s *fileSpec) whyLeftOut(seen match.Advertisement) string {
	if named := s.leftOutByName(seen); named != nil {
		return named.Why
	}
	// A profile that drives some models also leaves out those that it has never heard of, so even its only reason may
	// not be this device's.
	differs := func(l *leftOutSpec) bool { return l.Why != s.LeftOut[0].Why }
	if s.LockOnly == "" || len(s.LeftOut) == 0 || slices.ContainsFunc(s.LeftOut, differs) {
		return ""
	}
	return s.LeftOut[0].Why
}

// WhyNotDriven explains, for a device that a guarded profile recognises, why nothing drives it.
func (p *Profile) WhyNotDriven(adv ble.Advertisement) string {
	wording := "it is recognised as %s, which the profile %s only locks, whatever is granted"
	if p.Drives() {
		wording = "it is recognised as %s, but the profile %s leaves this model out, which no grant changes"
	}
	text := fmt.Sprintf(wording, p.Name, p.ID)
	if why := p.spec.whyLeftOut(match.Prepare(adv)); why != "" {
		return fmt.Sprintf("%s (%s)", text, strings.TrimRight(why, ". \n"))
	}
	return text
}
