package profile

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/profiles"
)

func shippedSet(t testing.TB) *Set {
	set, err := Load("")
	require.NoError(t, err)
	return set
}

func TestShippedProfilesPassTheirOwnTests(t *testing.T) {
	paths, err := Files("../../../profiles")
	require.NoError(t, err)
	paths = append(paths, sensorFiles(t)...)
	require.Len(t, shippedSet(t).All(), len(paths)+len(lockOnlyFiles(t)))
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			p, err := Check(path)
			require.NoError(t, err)
			require.Equal(t, p.ID+".yaml", filepath.Base(path))
			require.NotEmpty(t, p.Sources)
			require.NotEmpty(t, p.Confidence)
			require.Empty(t, p.LockOnly())
			require.NoError(t, CheckClass(p), "an owner's copy of it lowers nothing")
			require.GreaterOrEqual(t, len(p.Examples()), len(p.Variants()))

			embedded := shippedSet(t).Named(p.ID)
			require.Equal(t, p.Examples(), embedded.Examples())
			require.Equal(t, p.spec.Keys, embedded.spec.Keys)
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		_, err := loadShipped(profiles.Index)
		require.NoError(b, err)
	}
}
