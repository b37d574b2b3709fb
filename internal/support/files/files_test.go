package files

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Windows refuses the rename for as long as the reader has the file.
func TestAFileThatIsBeingReadIsReplacedWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "entry")
	require.NoError(t, Anywhere().Write(path, []byte("old")))
	reader, err := os.Open(path)
	require.NoError(t, err)
	time.AfterFunc(50*time.Millisecond, func() { _ = reader.Close() })
	require.NoError(t, Anywhere().Write(path, []byte("new")))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "new", string(content))
}

func TestAnErrorNamesTheFileHoweverLongItsPath(t *testing.T) {
	require.ErrorContains(t, Error(strings.Repeat("folder/", 50)+"a.yaml", os.ErrNotExist), `/a.yaml"`)
}
