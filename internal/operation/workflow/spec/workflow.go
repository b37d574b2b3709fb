// Package spec is the workflow file: its keys, and the rules that are checked when it loads.
package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const maxSteps = 10_000

// Workflow is a workflow file.
type Workflow struct {
	Keys        yamlfile.Keys
	Name        Label    `yaml:"name,required" jsonschema:"The name in results and reports."`
	Description string   `yaml:"description" jsonschema:"A note for readers."`
	Device      Label    `yaml:"device,required" jsonschema:"An identifier or a whole name; put id: or name: first to say which."`
	Timeout     *Seconds `yaml:"timeout" jsonschema:"The time allowed for finding the device, for connecting, and for each request; 10 seconds by default."`
	Policy      Policy   `yaml:"policy" jsonschema:"What write and exchange steps need, besides --allow-write."`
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
	return w, nil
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
	case len(w.Steps) > maxSteps:
		return w.Keys.Line("steps").Errorf("there are more than %d steps", maxSteps).WithHint("Split the workflow.")
	}
	seen := map[Label]bool{}
	for i, s := range w.Steps {
		if seen[s.ID] {
			return s.Keys.Line("id").Errorf("the id %s is used twice", s.ID.quoted()).
				WithHint("Give each step its own id.")
		}
		for _, id := range s.Requires {
			if !seen[id] {
				return s.Keys.Line("requires").Errorf("%s is not the id of an earlier step", id.quoted()).
					WithHint("%s", requiresHint(id, w.Steps[:i]))
			}
		}
		seen[s.ID] = true
	}
	return nil
}

func requiresHint(id Label, earlier []Step) string {
	folded := make([]string, len(earlier))
	for i, s := range earlier {
		folded[i] = strings.ToLower(string(s.ID))
	}
	if near, ok := spelling.Nearest(string(id), folded); ok {
		return fmt.Sprintf("Did you mean %q?", earlier[slices.Index(folded, near)].ID)
	}
	return "Require only steps that come before this one."
}

// Unloaded returns an empty workflow named after a file that did not load, so that JUnit can report the failure.
func Unloaded(path string) *Workflow { return &Workflow{Name: Label(path)} }
