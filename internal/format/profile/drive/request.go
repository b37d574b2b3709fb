package drive

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const defaultMode = 1

// Request asks for one or two outputs to follow a series of Points, or for any number of outputs to hold Levels.
type Request struct {
	// Output names the output to drive. If it is empty, the profile's first is used.
	Output string
	// Mode is the mode to run it in. If it is 0, the output's default is used.
	Mode int
	// BuiltInMode asks for a mode rather than a level. If Output is empty, it selects the output that has only modes,
	// or else the first that has any. If Points is empty, the output runs at its first step.
	BuiltInMode bool
	Points      []Point
	Loop        bool
	// Levels has a percentage for each output, by name. It takes the place of Output, BuiltInMode and Points. Mode is
	// then for each of these outputs that has modes.
	Levels map[string]float64
	// Reverse turns each reversible output of the request the other way.
	Reverse bool
	// Previous lists the outputs that earlier programs may have left on.
	Previous []string

	// atLeastFirstStep rounds a level below the first step up to that step. Only a profile's own tests set it, and they
	// send nothing to a device.
	atLeastFirstStep bool
}

// Point is one state of a request, in percent of each output's usable range.
type Point struct {
	Primary float64
	// Secondary is for the second output that has levels, or for the first if Output names the second. If it is nil,
	// that output is off.
	Secondary *float64
	// Hold is how long the point lasts. If it is 0, the point lasts until the deadline.
	Hold time.Duration
}

// SecondaryOrZero returns the secondary level, or 0 if the point has none.
func (p Point) SecondaryOrZero() float64 {
	if p.Secondary == nil {
		return 0
	}
	return *p.Secondary
}

// Suits reports whether a model has the outputs, the mode and the direction that the request asks for, whatever its
// limits. Some clients fill in every parameter, so a second output that stays off, and the default mode, ask for nothing.
func (req Request) Suits(model Variant) bool {
	withLevels := slices.DeleteFunc(slices.Clone(model.Outputs), func(o Output) bool { return o.Steps == 0 })
	turnsOnSecond := func(p Point) bool { return p.SecondaryOrZero() > 0 }
	if len(withLevels) < 2 && slices.ContainsFunc(req.Points, turnsOnSecond) {
		return false
	}
	if req.Reverse && !slices.ContainsFunc(model.Outputs, func(o Output) bool { return o.Reversible }) {
		return false
	}
	for name := range req.Levels {
		if !slices.ContainsFunc(model.Outputs, func(o Output) bool { return o.Name == string(scalar.Fold(name)) }) {
			return false
		}
	}
	needsMode := req.BuiltInMode || req.Mode > defaultMode
	return slices.ContainsFunc(model.Outputs, func(o Output) bool {
		return (req.Output == "" || o.Name == string(scalar.Fold(req.Output))) && (!needsMode || o.Modes >= req.Mode)
	})
}

// IsZero reports whether every level that the request gives is 0, so that it can start nothing on any model.
func (req Request) IsZero() bool {
	levels := slices.Collect(maps.Values(req.Levels))
	for _, p := range req.Points {
		levels = append(levels, p.Primary, p.SecondaryOrZero())
	}
	return len(levels) > 0 && !slices.ContainsFunc(levels, func(level float64) bool { return level != 0 })
}

// tracksOf returns a track for each output that req drives. It refuses a request that is invalid whatever the limits.
func (d *Driver) tracksOf(req Request) (tracks []*track, err error) {
	switch {
	case len(d.Outputs) == 0:
		return nil, yamlfile.Invalid("%s has no outputs", d.protocol.Name).
			WithHint("Use its commands or readings, which the device's status lists.")
	case len(req.Levels) > 0:
		tracks, err = d.tracksOfLevels(req)
	default:
		tracks, err = d.tracksOfPoints(req)
	}
	if err == nil {
		err = checkAlone(tracks)
	}
	if err == nil && req.Reverse {
		err = d.reverse(tracks)
	}
	return tracks, err
}

// checkAlone refuses a request that turns on an output which must run alone, together with another.
func checkAlone(tracks []*track) error {
	on := slices.DeleteFunc(slices.Clone(tracks), func(t *track) bool { return !t.asksOn() })
	if alone := lists.First(on, func(t *track) bool { return t.output.Alone }); alone != nil && len(on) > 1 {
		return yamlfile.Invalid("the output %s cannot run together with another", alone.output.Name).
			WithHint("Set one of them, and leave the others at 0.")
	}
	return nil
}

