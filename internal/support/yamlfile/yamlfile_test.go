package yamlfile_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gattkeeper/gattkeeper/internal/support/files"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

type item struct {
	Line  yamlfile.Line
	Name  string `yaml:"name,required"`
	Count int    `yaml:"count"`
	On    bool   `yaml:"on"`
	Items []item `yaml:"items"`
}

func TestAliasesAndMerges(t *testing.T) {
	var got item
	require.NoError(t, yamlfile.Decode("f", []byte(`name: 0100
items:
  - &first {name: a, count: 010, on: Yes}
  - {<<: *first, name: b}
`), &got))
	require.Equal(t, item{Line: 1, Name: "0100", Items: []item{{3, "a", 10, true, nil}, {4, "b", 10, true, nil}}}, got)
}

func TestRefusals(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("name: x\nitems:\n  - &a0 {name: x}\n")
	for i := range 9 {
		fmt.Fprintf(&bomb, "  - &a%d {name: x, items: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	for text, want := range map[string]string{
		"name: a\n---\nname: b":                     "f, line 2: a second YAML document",
		"```yaml\nname: a\n```":                     "f, line 1: not valid YAML: there is a Markdown fence",
		"items:\n\t- name: a":                       "f, line 2: not valid YAML: there is a tab",
		"name: a\ncount:\u00a01\non: no":            "f, line 2: not valid YAML: there is a no-break space",
		"name:":                                     `f, line 1: "name" is missing`,
		"name: [a]":                                 "f, line 1: expected a single value",
		"name: a\non: maybe":                        `f, line 2: "maybe" is neither true nor false`,
		"just words":                                "f, line 1: expected keys and values",
		"name: a\ncount: 1\n  x: 2":                 "f, line 3: not valid YAML",
		"name: a\nitems: &a [{name: b, items: *a}]": "nested too deeply",
		bomb.String():                               "expands to more than",
		strings.Repeat("#", yamlfile.MaxSize+1):     "f is larger than 8 MiB",
	} {
		require.ErrorContains(t, yamlfile.Decode("f", []byte(text), &item{}), want)
	}
	require.ErrorContains(
		t,
		yamlfile.Load(files.Anywhere(), filepath.Join(t.TempDir(), "absent.yaml"), &item{}),
		"absent.yaml",
	)
}

type bound struct {
	Keys yamlfile.Keys
	Min  *float64 `yaml:"min,shorthand"`
	Max  *float64 `yaml:"max"`
}

type explicitFile struct {
	Bounds map[string]bound `yaml:"bounds"`
	Names  []string         `yaml:"names"`
}

func (*explicitFile) RefusesEmptyValues() {}

func TestNumbersKeysAndShorthand(t *testing.T) {
	var got explicitFile
	require.NoError(t, yamlfile.Decode("f", []byte("bounds:\n  a: -1.5\n  b:\n    MAX: 0x10\n    min: 010"), &got))
	require.Equal(t, map[string]bound{
		"a": {Min: new(-1.5)},
		"b": {yamlfile.Keys{{Name: "max", Line: 4}, {Name: "min", Line: 5}}, new(10.0), new(16.0)},
	}, got.Bounds)
	for _, text := range []string{"nan", "inf", "1e999", `"1,5"`, "5 %"} {
		require.ErrorContains(t, yamlfile.Decode("f", []byte("bounds: {a: "+text+"}"), &got), "is not a number")
	}
}

func TestOnlyAnExplicitFileRefusesEmptyValues(t *testing.T) {
	require.NoError(t, yamlfile.Decode("f", []byte("name: a\ncount:"), &item{}))
	for text, want := range map[string]string{
		"names: a\nbounds:":       `f, line 2: "bounds" has no value`,
		"bounds:\n  a: #1":        `f, line 2: "a" has no value`,
		"bounds:\n  a: {max: ~}":  `f, line 2: "max" has no value`,
		"names:\n  - a\n  - null": "f, line 3: an entry has no value",
	} {
		require.EqualError(t, yamlfile.Decode("f", []byte(text), &explicitFile{}), want)
	}
}
