package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/surface/cli/config"
)

func TestAMistakenStopKeepsItsFlags(t *testing.T) {
	t.Setenv("GATTKEEPER_CONFIG", os.DevNull)
	model := newParser(&commands{}).Model
	for _, line := range []string{
		"stop --now --data-dir a_b --json",
		"--json --now soon stop --data-dir=a_b",
		"stop -data-dir a_b -json",
		"stop --data_dir=a_b everything --json",
		"stop -d --data-dir a_b --json",
		"stop --version -- --data-dir a_b --json --server",
	} {
		flags := config.ParseLeniently(strings.Fields(line))
		require.True(t, meansStop(model, flags), line)
		require.Equal(t, "a_b", flags.DataDir, line)
		require.True(t, flags.JSON, line)
	}
	for _, line := range []string{"", "stop --now -h", "--now scan stop", "--now=1 scna stop", "--data-dir stop"} {
		require.False(t, meansStop(model, config.ParseLeniently(strings.Fields(line))), line)
	}
}

func FuzzAMistakenStop(f *testing.F) {
	f.Add("--data-dir=x --nope stop --server")
	model := newParser(&commands{}).Model
	f.Fuzz(func(t *testing.T, words string) {
		// The last --config wins, so no file that the words name is read.
		args := append(strings.Fields(words), "x", "--config", os.DevNull)
		flags := config.ParseLeniently(args)
		require.True(t, !meansStop(model, flags) || strings.Contains(words, "stop"))
		require.Equal(t, os.DevNull, flags.Config, "the parser refused the flags that were kept")
	})
}
