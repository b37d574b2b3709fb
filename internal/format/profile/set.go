package profile

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Set is the profiles in use.
type Set struct {
	// profiles is in order of id.
	profiles []*Profile
	// replaced lists the guarded shipped profiles that an owner's profile with the same id has replaced. They no longer
	// drive their devices, but they still lock them.
	replaced []*Profile
}

// Load reads the shipped profiles, and the owner's from userDir. userDir may be "", or may not exist. One bad file
// fails the whole load, because a device would lose its locks if its profile were skipped.
func Load(userDir string) (*Set, error) {
	included, err := shipped()
	if err != nil {
		return nil, err
	}
	byID := map[string]*Profile{}
	for _, p := range included {
		byID[p.ID] = p
	}
	paths, err := Files(userDir)
	if err != nil {
		return nil, err
	}
	set := &Set{}
	for _, path := range paths {
		p, err := Check(path)
		if err != nil {
			return nil, err
		}
		other := byID[p.ID]
		if other != nil && other.File != "" {
			line := p.spec.Keys.Line("id")
			return nil, line.Errorf("%s, line %d: the id %s is also used by %s", path, line, p.ID, other.File).
				With("path", path).
				WithHint("Remove one of the files, or change its id.")
		}
		if other != nil && other.Guarded() {
			spec := *other.spec
			spec.Forbidden = nil // only the owner's forbidden list applies
			set.replaced = append(set.replaced, spec.profile(""))
		}
		byID[p.ID] = p
	}
	set.profiles = slices.SortedFunc(maps.Values(byID), func(a, b *Profile) int { return strings.Compare(a.ID, b.ID) })
	return set, nil
}

// Files lists the profile files in dir. It skips hidden files, which editors and archivers leave behind.
func Files(dir string) (paths []string, err error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		name := entry.Name()
		suffix := strings.ToLower(filepath.Ext(name))
		if name[0] != '.' && (suffix == ".yaml" || suffix == ".yml") {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, files.Error(dir, err)
}

// Check loads one file, and runs its tests.
func Check(path string) (*Profile, error) {
	spec := &fileSpec{withTests: true}
	if err := yamlfile.Load(files.Anywhere(), path, spec); err != nil {
		return nil, err
	}
	return spec.profile(path), nil
}

func (s *fileSpec) profile(file string) *Profile {
	return &Profile{string(s.ID), s.Name, string(s.Confidence), s.Sources, s.Notes, file, s}
}

// All lists the profiles in order of id.
func (s *Set) All() []*Profile { return slices.Clone(s.profiles) }

// Named returns the profile with the id, or nil.
func (s *Set) Named(id string) *Profile {
	return first(s.profiles, func(p *Profile) bool { return p.ID == id })
}