// tracksOfLevels returns a track for each of req.Levels, in the order of the profile's outputs.
func (d *Driver) tracksOfLevels(req Request) (tracks []*track, err error) {
	if req.Output != "" || req.BuiltInMode || len(req.Points) > 0 {
		return nil, yamlfile.Invalid("levels names its own outputs, so it cannot go with an output or another level").
			WithHint("Put every output in levels, or leave levels out.")
	}
	percents := map[*outputSpec]float64{}
	for _, name := range slices.Sorted(maps.Keys(req.Levels)) {
		o, err := d.outputNamed(name)
		if err != nil {
			return nil, err
		}
		if _, given := percents[o]; given {
			return nil, yamlfile.Invalid("the level of %s is given twice", o.Name).WithHint("Give it once.")
		}
		percents[o] = req.Levels[name]
		if err := checkPoints(o, Request{Points: []Point{{Primary: percents[o]}}}); err != nil {
			return nil, err
		}
	}
	for _, o := range d.behaviour.Outputs {
		if percent, given := percents[o]; given {
			t := &track{output: o, percents: []float64{percent}, atLeastFirstStep: req.atLeastFirstStep}
			tracks = append(tracks, t)
		}
	}
	return tracks, setModes(tracks, req)
}

// setModes gives the mode of req to each track that has modes. It is an error if a request that would run has a mode,
// and no output to take it.
func setModes(tracks []*track, req Request) (err error) {
	hasModes := func(t *track) bool { return t.output.Modes > 0 }
	if on := lists.First(tracks, (*track).asksOn); on != nil && !slices.ContainsFunc(tracks, hasModes) {
		_, err = modeOf(on.output, req)
	}
	for _, t := range tracks {
		if err == nil && hasModes(t) && t.asksOn() {
			t.mode, err = modeOf(t.output, req)
		}
	}
	return err
}

// reverse turns the reversible tracks the other way. It is an error if there is none, unless the request only turns
// outputs off, and so has no direction to get wrong.
func (d *Driver) reverse(tracks []*track) error {
	for _, t := range tracks {
		t.reversed = t.output.Reversible && t.asksOn()
	}
	on := lists.First(tracks, (*track).asksOn)
	if on == nil || slices.ContainsFunc(tracks, func(t *track) bool { return t.output.Reversible }) {
		return nil
	}
	refusal := yamlfile.Invalid("the output %s cannot be reversed", on.output.Name)
	if o := lists.First(d.behaviour.Outputs, func(o *outputSpec) bool { return o.Reversible }); o != nil {
		return refusal.WithHint("Leave out reverse, or set the output %s, which turns both ways.", o.Name)
	}
	return refusal.WithHint("Leave out reverse: no output of this device turns both ways.")
}

// tracksOfPoints returns the track of the primary output, and then that of the secondary one if a point sets it.
func (d *Driver) tracksOfPoints(req Request) ([]*track, error) {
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
	primary := &track{output: output, mode: mode, atLeastFirstStep: req.atLeastFirstStep}
	primary.percents = lists.Map(req.Points, func(p Point) float64 { return p.Primary })
	if len(req.Points) == 0 {
		primary.percents = []float64{lowestStep}
		primary.atLeastFirstStep = true
	}
	if !slices.ContainsFunc(req.Points, func(p Point) bool { return p.Secondary != nil }) {
		return []*track{primary}, nil
	}
	second := d.behaviour.secondaryTo(output)
	if second == nil {
		return nil, yamlfile.Invalid("%s has no second output to go with %s", d.protocol.Name, output.Name).
			WithHint("Leave out the secondary level.")
	}
	secondary := &track{output: second, mode: min(second.Modes, defaultMode), atLeastFirstStep: req.atLeastFirstStep}
	secondary.percents = lists.Map(req.Points, Point.SecondaryOrZero)
	return []*track{primary, secondary}, nil
}

func (d *Driver) primaryOf(req Request) (*outputSpec, error) {
	outputs := d.behaviour.Outputs
	switch {
	case req.Output != "":
		return d.outputNamed(req.Output)
	case req.BuiltInMode:
		hasModes := func(o *outputSpec) bool { return o.Modes > 0 }
		return cmp.Or(lists.First(outputs, (*outputSpec).modeOnly), lists.First(outputs, hasModes), outputs[0]), nil
	}
	return outputs[0], nil
}

func (d *Driver) outputNamed(name string) (*outputSpec, error) {
	if o := d.behaviour.output(scalar.Fold(name)); o != nil {
		return o, nil
	}
	names := lists.Map(d.Outputs, func(o Output) string { return o.Name })
	return nil, yamlfile.Invalid("%s has no output %s", d.protocol.Name, ble.Quote(name)).
		With("outputs", names).WithHint("%s", spelling.Hint(name, names))
}

// secondaryTo returns the output that takes a request's secondary level, or nil if there is none.
func (b *Behaviour) secondaryTo(primary *outputSpec) *outputSpec {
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
		return 0, yamlfile.Invalid("the output %s has no modes", o.Name).
			WithHint("Set a level with no mode, or play a sequence of levels.")
	case req.Mode < 0 || req.Mode > o.Modes:
		return 0, yamlfile.Invalid("the output %s has no mode %d", o.Name, req.Mode).
			WithHint("Give a mode from 1 to %d.", o.Modes)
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
			const problem = "the output %s has modes but no level, so it cannot keep to %v%%"
			return yamlfile.Invalid(problem, o.Name, point.Primary).WithHint("Set a mode, with no level.")
		}
	}
	return nil
}
