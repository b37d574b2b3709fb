package profile

import (
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/format/profile/index"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
	"github.com/gattkeeper/gattkeeper/profiles"
)

var shipped = sync.OnceValues(func() (*Set, error) { return loadShipped(profiles.Index) })

// loadShipped returns the embedded profiles, given the text of their index. It parses only those that the index lacks,
// and leaves each of the others until it is first needed.
func loadShipped(indexText string) (*Set, error) {
	indexed, err := index.Parse(indexText)
	if err != nil {
		return nil, err
	}
	var entries []entry
	for _, name := range shippedFiles() {
		if keys := indexed[name]; keys != nil {
			entries = append(entries, unparsedEntry(name, keys))
			continue
		}
		p, err := loadEmbedded(name)
		if err != nil {
			return nil, err
		}
		entries = append(entries, entryOf(p))
	}
	return newSet(entries), nil
}

// shippedFiles lists the paths of the embedded profiles. Listing embedded files cannot fail.
func shippedFiles() (names []string) {
	_ = fs.WalkDir(profiles.Files, ".", func(name string, file fs.DirEntry, _ error) error {
		if !file.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func unparsedEntry(name string, keys []index.Key) entry {
	parse := func() *Profile {
		p, err := loadEmbedded(name)
		if err != nil {
			panic(err) // The file is part of the program, and this package's tests parse every one.
		}
		return p
	}
	return entry{id: strings.TrimSuffix(path.Base(name), ".yaml"), keys: keys, profile: sync.OnceValue(parse)}
}

// loadEmbedded parses a shipped profile. It does not run the profile's tests, since this package's own tests do.
func loadEmbedded(name string) (*Profile, error) {
	data, err := profiles.Files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	spec := &fileSpec{}
	if err := yamlfile.Decode(name, data, spec); err != nil {
		return nil, err
	}
	return spec.profile(""), nil
}
