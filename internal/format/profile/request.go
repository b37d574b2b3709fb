package profile

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const defaultMode = 1

// Request asks for one or two outputs to follow a series of levels.
type Request struct {
	// Output is the profile's first if empty.
	Output string
	// Mode is the output's default if 0.
	Mode int
	// BuiltInMode asks for a mode rather than a level. With no Output, it takes the output
	// that has only modes, or else the first that has any. With no Points, it takes the lowest step.
	BuiltInMode bool
	Points      []Point
	Loop        bool
	// Previous lists the outputs that earlier programs may have left on.
	Previous []string

	// atLeastFirstStep is for a profile's own tests, which send nothing, and may name the first step by any lower level.
	atLeastFirstStep bool
}

// Point is one state of a request, in percent of each output's usable range.
type Point struct {
	Primary float64
	// Secondary drives the second output that has a level, or the first if Output names the second. Nil is off.
	Secondary *float64
	// Hold is how long it lasts, or 0 for until the deadline.
	Hold time.Duration
}

// tracksOf finds the outputs that req names, and refuses what no limits could allow.
func (d *Device) tracksOf(req Request) ([]*track, error) {
	output, err := d.primaryOf(req)
	if err != nil {
		return nil, err
	}
	mode, err := modeOf(output, req)
	if err != nil {
		return nil, err
	}
	if err := checkPoints(output, req); err != nil {
		return nil, err
	}
	primary := &track{output: output, mode: mode, percents: mapped(req.Points, func(p Point) float64 { return p.Primary })}
	primary.atLeastFirstStep = req.atLeastFirstStep
	if len(req.Points) == 0 {
		primary.percents, primary.atLeastFirstStep = []float64{lowestStep}, true
	}
	if !slices.ContainsFunc(req.Points, func(p Point) bool { return p.Secondary != nil }) {
		return []*track{primary}, nil
	}
	second := d.variant.secondaryTo(output)
	if second == nil {
		return nil, yamlfile.Invalid("%s has no second output to go with %s", d.Profile.Name, output.Name).WithHint("Leave out the secondary level.")
	}
	secondary := &track{output: second, mode: min(second.Modes, defaultMode), percents: make([]float64, len(req.Points))}
	secondary.atLeastFirstStep = req.atLeastFirstStep
	for i, point := range req.Points {
		if point.Secondary != nil {
			secondary.percents[i] = *point.Secondary
		}
	}
	return []*track{primary, secondary}, nil
}

func (d *Device) primaryOf(req Request) (*outputSpec, error) {
	outputs := d.variant.Outputs
	switch {
	case len(outputs) == 0:
		return nil, yamlfile.Invalid("%s has no outputs", d.Profile.Name).WithHint("Use its commands or readings, which the device's status lists.")
	case req.Output != "":
		if o := d.variant.output(identifier(folded(req.Output))); o != nil {
			return o, nil
		}
		names := mapped(d.Outputs, func(o Output) string { return o.Name })
		return nil, yamlfile.Invalid("%s has no output %s", d.Profile.Name, ble.Quote(req.Output)).With("outputs", names).WithHint("%s", spelling.Hint(req.Output, names))
	case req.BuiltInMode:
		return cmp.Or(first(outputs, (*outputSpec).modeOnly), first(outputs, func(o *outputSpec) bool { return o.Modes > 0 }), outputs[0]), nil
	}
	return outputs[0], nil
}

// folded is a name as a profile spells it.
func folded(name string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_")
}

func (b *behaviour) secondaryTo(primary *outputSpec) *outputSpec {
	withLevels := slices.DeleteFunc(slices.Clone(b.Outputs), (*outputSpec).modeOnly)
	switch {
	case primary.modeOnly() || len(withLevels) < 2:
		return nil
	case primary == withLevels[1]:
		return withLevels[0]
	}
	return withLevels[1]
}

func modeOf(o *outputSpec, req Request) (int, error) {
	switch {
	case o.Modes == 0 && (req.Mode != 0 || req.BuiltInMode):
		return 0, yamlfile.Invalid("the output %s has no modes", o.Name).WithHint("Set a level with no mode, or play a sequence of levels.")
	case req.Mode < 0 || req.Mode > o.Modes:
		return 0, yamlfile.Invalid("the output %s has no mode %d", o.Name, req.Mode).WithHint("Give a mode from 1 to %d.", o.Modes)
	}
	return cmp.Or(req.Mode, min(o.Modes, defaultMode)), nil
}

func checkPoints(o *outputSpec, req Request) error {
	if len(req.Points) == 0 && !req.BuiltInMode {
		return yamlfile.Invalid("no level is given").WithHint("Give at least one, from 0 to 100 percent.")
	}
	for _, point := range req.Points {
		for _, percent := range []*float64{&point.Primary, point.Secondary} {
			if percent != nil && !(*percent >= 0 && *percent <= 100) {
				return yamlfile.Invalid("%v is not a level", *percent).WithHint("Give a percentage from 0 to 100.")
			}
		}
		if point.Hold < 0 {
			return yamlfile.Invalid("a step cannot last %v", point.Hold).WithHint("Give a time above zero.")
		}
		if o.modeOnly() && point.Primary > 0 {
			return yamlfile.Invalid("the output %s has modes but no level, so it cannot keep to %v%%", o.Name, point.Primary).WithHint("Set a mode, with no level.")
		}
	}
	return nil
}
