package profile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// LowerClassLock is what the owner unlocks on a device to use a profile that lowers its class. No output's
// lock can have this name, since it has a dash.
const LowerClassLock = "lower-class"

// lowered says how the owner's profile of d treats a device as safer than the shipped profiles know it to be.
func (s *Set) lowered(ctx context.Context, d *Device, adv ble.Advertisement, table *ble.Table, read readFunc) (clauses []string) {
	seen := sight(adv)
	for _, known := range slices.Concat(s.profiles, s.replaced) {
		if known.File != "" || !known.Guarded() {
			continue
		}
		// A hidden name is reason to lock raw writes, but not to say that a shipped profile knows the device.
		if known.ID != d.Profile.ID && known.spec.fit(seen, table) < 0 && !known.spec.suggestedBy(table, false) {
			continue
		}
		clauses = append(clauses, d.belowClassOf(known)...)
		for _, model := range known.models(ctx, adv, table, read) {
			clauses = append(clauses, d.belowOutputsOf(model)...)
		}
	}
	return withoutRepeats(clauses)
}

func withoutRepeats(list []string) (kept []string) {
	for _, item := range list {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// models is the profile as it applies to a device, or if there is no telling which model that is, each that it may be.
func (p *Profile) models(ctx context.Context, adv ble.Advertisement, table *ble.Table, read readFunc) (models []*Device) {
	m := match{profile: p, endpoints: p.spec.locate(table)}
	if d, err := m.device(ctx, adv, read); err == nil && d != nil {
		return []*Device{d}
	}
	for _, v := range p.spec.Variants {
		if d, err := newDevice(p, v, m.endpoints, nil); err == nil {
			models = append(models, d)
		}
	}
	return models
}

// belowClassOf finds what has a lower class than the device. Nothing on a device that moves is benign,
// since nothing here can tell what a new frame does.
func (d *Device) belowClassOf(known *Profile) (clauses []string) {
	least := Body
	if known.LockOnly() == Hazard {
		least = Hazard
	}
	check := func(kind, name string, class Class) {
		if class.danger() < least.danger() {
			clauses = append(clauses, fmt.Sprintf("its %s %s is %s, and the shipped profile %s knows the device as %s",
				kind, name, class, known.ID, least))
		}
	}
	for _, o := range d.Outputs {
		check("output", o.Name, o.Class)
	}
	for _, c := range d.Commands {
		check("command", c.Name, c.Class)
	}
	return clauses
}

// belowOutputsOf finds a shipped output that d runs with fewer limits. It goes by name and by frames, so
// that neither a new name nor a new encoding is enough to hide that.
func (d *Device) belowOutputsOf(model *Device) (clauses []string) {
	for _, known := range model.variant.Outputs {
		running := model.framesThatRun(known)
		runs := func(frames []program.Frame) bool {
			return slices.ContainsFunc(frames, func(f program.Frame) bool { return running[keyOf(f)] })
		}
		what := fmt.Sprintf("the %s output %s of the shipped profile %s", known.Class, known.Name, model.Profile.ID)
		for _, o := range d.variant.Outputs {
			switch {
			case o.Class == Benign || o.Undrivable: // belowClassOf reports the first, and the second never runs
			case known.Undrivable && o.Name == known.Name:
				clauses = append(clauses, fmt.Sprintf("it drives %s, which that profile keeps off", what))
			case o.Class.danger() < known.Class.danger() && (o.Name == known.Name || runs(d.allRunningFrames(o))):
				clauses = append(clauses, fmt.Sprintf("its output %s is %s, and runs %s", o.Name, o.Class, what))
			}
		}
		for _, c := range d.commands {
			if c.Class != Benign && d.commandMayRun(c, running) {
				clauses = append(clauses, fmt.Sprintf("its command %s has no timer, and can run %s", c.Name, what))
			}
		}
		if runs(d.startup) || runs(d.stop) {
			clauses = append(clauses, "its start-up or stop frames run "+what)
		}
	}
	return clauses
}

// allRunningFrames leaves errors to Compile, which refuses a level that cannot be rendered.
func (d *Device) allRunningFrames(o *outputSpec) []program.Frame {
	frames, _ := d.runningFrames(o)
	return frames
}

func (d *Device) framesThatRun(o *outputSpec) map[frameKey]bool {
	running := map[frameKey]bool{}
	for _, frame := range d.allRunningFrames(o) {
		if !hasFrame(d.stop, frame) {
			running[keyOf(frame)] = true
		}
	}
	return running
}

// commandMayRun reports whether c sends one of the running frames, or has an argument that reaches their endpoint.
func (d *Device) commandMayRun(c *commandSpec, running map[frameKey]bool) bool {
	for _, f := range c.Send {
		if len(variablesOf(f)) == 0 {
			frames, err := d.endpoints.render([]*frameSpec{f}, nil)
			if err == nil && running[keyOf(frames[0])] {
				return true
			}
			continue
		}
		for key := range running {
			if key.Endpoint == d.endpoints[f.target()].endpoint() {
				return true
			}
		}
	}
	return false
}

// CheckClass refuses an owner's profile that lowers the class of a device that a shipped profile knows. With no
// device at hand, it tries those of the profile's tests and rules, and the shipped names that its patterns fit.
func CheckClass(p *Profile) error {
	included, err := shipped()
	if err != nil {
		return err
	}
	ctx, alone, known := context.Background(), &Set{profiles: []*Profile{p}}, &Set{profiles: included}
	var clauses []string
	for _, e := range slices.Concat(p.Examples(), p.spec.devicesOfRules(included)) {
		if d, err := alone.Identify(ctx, e.advertisement(), e.table(), e.read); err == nil && d != nil {
			clauses = append(clauses, known.lowered(ctx, d, e.advertisement(), e.table(), e.read)...)
		}
	}
	if len(clauses) == 0 {
		return nil
	}
	return ble.Errorf(ble.GuardDenied, "%s lowers the class of a device that moves or heats: %s",
		p.File, strings.Join(withoutRepeats(clauses), "; ")).
		With("path", p.File).With("lock", LowerClassLock).
		WithHint("Raise the class. As it is, the profile drives such a device only after `gattkeeper grant DEVICE --unlock %s`.",
			LowerClassLock)
}

// devicesOfRules makes up a device for each name that a rule gives, and for each name of others that it fits.
func (s *fileSpec) devicesOfRules(others []*Profile) (devices []Example) {
	var otherNames []namePattern
	for _, other := range others {
		for _, rule := range other.spec.Match {
			otherNames = append(otherNames, rule.Names...)
		}
	}
	for _, rule := range s.Match {
		e := s.example(exampleSpec{})
		if rule.Service != nil {
			e = s.example(exampleSpec{ServiceUUIDs: []ble.UUID{*rule.Service}})
		}
		if d := rule.Data; d != nil {
			data := append(slices.Clone([]byte(d.Prefix)), make([]byte, max(int(d.Length)-len(d.Prefix), 0))...)
			if d.Company != nil {
				e.ManufacturerData[uint16(*d.Company)] = data
			} else {
				e.ServiceData[*d.Service] = data
			}
		}
		if len(rule.Names) == 0 {
			devices = append(devices, e)
		}
		for _, name := range slices.Concat(rule.Names, otherNames) {
			e.Name = name.written
			if sight(e.advertisement()).fits(rule.Names) > 0 {
				devices = append(devices, e)
			}
		}
	}
	return devices
}
