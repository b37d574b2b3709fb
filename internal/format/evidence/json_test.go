package evidence

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func TestNestingIsBounded(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + strings.Repeat("]", depth)) }
	var trees treeBuilder
	_, err := trees.build(nested(maxDepth))
	require.NoError(t, err)
	_, err = trees.build(nested(maxDepth + 1))
	require.Error(t, err)
}

// FuzzTree checks that a tree accepts what encoding/json accepts, and holds the same values.
func FuzzTree(f *testing.F) {
	for _, seed := range []string{
		`{"a":[1,-2.5e3,true,false,null,{}],"b\u00e9":"x\n\u0001\ud83d\ude00","a":[]}`,
		`{} {}`, `{} "`, `{} [`, `{}x`, "{}\x00", `{"a":1,}`, `[1,]`, `{"a":01}`, `{"a":NaN}`, `{"a":-}`, `{"a":tru}`,
		`{"a":"\x"}`, `{"a":"\u12"}`, "{\"a\":\"\t\"}", "{\"\t\":1}", `{"a":`, ` { "a" : [ 1 , 2 ] } `,
	} {
		f.Add([]byte(seed))
	}
	// Parsers differ in how much they replace after half of a surrogate pair.
	twoHalves := regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[89ab]|\\ud[c-f]..\\ud[89ab]`)
	var trees treeBuilder
	f.Fuzz(func(t *testing.T, line []byte) {
		if !utf8.Valid(line) || len(line) > maxDepth {
			t.Skip()
		}
		tree, err := trees.build(line)
		require.Equal(t, json.Valid(line), err == nil, "%v", err)
		var want, got any
		if json.Unmarshal(line, &want) == nil && !twoHalves.Match(line) {
			require.NoError(t, json.Unmarshal(tree.json(), &got))
			require.Equal(t, want, got)
		}
	})
}
