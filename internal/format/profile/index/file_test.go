package index

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFileReadsBackAsItWasWritten(t *testing.T) {
	file := File{"a.yaml": {{name, "say \"x\".yaml\x00"}, {prefix, ""}}, "locked/b.yaml": {Always, {uses, "ffe0"}}}
	read, err := Parse(file.String())
	require.NoError(t, err)
	require.Equal(t, file, read)
}

func TestADamagedLineIsNamedWithTheCommandThatMendsIt(t *testing.T) {
	for _, line := range []string{"<<<<<<< HEAD", "\tnam \"x\"", "\tname x", "\tuses \"x\""} {
		_, err := Parse("a.yaml\n" + line)
		require.ErrorContains(t, err, "line 2")
		require.ErrorContains(t, err, UpdateCommand)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("a.yaml\n\tname \"x\"\n\tuses \"ffe0\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse(text)
		if err != nil {
			return
		}
		again, err := Parse(file.String())
		require.NoError(t, err)
		require.Equal(t, file.String(), again.String())
	})
}
