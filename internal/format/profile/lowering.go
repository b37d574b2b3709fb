package profile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/example"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/match"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/product"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// lowerings compares d, which has an owner's profile, with the shipped profiles that know the device. It returns a
// clause for each way in which d treats the device as safer than they do.
func (s *Set) lowerings(
	ctx context.Context, d *Device, adv ble.Advertisement, table *ble.Table, read match.ReadFunc,
) (clauses []string) {
	seen := match.Prepare(adv)
	compared := append(s.near(seen, table), s.replaced...)
	if sameID := s.Named(d.Profile.ID); sameID != nil && !slices.Contains(compared, sameID) {
		compared = append(compared, sameID)
	}
	for _, known := range compared {
		if known.File != "" || !known.Guarded() {
			continue
		}
		// A hidden name is reason enough to lock raw writes, but not to say that a shipped profile knows the device.
		// That is why nameless is false here.
		knowsDevice := known.spec.lockScore(seen, table) != match.NoFit || known.spec.suggestedBy(table, false)
		if known.ID != d.Profile.ID && !knowsDevice {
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

// models returns the profile as it applies to a device. If the device's model cannot be told, it returns one Device for
// each variant.
func (p *Profile) models(
	ctx context.Context, adv ble.Advertisement, table *ble.Table, read match.ReadFunc,
) (models []*Device) {
	m := p.applyTo(match.Prepare(adv), table)
	if d, err := m.device(ctx, read); err == nil && d != nil && !d.MustBeAsked {
		return []*Device{d}
	}
	for _, v := range p.spec.Variants {
		if d, err := newDevice(m, v, product.ID{}); err == nil {
			models = append(models, d)
		}
	}
	return models
}

// belowClassOf returns a clause for each output and command whose class is lower than that of the device. Nothing on a
// device that moves may be benign, because there is no way to tell what an unknown frame does.
func (d *Device) belowClassOf(known *Profile) (clauses []string) {
	least := Body
	if known.LockOnly() == Hazard {
		least = Hazard
	}
	check := func(kind, name string, class Class) {
		if class.danger() < least.danger() {
			const clause = "its %s %s is %s, and the shipped profile %s knows the device as %s"
			clauses = append(clauses, fmt.Sprintf(clause, kind, name, class, known.ID, least))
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

// belowOutputsOf returns a clause for each output of a shipped model that d can run with fewer limits. It compares both
// names and frames, so that neither renaming the output nor writing its frames another way hides it.
func (d *Device) belowOutputsOf(model *Device) (clauses []string) {
	for _, known := range model.variant.Outputs {
		running := model.framesThatRun(known)
		runs := func(frames []program.Frame) bool {
			return slices.ContainsFunc(frames, func(f program.Frame) bool { return running[frame.KeyOf(f)] })
		}
		what := fmt.Sprintf("the %s output %s of the shipped profile %s", known.Class, known.Name, model.Profile.ID)
		if known.Undrivable && d.writesWhereHeldOff(model, known) {
			clauses = append(clauses, fmt.Sprintf("it writes to %s, which that profile keeps off", what))
		}
		for _, o := range d.variant.Outputs {
			switch {
			case o.Class == Benign || o.Undrivable: // belowClassOf reports a benign one, and an undrivable never runs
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
		if queries, _ := d.QueryFrames(); runs(queries) {
			clauses = append(clauses, "one of its queries runs "+what)
		}
	}
	return clauses
}

// writesWhereHeldOff reports whether d sends frames of its own to the characteristic of a model's undrivable output.
// That is one which the output's off frames go to, and no running frame does. Sending those off frames is allowed.
func (d *Device) writesWhereHeldOff(model *Device, undrivable *outputSpec) bool {
	carrier := model.variant.carrier(undrivable)
	heldOff := map[program.Endpoint]bool{}
	for _, f := range model.offFrames[carrier] {
		heldOff[f.Endpoint] = true
	}
	for _, f := range model.allRunningFrames(carrier) {
		delete(heldOff, f.Endpoint)
	}
	for _, c := range d.commands {
		if slices.ContainsFunc(
			c.Send,
			func(f *frame.Template) bool { return heldOff[d.endpoints[f.Target()].Endpoint()] },
		) {
			return true
		}
	}
	queries, _ := d.QueryFrames()
	sent := slices.Concat(d.startup, d.stop, queries)
	for _, o := range d.variant.Outputs {
		sent = append(sent, d.allRunningFrames(o)...)
	}
	return slices.ContainsFunc(sent, func(f program.Frame) bool {
		return heldOff[f.Endpoint] && !frame.Contains(model.offFrames[carrier], f)
	})
}

// allRunningFrames is runningFrames without its error. Ignoring that is safe, because Compile refuses a level that
// cannot be rendered.
func (d *Device) allRunningFrames(o *outputSpec) []program.Frame {
	frames, _ := d.runningFrames(o)
	return frames
}

// framesThatRun returns the frames that run o, other than any that the stop sends too.
func (d *Device) framesThatRun(o *outputSpec) map[frame.Key]bool {
	running := map[frame.Key]bool{}
	for _, f := range d.allRunningFrames(o) {
		if !frame.Contains(d.stop, f) {
			running[frame.KeyOf(f)] = true
		}
	}
	return running
}

// commandMayRun reports whether c sends one of the running frames, or has an argument that reaches their endpoint.
func (d *Device) commandMayRun(c *commandSpec, running map[frame.Key]bool) bool {
	for _, f := range c.Send {
		if !c.takesArgument(f) {
			frames, _ := d.renderConstant([]*frame.Template{f})
			if len(frames) > 0 && running[frame.KeyOf(frames[0])] {
				return true
			}
			continue
		}
		for key := range running {
			if key.Endpoint == d.endpoints[f.Target()].Endpoint() {
				return true
			}
		}
	}
	return false
}

// CheckClass refuses an owner's profile that lowers the class of a device that a shipped profile knows. It needs no
// real device. It tries the devices of the profile's tests, and devices made up from its match rules, including one for
// each name in a shipped profile that its patterns fit.
func CheckClass(p *Profile) error {
	known, err := shipped()
	if err != nil {
		return err
	}
	var shippedNames []match.NamePattern
	for _, other := range known.All() {
		shippedNames = append(shippedNames, other.AdvertisedNames()...)
	}
	ctx := context.Background()
	var clauses []string
	for _, e := range slices.Concat(p.Examples(), example.FromRules(p.spec.Match, p.spec.Endpoints, shippedNames)) {
		d, _ := p.identifyExample(ctx, e)
		if d == nil { // a device that is made up from a rule cannot answer a start-up
			d, _ = setOf(p).Identify(ctx, e.Advertisement(), e.Table(), e.Read)
		}
		if d != nil {
			clauses = append(clauses, known.lowerings(ctx, d, e.Advertisement(), e.Table(), e.Read)...)
		}
	}
	if len(clauses) == 0 {
		return nil
	}
	return ble.Errorf(ble.GuardDenied, "%s lowers the class of a device that moves or heats: %s",
		p.File, strings.Join(withoutRepeats(clauses), "; ")).
		With("path", p.File).With("lock", LowerClassLock).
		WithHint("Raise the class. As it is, the profile drives such a device only after "+
			"`gattkeeper grant DEVICE --unlock %s`.", LowerClassLock)
}
