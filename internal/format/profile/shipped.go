package profile

import (
	"bytes"
	"cmp"
	"io/fs"
	"runtime"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
	"github.com/gattkeeper/gattkeeper/profiles"
)

var shipped = sync.OnceValues(loadShipped)

// loadShipped delays every command that meets a device, so it works in parallel,
// and leaves the tests at the end of each file unread.
func loadShipped() ([]*Profile, error) {
	var names []string
	err := fs.WalkDir(profiles.Files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	loaded, errs := make([]*Profile, len(names)), make([]error, len(names))
	workers := runtime.GOMAXPROCS(0)
	var loading sync.WaitGroup
	for worker := range workers {
		loading.Go(func() {
			for i := worker; i < len(names); i += workers {
				loaded[i], errs[i] = loadEmbedded(names[i])
			}
		})
	}
	loading.Wait()
	return loaded, cmp.Or(errs...)
}

func loadEmbedded(name string) (*Profile, error) {
	data, err := profiles.Files.ReadFile(name)
	if err != nil {
		return nil, err
	}
	spec := &fileSpec{unabridged: data}
	abridged, _, _ := bytes.Cut(data, []byte("\ntests:"))
	if err := yamlfile.Decode(name, abridged, spec); err != nil {
		return nil, err
	}
	return spec.profile(""), nil
}

// tests reads a shipped profile's tests, which this package's own have proved valid.
func (s *fileSpec) tests() []*testSpec {
	if s.unabridged == nil {
		return s.Tests
	}
	var whole fileSpec
	if err := yamlfile.Decode(string(s.ID), s.unabridged, &whole); err != nil {
		panic(err)
	}
	return whole.Tests
}
