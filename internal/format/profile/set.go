package profile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/index"
	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// Set is the profiles in use.
type Set struct {
	// entries is in order of id, and index knows each by its position there.
	entries []entry
	index   *index.Index
	// replaced lists the guarded shipped profiles that an owner's profile with the same id has replaced. They no longer
	// drive their devices, but they still lock them.
	replaced []*Profile
}

// entry is a profile that may not have been parsed yet.
type entry struct {
	id      string
	keys    []index.Key
	profile func() *Profile
}

func entryOf(p *Profile) entry { return entry{p.ID, p.indexKeys(), func() *Profile { return p }} }

func newSet(entries []entry) *Set {
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.id, b.id) })
	return &Set{entries: entries, index: index.New(lists.Map(entries, func(e entry) []index.Key { return e.keys }))}
}

// setOf returns a set that has only p.
func setOf(p *Profile) *Set { return newSet([]entry{entryOf(p)}) }

// Load reads the shipped profiles, and the owner's from userDir. userDir may be "", or may not exist. One bad file
// fails the whole load, because a device would lose its locks if its profile were skipped.
func Load(userDir string) (*Set, error) {
	included, err := shipped()
	if err != nil {
		return nil, err
	}
	paths, err := Files(userDir)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return included, nil
	}
	owners := map[string]*Profile{}
	var entries []entry
	var replaced []*Profile
	for _, path := range paths {
		p, err := Check(path)
		if err != nil {
			return nil, err
		}
		if other := owners[p.ID]; other != nil {
			line := p.spec.Keys.Line("id")
			return nil, line.Errorf("%s, line %d: the id %s is also used by %s", path, line, p.ID, other.File).
				With("path", path).
				WithHint("Remove one of the files, or change its id.")
		}
		if other := included.Named(p.ID); other != nil && other.Guarded() {
			spec := *other.spec
			spec.Forbidden = nil // only the owner's forbidden list applies
			replaced = append(replaced, spec.profile(""))
		}
		owners[p.ID] = p
		entries = append(entries, entryOf(p))
	}
	for _, e := range included.entries {
		if owners[e.id] == nil {
			entries = append(entries, e)
		}
	}
	set := newSet(entries)
	set.replaced = replaced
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

// LoadOne returns a set of one profile: the owner's in file or, if file is "", the shipped one with the id.
func LoadOne(id, file string) (*Set, error) {
	if file != "" {
		p, err := Check(file)
		if err == nil {
			return setOf(p), nil
		}
		// The owner may have renamed the file.
		if all, _ := Load(filepath.Dir(file)); all != nil && all.Named(id) != nil {
			return setOf(all.Named(id)), nil
		}
		return nil, err
	}
	included, err := shipped()
	if err != nil {
		return nil, err
	}
	if p := included.Named(id); p != nil {
		return setOf(p), nil
	}
	return nil, yamlfile.Invalid("there is no profile %s", ble.Quote(id))
}

// All lists the profiles in order of id. It parses every one, so it is only for commands that show the catalogue.
func (s *Set) All() []*Profile {
	all := make([]*Profile, len(s.entries))
	var parsing sync.WaitGroup
	for i, e := range s.entries {
		parsing.Go(func() { all[i] = e.profile() })
	}
	parsing.Wait()
	return all
}

// Named returns the profile with the id, or nil.
func (s *Set) Named(id string) *Profile {
	position, found := slices.BinarySearchFunc(s.entries, id, func(e entry, id string) int {
		return strings.Compare(e.id, id)
	})
	if !found {
		return nil
	}
	return s.entries[position].profile()
}

// Services lists, in no order, the Services of all the profiles. It parses none.
func (s *Set) Services() []ble.UUID { return s.index.Services() }
