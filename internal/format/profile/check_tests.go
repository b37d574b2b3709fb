package profile

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/decode"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/product"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/reading"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// runTests runs the file's tests. It also requires a test of the frames of every variant that can move or heat.
func (s *fileSpec) runTests() error {
	checksFrames := func(e *example.Expectation) bool { return len(e.Sends) > 0 }
	tried := map[*variantSpec]bool{}
	for _, t := range s.Tests {
		v, err := s.runTest(t)
		if err != nil {
			return t.Line.Blame(err)
		}
		tried[v] = tried[v] || slices.ContainsFunc(t.Expect, checksFrames)
	}
	for _, v := range s.Variants {
		if !tried[v] && v.Guarded() {
			models := cmp.Or(v.Models.String(), s.Name)
			return v.Line.Errorf("no test checks the bytes for %s, which can do harm", models).
				WithHint("Add an entry to `tests:`, with such a device and the frames that you expect.")
		}
	}
	return nil
}

// runTest runs one test, and returns the variant that its device turned out to be.
func (s *fileSpec) runTest(t *example.Test) (*variantSpec, error) {
	if err := t.Device.CheckReferences(s.Endpoints); err != nil {
		return nil, err
	}
	p := s.profile("")
	e := example.New(t.Device, s.Endpoints)
	d, err := p.identifyExample(context.Background(), e)
	seen := match.Prepare(e.Advertisement())
	// Identify never returns a device that only advertises, or one that is only locked.
	onlyAdvertises := len(s.Endpoints) == 0 && s.fitsAdvertisement(seen)
	onlyLocked := s.LockOnly != "" && s.lockScore(seen, e.Table()) != match.NoFit
	if onlyAdvertises || onlyLocked {
		d, err = newDevice(p.applyTo(seen, nil), s.Variants[0], product.ID{})
	}
	switch {
	case err != nil:
		return nil, yamlfile.Invalid("%s", ble.AsError(err).Message).
			WithHint("Check the test's `values:` and `notifies:`, and the profile's `product:`, `startup:` and `stop:`.")
	case d == nil:
		return nil, yamlfile.Invalid("the profile does not match the test's device").
			WithHint("Give the device the name or data that `match:` and a variant ask for.")
	case t.Capability != "" && t.Capability != d.Capability:
		const problem = "the test expects the capability %s, and gets %s"
		return nil, yamlfile.Invalid(problem, ble.Quote(t.Capability), ble.Quote(d.Capability))
	}
	if err := cmp.Or(d.CheckStartUp(t.Startup), d.CheckFrames()); err != nil {
		return nil, err
	}
	if t.Advertises != nil {
		if err := checkShown(t.Advertises, setOf(p).advertisedReadings(e.Advertisement(), e.Key)...); err != nil {
			return nil, err
		}
	}
	for _, expected := range t.Expect {
		if err := d.checkExpectation(expected); err != nil {
			return nil, expected.Line.Blame(err)
		}
	}
	return d.variant, nil
}

// identifyExample is IdentifyExample as if p were the only profile.
func (p *Profile) identifyExample(ctx context.Context, e example.Device) (*Device, error) {
	return setOf(p).IdentifyExample(ctx, e)
}

// IdentifyExample identifies a test's device, asks it for its model if that is needed, and starts it up.
func (s *Set) IdentifyExample(ctx context.Context, e example.Device) (*Device, error) {
	d, err := s.Identify(ctx, e.Advertisement(), e.Table(), e.Read)
	if err != nil {
		return nil, err
	}
	return s.MakeReady(ctx, d, e.Port())
}

func (d *Device) checkExpectation(expected *example.Expectation) error {
	if expected.Reading != "" {
		return d.Profile.checkReading(expected)
	}
	return d.CheckExpectation(expected)
}

func (p *Profile) checkReading(expected *example.Expectation) error {
	r := lists.First(p.spec.Readings, func(r *reading.Reading) bool { return r.Name == expected.Reading })
	if r == nil {
		return scalar.CheckDeclared("reading", p.Readings(), string(expected.Reading))
	}
	return checkShown([]string{expected.Shows}, r.Decode(expected.Hex))
}

// checkShown compares decoded values with the text that a test expects of each.
func checkShown(expected []string, values ...*decode.Value) error {
	shown := lists.Map(values, (*decode.Value).String)
	if len(values) == 0 || values[0] == nil {
		shown = []string{"nothing"}
	}
	if !slices.Equal(shown, expected) {
		const problem = "the test expects %q, and the profile shows %q"
		return yamlfile.Invalid(problem, strings.Join(expected, " and "), strings.Join(shown, " and ")).
			WithHint("Check both against the device's own display.")
	}
	return nil
}
