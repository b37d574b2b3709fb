package profiletest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// Decoder says what the bytes that a device receives would make it do. It works for any profile, even one whose frames
// are scrambled or encrypted, since it looks each frame up in a table of the device's states.
//
// The table comes from the profile, one steady state at a time and with no limits. It therefore shows whether the right
// state was sent, and not whether the profile has the right bytes for that state. The profile's own tests show that, as
// does the family's meter if it has one.
type Decoder struct {
	t        testing.TB
	subject  Subject
	meanings map[FrameID]*Meaning
	// counted has one frame for each way in which a counter and a checksum are laid out.
	counted map[string]program.Frame
}

// FrameID identifies a frame by its characteristic and its bytes, with any counter at 0.
type FrameID string

// IDOf returns the FrameID of a frame.
func IDOf(f program.Frame) FrameID { return idOf(f.Characteristic, f.Bytes(0)) }

func idOf(characteristic ble.UUID, value []byte) FrameID {
	return FrameID(fmt.Sprintf("%x to %s", value, characteristic.Compact()))
}

// Meaning is what one frame does.
type Meaning struct {
	ID FrameID
	// Percents has the level of each output that the frame turns on. A frame that is sent in several states, such as a
	// fixed header, has only what they all have in common.
	Percents map[string]float64
	// Idle is true for a frame of the start-up, of the stop, or of an output that is off.
	Idle bool
	// Lock is that of the hazard command that sends the frame, if one does.
	Lock string

	// meter is nil unless the family has one, and the frame is an output's or the stop's.
	meter meter
}

// NewDecoder returns a Decoder that knows each step of each output alone, and the commands that need no arguments.
// There are too many other states to list, so Expect adds them as they are asked for.
func NewDecoder(t testing.TB, s Subject) *Decoder {
	d := &Decoder{t: t, subject: s, meanings: map[FrameID]*Meaning{}, counted: map[string]program.Frame{}}
	for _, o := range s.Drivable() {
		for _, reverse := range Directions(o) {
			for step := range max(o.Steps, 1) + 1 {
				d.learn(Alone(o, step, reverse), map[string]float64{o.Name: percentOf(step, o)})
			}
		}
	}
	// These come after the outputs, and take nothing from them. A stop that runs an output is then still seen to.
	queries, err := s.Device.QueryFrames()
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range append(queries, s.Device.StartUpFrames()...) {
		meaning, _ := d.add(f)
		meaning.Idle = true
	}
	for _, f := range s.Device.Stop() {
		meaning, _ := d.add(f)
		meaning.Idle = true
		meaning.meter = meterOf(s.Device.Profile.ID, f.Characteristic)
	}
	for _, c := range s.Device.Commands {
		plan, err := s.Device.CompileCommand(c.Name, nil, s.Unlimited())
		if err != nil {
			continue
		}
		for _, f := range plan.Program.Steps[0].Frames {
			if meaning, isNew := d.add(f); isNew || c.Lock == "" {
				meaning.Lock = c.Lock
			}
		}
	}
	return d
}

// Expect adds the states that a request asks for, whether or not any limits would allow them.
func (d *Decoder) Expect(req drive.Request) {
	plan, err := d.subject.Device.Compile(req, d.subject.Unlimited())
	if err != nil {
		return
	}
	// The plan only says which outputs are meant. Their steps are worked out here.
	outputs := make([]drive.Output, len(plan.Applied))
	for i, applied := range plan.Applied {
		outputs[i] = d.output(applied.Output)
	}
	switch {
	case len(req.Levels) > 0:
		req.Levels = maps.Clone(req.Levels)
		for _, o := range outputs {
			req.Levels[o.Name] = onAStep(req.Levels[o.Name], o)
		}
		d.learn(req, req.Levels)
	case len(req.Points) == 0:
		d.learn(req, map[string]float64{outputs[0].Name: percentOf(1, outputs[0])})
	}
	for _, point := range req.Points {
		steady := drive.Point{Primary: onAStep(point.Primary, outputs[0])}
		percents := map[string]float64{outputs[0].Name: steady.Primary}
		if len(outputs) > 1 {
			steady.Secondary = new(0.0)
			if point.Secondary != nil {
				steady.Secondary = new(onAStep(*point.Secondary, outputs[1]))
			}
			percents[outputs[1].Name] = *steady.Secondary
		}
		state := req
		state.Points = []drive.Point{steady}
		d.learn(state, percents)
	}
}

