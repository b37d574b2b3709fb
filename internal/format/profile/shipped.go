package profile

import (
	"cmp"
	"io/fs"
	"runtime"
	"sync"

	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
	"github.com/gattkeeper/gattkeeper/profiles"
)

var shipped = sync.OnceValues(loadShipped)

// loadShipped parses the embedded profiles. Every command that meets a device waits for it, so it works in parallel.
// It does not run the profiles' tests, since this package's own tests do.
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
	loaded := make([]*Profile, len(names))
	errs := make([]error, len(names))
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
	spec := &fileSpec{}
	if err := yamlfile.Decode(name, data, spec); err != nil {
		return nil, err
	}
	return spec.profile(""), nil
}
