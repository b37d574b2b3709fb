package drive

import (
	"fmt"
	"slices"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/frame"
	"github.com/gattkeeper/gattkeeper/internal/format/program"
)

// This file compares an owner's profile with a shipped one that knows the same device.

// BelowClass returns a clause for each output and command whose class is lower than the least that the shipped profile
// with the id allows.
func (d *Driver) BelowClass(least Class, id string) (clauses []string) {
	check := func(kind, name string, class Class) {
		if class.danger() < least.danger() {
			const clause = "its %s %s is %s, and the shipped profile %s knows the device as %s"
			clauses = append(clauses, fmt.Sprintf(clause, kind, name, class, id, least))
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

// BelowOutputsOf returns a clause for each output of a shipped model that d can run with fewer limits. It compares both
// names and frames, so that neither renaming the output nor writing its frames another way hides it.
func (d *Driver) BelowOutputsOf(model *Driver) (clauses []string) {
	for _, known := range model.behaviour.Outputs {
		running := model.framesThatRun(known)
		runs := func(frames []program.Frame) bool {
			return slices.ContainsFunc(frames, func(f program.Frame) bool { return running[frame.KeyOf(f)] })
		}
		// Frames that wait for a kept value cannot be compared, so any that go to the same place are taken to match.
		reaches := func(frames []*frame.Template) bool {
			return d.sharesEndpoint(frames, model, model.behaviour.carrier(known).Send)
		}
		isHidden := d.lacksValues || model.lacksValues
		what := fmt.Sprintf("the %s output %s of the shipped profile %s", known.Class, known.Name, model.protocol.ID)
		if known.Undrivable && d.writesWhereHeldOff(model, known) {
			clauses = append(clauses, fmt.Sprintf("it writes to %s, which that profile keeps off", what))
		}
		for _, o := range d.behaviour.Outputs {
			switch {
			case o.Class == Benign || o.Undrivable: // BelowClass reports a benign one, and an undrivable never runs
			case known.Undrivable && o.Name == known.Name:
				clauses = append(clauses, fmt.Sprintf("it drives %s, which that profile keeps off", what))
			case o.Class.danger() >= known.Class.danger():
			case o.Name == known.Name, runs(d.allRunningFrames(o)), isHidden && reaches(d.behaviour.carrier(o).Send):
				clauses = append(clauses, fmt.Sprintf("its output %s is %s, and runs %s", o.Name, o.Class, what))
			}
		}
		for _, c := range d.commands {
			if c.Class != Benign && (d.commandMayRun(c, running) || isHidden && reaches(c.Send)) {
				clauses = append(clauses, fmt.Sprintf("its command %s has no timer, and can run %s", c.Name, what))
			}
		}
		// The shipped profile's own handshake has such frames too, so they are allowed to a profile that may be its copy.
		hasHiddenFrames := !model.HasHandshake() && reaches(d.behaviour.needingKeptValues(d.ownFrames()))
		carrier := model.behaviour.carrier(known)
		if runs(d.startup) || runs(d.stop) || hasHiddenFrames || model.cannotRuleOut(d.startup, carrier) {
			clauses = append(clauses, "its start-up or stop frames run "+what)
		}
		if queries, _ := d.QueryFrames(); runs(queries) || model.cannotRuleOut(queries, carrier) {
			clauses = append(clauses, "one of its queries runs "+what)
		}
	}
	return clauses
}

// cannotRuleOut reports whether one of the frames may run o, whose own frames are unknown until the start-up has kept
// its values. That is any frame which goes where those do, unless d's start-up sends it too.
func (d *Driver) cannotRuleOut(frames []program.Frame, o *outputSpec) bool {
	return d.lacksValues && slices.ContainsFunc(frames, func(f program.Frame) bool {
		goesThere := func(own *frame.Template) bool { return d.endpoints[own.Target()].Endpoint() == f.Endpoint }
		return slices.ContainsFunc(o.Send, goesThere) && !frame.Contains(d.startup, f)
	})
}

// ownFrames lists the frames that are sent with no request for them.
func (d *Driver) ownFrames() []*frame.Template {
	return slices.Concat(d.behaviour.Startup.Writes(), d.behaviour.Stop, d.protocol.Queries)
}

// sharesEndpoint reports whether one of d's frames goes where one of the model's does.
func (d *Driver) sharesEndpoint(frames []*frame.Template, model *Driver, itsFrames []*frame.Template) bool {
	return slices.ContainsFunc(frames, func(f *frame.Template) bool {
		place, found := d.endpoints[f.Target()]
		return found && slices.ContainsFunc(itsFrames, func(other *frame.Template) bool {
			return model.endpoints[other.Target()].Endpoint() == place.Endpoint()
		})
	})
}

// writesWhereHeldOff reports whether d sends frames of its own to the characteristic of a model's undrivable output.
// That is one which the output's off frames go to, and no running frame does. Sending those off frames is allowed.
func (d *Driver) writesWhereHeldOff(model *Driver, undrivable *outputSpec) bool {
	carrier := model.behaviour.carrier(undrivable)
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
	for _, o := range d.behaviour.Outputs {
		sent = append(sent, d.allRunningFrames(o)...)
	}
	return slices.ContainsFunc(sent, func(f program.Frame) bool {
		return heldOff[f.Endpoint] && !frame.Contains(model.offFrames[carrier], f)
	})
}

// allRunningFrames is runningFrames without its error. Ignoring that is safe, because Compile refuses a level that
// cannot be rendered.
func (d *Driver) allRunningFrames(o *outputSpec) []program.Frame {
	frames, _ := d.runningFrames(o)
	return frames
}

// framesThatRun returns the frames that run o, other than any that the stop sends too.
func (d *Driver) framesThatRun(o *outputSpec) map[frame.Key]bool {
	running := map[frame.Key]bool{}
	for _, f := range d.allRunningFrames(o) {
		if !frame.Contains(d.stop, f) {
			running[frame.KeyOf(f)] = true
		}
	}
	return running
}

// commandMayRun reports whether c sends one of the running frames, or has an argument that reaches their endpoint.
func (d *Driver) commandMayRun(c *commandSpec, running map[frame.Key]bool) bool {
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