// learn records that the frames of a steady request hold the outputs at those percentages.
func (d *Decoder) learn(steady drive.Request, percents map[string]float64) {
	steady.Previous = nil
	plan, err := d.subject.Device.Compile(steady, d.subject.Unlimited())
	if err != nil {
		return // its frames stay unknown, which fails any test that sees them
	}
	on := maps.Clone(percents)
	maps.DeleteFunc(on, func(_ string, percent float64) bool { return percent == 0 })
	for _, f := range plan.Program.Steps[0].Frames {
		meaning, isNew := d.add(f)
		if isNew {
			meaning.Percents = maps.Clone(on)
			meaning.meter = meterOf(d.subject.Device.Profile.ID, f.Characteristic)
		}
		for name, percent := range meaning.Percents {
			meaning.Percents[name] = min(percent, on[name])
		}
		maps.DeleteFunc(meaning.Percents, func(_ string, percent float64) bool { return percent == 0 })
		meaning.Idle = meaning.Idle || len(on) == 0
	}
}

func (d *Decoder) add(f program.Frame) (meaning *Meaning, isNew bool) {
	id := IDOf(f)
	if known := d.meanings[id]; known != nil {
		return known, false
	}
	if f.CounterAt != nil {
		d.counted[fmt.Sprint(f.Characteristic, len(f.Value), *f.CounterAt, f.Checksum)] = f
	}
	d.meanings[id] = &Meaning{ID: id}
	return d.meanings[id], true
}

// Decode returns the meaning of a write, or nil if it belongs to no known state.
func (d *Decoder) Decode(characteristic ble.UUID, value []byte) *Meaning {
	if meaning := d.meanings[idOf(characteristic, value)]; meaning != nil {
		return meaning
	}
	for _, layout := range slices.Sorted(maps.Keys(d.counted)) {
		if f := d.counted[layout]; f.Characteristic == characteristic && len(f.Value) == len(value) {
			f.Value = value
			if meaning := d.meanings[IDOf(f)]; meaning != nil {
				return meaning
			}
		}
	}
	return nil
}

// Demands lists what a frame asks of whatever moves or heats, first by its meaning and then by the family's meter. A
// command has no level, so its Demand has only its lock.
func (d *Decoder) Demands(meaning *Meaning, value []byte) (demands []Demand) {
	for name, percent := range meaning.Percents {
		if o := d.output(name); o.Class != drive.Benign {
			demands = append(demands, Demand{percent, o.Lock})
		}
	}
	if meaning.Lock != "" {
		demands = append(demands, Demand{0, meaning.Lock})
	}
	if meaning.meter == nil {
		return demands
	}
	productID := *cmp.Or(d.subject.Device.ProductID, new(-1))
	metered := meaning.meter(d.subject.Example.Name, productID, value)
	if len(metered) == 0 {
		d.t.Fatalf("the family's meter does not know the frame %s", meaning.ID)
	}
	return append(demands, slices.DeleteFunc(metered, func(m Demand) bool { return m.Percent == 0 })...)
}

func (d *Decoder) output(name string) drive.Output {
	outputs := d.subject.Device.Outputs
	return outputs[slices.IndexFunc(outputs, func(o drive.Output) bool { return o.Name == name })]
}

// percentOf returns a step as a percentage. An output that has only modes is on at step 1, with no level to measure.
func percentOf(step int, o drive.Output) float64 {
	if o.Steps == 0 {
		return float64(step) * lowestStep
	}
	return float64(step) * 100 / float64(o.Steps)
}

// onAStep rounds a percentage down to a step, except that anything above zero gets at least the first step.
func onAStep(percent float64, o drive.Output) float64 {
	if percent == 0 {
		return 0
	}
	step := 1
	for step < o.Steps && percentOf(step+1, o) <= percent {
		step++
	}
	return percentOf(step, o)
}
