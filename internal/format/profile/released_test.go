package profile

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Loading an owner's profile runs its tests, so this also holds each file to the bytes that it sent in the release.
func TestReleasedProfilesWorkUnchangedAsAnOwners(t *testing.T) {
	folder := filepath.Join("testdata", "released")
	set, err := Load(folder)
	require.NoError(t, err)
	paths, err := Files(folder)
	require.NoError(t, err)
	require.Len(t, paths, 23)
	for _, path := range paths {
		t.Run(path, func(t *testing.T) {
			p, err := Check(path)
			require.NoError(t, err)
			for _, e := range p.Examples() {
				d := identified(t, set, e)
				require.Equal(t, path, d.Profile.File, e.Name)
				require.Empty(t, d.Lowers, e.Name)
			}
		})
	}
}
