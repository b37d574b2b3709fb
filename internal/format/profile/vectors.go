package profile

import (
	"cmp"
	"context"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

type testSpec struct {
	Line       yamlfile.Line
	Device     exampleSpec   `yaml:"device,required" jsonschema:"A device that the profile must match. It has all of the profile's endpoints."`
	Capability string        `yaml:"capability" jsonschema:"The capability that it must report."`
	Expect     []*vectorSpec `yaml:"expect" jsonschema:"Requests and readings, each with its result."`
}

// vectorSpec is a request, made with no cap and nothing locked, or a reading.
type vectorSpec struct {
	Line      yamlfile.Line
	Output    string            `yaml:"output" jsonschema:"The output to set; the first by default."`
	Percent   *float64          `yaml:"percent" jsonschema:"Its level."`
	Secondary *float64          `yaml:"secondary" jsonschema:"The secondary level."`
	Mode      int               `yaml:"mode" jsonschema:"Its mode. With no percent, a built-in mode."`
	Command   string            `yaml:"command" jsonschema:"A command to run."`
	Arguments map[string]string `yaml:"arguments" jsonschema:"The command's arguments."`
	Sends     []*frameSpec      `yaml:"sends" jsonschema:"The frames that must result, with any counter at 0."`
	Reading   identifier        `yaml:"reading" jsonschema:"A reading to decode."`
	Hex       ble.Hex           `yaml:"hex" jsonschema:"The reading's bytes."`
	Shows     string            `yaml:"shows" jsonschema:"The reading as the command line prints it."`
}

// Validate implements yamlfile.Validator.
func (v *vectorSpec) Validate() error {
	sets := v.Percent != nil || v.Mode != 0
	switch {
	case sets == (v.Command != "" || v.Reading != ""), v.Command != "" && v.Reading != "", v.Secondary != nil && v.Percent == nil:
		return yamlfile.Invalid("an expectation needs one of `percent:` or `mode:`, `command:`, and `reading:`")
	case (v.Reading == "") != (len(v.Sends) > 0), (v.Reading == "") != (v.Shows == ""):
		return yamlfile.Invalid("a request needs `sends:`, and a reading needs `shows:`")
	}
	return nil
}

func (s *fileSpec) runTests() error {
	tried := map[*variantSpec]bool{}
	for _, t := range s.Tests {
		v, err := s.runTest(t)
		if err != nil {
			return t.Line.Blame(err)
		}
		tried[v] = tried[v] || slices.ContainsFunc(t.Expect, func(e *vectorSpec) bool { return len(e.Sends) > 0 })
	}
	for _, v := range s.Variants {
		if !tried[v] && len(v.guardedFrames()) > 0 {
			return v.Line.Errorf("no test checks the bytes for %s, which can do harm", cmp.Or(v.Models, s.Name)).
				WithHint("Add an entry to `tests:`, with such a device and the frames that you expect.")
		}
	}
	return nil
}

// runTest returns the variant that t tried, or nil for a device that only advertises.
func (s *fileSpec) runTest(t *testSpec) (*variantSpec, error) {
	for name := range t.Device.Values {
		if err := s.knownEndpoint(name); err != nil {
			return nil, err
		}
	}
	p, e := s.profile(""), s.example(t.Device)
	d, err := (&Set{profiles: []*Profile{p}}).Identify(context.Background(), e.advertisement(), e.table(), e.read)
	seen := sight(e.advertisement())
	if len(s.Endpoints) == 0 && s.candidate(seen) || s.LockOnly != "" && s.fit(seen, e.table()) >= 0 {
		d, err = newDevice(p, s.Variants[0], nil, nil)
	}
	switch {
	case err != nil:
		return nil, yamlfile.Invalid("%s", ble.AsError(err).Message).WithHint("Check the test's `values:`, and the profile's `product:`, `startup:` and `stop:`.")
	case d == nil:
		return nil, yamlfile.Invalid("the profile does not match the test's device").WithHint("Give the device the name or data that `match:` and a variant ask for.")
	case t.Capability != "" && t.Capability != d.Capability:
		return nil, yamlfile.Invalid("the test expects the capability %s, and gets %s", ble.Quote(t.Capability), ble.Quote(d.Capability))
	}
	if err := d.rehearse(); err != nil {
		return nil, err
	}
	for _, v := range t.Expect {
		if err := v.run(d); err != nil {
			return nil, v.Line.Blame(err)
		}
	}
	return d.variant, nil
}

func (v *vectorSpec) run(d *Device) error {
	if v.Reading != "" {
		return v.runReading(d.Profile)
	}
	if err := d.Profile.spec.checkFrames(v.Sends); err != nil {
		return err
	}
	want, err := d.endpoints.render(v.Sends, nil)
	if err != nil {
		return err
	}
	got, err := v.compile(d)
	if err == nil && !slices.EqualFunc(got, want, sameFrame) {
		err = yamlfile.Invalid("the test expects %s, and the profile sends %s", spell(want...), spell(got...)).WithHint("Check both against the device's own traffic.")
	}
	return err
}

func (v *vectorSpec) runReading(p *Profile) error {
	r := first(p.spec.Readings, func(r *readingSpec) bool { return r.Name == v.Reading })
	if r == nil {
		return known("reading", p.Readings(), string(v.Reading))
	}
	if got := r.decode(v.Hex).String(); got != v.Shows {
		return yamlfile.Invalid("the test expects %q, and the profile shows %q", v.Shows, got).WithHint("Check both against the device's own display.")
	}
	return nil
}

func (v *vectorSpec) compile(d *Device) ([]program.Frame, error) {
	var plan Plan
	var err error
	if v.Command != "" {
		args := map[string]any{}
		for name, value := range v.Arguments {
			args[name] = value
		}
		plan, err = d.CompileCommand(v.Command, args, d.unlimited())
	} else {
		req := Request{Output: v.Output, Mode: v.Mode, BuiltInMode: v.Percent == nil, atLeastFirstStep: true}
		if v.Percent != nil {
			req.Points = []Point{{Primary: *v.Percent, Secondary: v.Secondary}}
		}
		plan, err = d.Compile(req, d.unlimited())
	}
	if err != nil {
		return nil, yamlfile.Invalid("the test's request is refused: %s", ble.AsError(err).Message)
	}
	return plan.Program.Steps[0].Frames, nil
}

func (d *Device) unlimited() Limits {
	locks := slices.Concat(mapped(d.Outputs, func(o Output) string { return o.Lock }), mapped(d.Commands, func(c Command) string { return c.Lock }))
	return Limits{MaxPercent: 100, Unlocks: locks}
}
