package testenv

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite generated files instead of checking them")

// Generated checks that the file at path has the content given, or with -update rewrites it.
func Generated(t testing.TB, path, content string) {
	t.Helper()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
	}
	onDisk, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, content, strings.ReplaceAll(string(onDisk), "\r\n", "\n"),
		"%s has drifted; run this package's tests with -update", path)
}
