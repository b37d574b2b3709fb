// Package spec is the workflow file: its keys, and the rules that are checked when it loads.
package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/operation/firmware"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// A file may have maxSteps steps, and repeats maxDepth deep, as long as no more than maxRuns steps would run.
const (
	maxSteps = 10_000
	maxDepth = 4
	maxRuns  = 1_000_000
)

// Workflow is a workflow file.
type Workflow struct {
	Keys        yamlfile.Keys
	Name        Label    `yaml:"name,required" jsonschema:"The name in results and reports."`
	Description string   `yaml:"description" jsonschema:"A note for readers."`
	Device      Label    `yaml:"device,required" jsonschema:"An identifier or a whole name; put id: or name: first to say which."`
	Timeout     *Seconds `yaml:"timeout" jsonschema:"The time allowed for finding the device, for connecting, and for each request; 10 seconds by default."`
	Policy      Policy   `yaml:"policy" jsonschema:"What a step that changes the device needs, besides --allow-write."`
	Steps       []Step   `yaml:"steps,required" jsonschema:"What to do, in order, on one connection."`
}

// Policy guards against writing by mistake. It grants nothing.
type Policy struct {
	AllowWrite    bool   `yaml:"allow_write" jsonschema:"Must be true for a step to write."`
	ConfirmDevice string `yaml:"confirm_device" jsonschema:"Must be the device's exact identifier for a step to write."`
}

// Load reads a workflow, and refuses one that could not be run or checked as written.
func Load(folder files.Folder, path string) (*Workflow, error) {
	w := &Workflow{}
	if err := yamlfile.Load(folder, path, w); err != nil {
		return nil, err
	}
	if err := w.loadImages(folder, path); err != nil {
		return nil, err
	}
	return w, nil
}

// loadImages reads and checks the file of each firmware step, so that a bad one shows before any step has run.
func (w *Workflow) loadImages(folder files.Folder, path string) error {
	const mostImages = 8
	loaded := map[string]firmware.Source{}
	for _, s := range w.All() {
		if s.Action != Firmware {
			continue
		}
		image := s.Image
		if !filepath.IsAbs(image) {
			image = filepath.Join(filepath.Dir(path), image)
		}
		var err error
		if _, isLoaded := loaded[image]; !isLoaded && len(loaded) == mostImages {
			err = yamlfile.Invalid("there are more than %d images", mostImages).WithHint("Split the workflow.")
		} else if !isLoaded {
			loaded[image], err = firmware.Load(folder, image)
		}
		if err != nil {
			// Without its cause, a missing image is not taken for a missing workflow.
			line, failure := s.Keys.Line("image"), ble.AsError(err).CausedBy(nil)
			failure.Message = fmt.Sprintf("%s, line %d: %s", path, line, failure.Message)
			return line.Blame(failure)
		}
		s.Source = loaded[image]
	}
	return nil
}

// LoadNamed is Load for a name that may leave off .yaml or .yml.
func LoadNamed(folder files.Folder, name string) (*Workflow, error) {
	if HasSuffix(name) {
		return Load(folder, name)
	}
	w, err := Load(folder, name+".yaml")
	if errors.Is(err, fs.ErrNotExist) {
		w, err = Load(folder, name+".yml")
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ble.Errorf(ble.ConfigError, "there is no workflow %s", ble.Quote(name)).
			WithHint("Give the name of a .yaml or .yml file in %s.", folder.Abs("."))
	}
	return w, err
}

// HasSuffix reports whether path ends in .yaml or .yml.
func HasSuffix(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

// RefusesEmptyValues implements yamlfile.Explicit, so that a check whose value is missing is an error instead of being
// silently skipped.
func (*Workflow) RefusesEmptyValues() {}

// Validate implements yamlfile.Validator.
func (w *Workflow) Validate() error {
	switch {
	case w.Timeout.Or(1) == 0:
		return w.Keys.Line("timeout").Errorf("timeout must be greater than zero").WithHint("Give seconds, such as 10.")
	case len(w.Steps) == 0:
		return w.Keys.Line("steps").Errorf("there are no steps").
			WithHint("Add one, such as `- {id: look, action: inspect}`.")
	case len(w.All()) > maxSteps:
		return w.Keys.Line("steps").Errorf("there are more than %d steps", maxSteps).WithHint("Split the workflow.")
	}
	o := outline{isRequirable: map[Label]bool{}}
	return o.add(w.Steps, 1, 0)
}

// All lists the steps in the file's order, with those of each repeat after it.
func (w *Workflow) All() []*Step { return flatten(w.Steps) }

// Inner lists the steps inside a repeat, as Workflow.All does.
func (s *Step) Inner() []*Step { return flatten(s.Steps) }

func flatten(steps []Step) (all []*Step) {
	for i := range steps {
		all = append(append(all, &steps[i]), steps[i].Inner()...)
	}
	return all
}

// outline checks how the steps of a file fit together.
type outline struct {
	// isRequirable has each id so far. It is false for the repeats that enclose the current step, which have not ended,
	// and for the steps inside those that have.
	isRequirable map[Label]bool
	// runs is how many steps would have run so far.
	runs int
}

// add checks a list of steps, each of which runs that many times, inside depth repeats.
func (o *outline) add(steps []Step, times, depth int) error {
	for i := range steps {
		s := &steps[i]
		if err := o.checkNames(s); err != nil {
			return err
		}
		o.runs += times
		switch {
		case o.runs > maxRuns || int(s.Times) > maxRuns/times:
			return s.Line.Errorf("with its repeats, the workflow would run more than %d steps", maxRuns).
				WithHint("Lower `times:`. For a longer test, run it with --repeat or --for.")
		case s.Action == Repeat && depth == maxDepth:
			return s.Line.Errorf("repeats are nested more than %d deep", maxDepth).WithHint("Join two of them.")
		}
		o.isRequirable[s.ID] = false
		if err := o.add(s.Steps, times*int(s.Times), depth+1); err != nil {
			return err
		}
		for _, inner := range s.Steps {
			o.isRequirable[inner.ID] = false
		}
		o.isRequirable[s.ID] = true
	}
	return nil
}

func (o *outline) checkNames(s *Step) error {
	if _, isUsed := o.isRequirable[s.ID]; isUsed {
		return s.Keys.Line("id").Errorf("the id %s is used twice", s.ID.quoted()).WithHint("Give each step its own id.")
	}
	for _, id := range s.Requires {
		switch isRequirable, isEarlier := o.isRequirable[id]; {
		case !isEarlier:
			return s.Keys.Line("requires").Errorf("%s is not the id of an earlier step", id.quoted()).
				WithHint("%s", requiresHint(id, slices.Sorted(maps.Keys(o.isRequirable))))
		case !isRequirable:
			return s.Keys.Line("requires").Errorf("%s cannot be required from here", id.quoted()).
				WithHint("After a repeat, require the repeat itself. Inside one, require a step that has ended.")
		}
	}
	return nil
}

func requiresHint(id Label, earlier []Label) string {
	folded := make([]string, len(earlier))
	for i, other := range earlier {
		folded[i] = strings.ToLower(string(other))
	}
	if near, ok := spelling.Nearest(string(id), folded); ok {
		return fmt.Sprintf("Did you mean %q?", earlier[slices.Index(folded, near)])
	}
	return "Require only steps that come before this one."
}

// Unloaded returns an empty workflow named after a file that did not load, so that JUnit can report the failure.
func Unloaded(path string) *Workflow { return &Workflow{Name: Label(path)} }
