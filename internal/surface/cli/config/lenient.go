package config

import (
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// LenientLine is what can be made of a command line, the variables and the config file, when any of them may have
// mistakes. It is a grammar for kong too.
type LenientLine struct {
	Globals
	JSON bool `name:"json"`
	Help bool `short:"h"`

	// LeftOver are the words that are none of these flags, such as the command.
	LeftOver []string `kong:"-"`
	// OldDataDir is set if the config file's data-dir meant another directory to version 0.1, and that holds data.
	OldDataDir string `kong:"-"`
}

// ParseLeniently finds the settings that a stop needs, whatever else is wrong. The parser gives up at the first
// mistake, so it is offered one flag at a time, and then parses those that it has accepted.
func ParseLeniently(args []string) *LenientLine {
	line := &LenientLine{}
	file := &File{lenient: true}
	parser := kong.Must(line, kong.NoDefaultHelp(), kong.Resolvers(file))
	isFlag := func(words ...string) bool {
		traced, err := kong.Trace(parser, words)
		return err == nil && traced.Error == nil && len(typedGlobalFlags(traced)) > 0
	}
	var accepted []string
	for i := 0; i < len(args); i++ {
		switch word := respellFlag(args[i]); {
		case isFlag(word):
			accepted = append(accepted, word)
		case i+1 < len(args) && isFlag(word, args[i+1]):
			accepted = append(accepted, word, args[i+1])
			i++
		default:
			line.LeftOver = append(line.LeftOver, word)
		}
	}
	_, _ = parser.Parse(accepted) // if even this fails, the defaults are left
	line.OldDataDir = file.oldDataDir
	return line
}

// respellFlag turns -data-dir and --data_dir into --data-dir. It leaves values and short flags as they are.
func respellFlag(word string) string {
	if !strings.HasPrefix(word, "-") || len(word) <= len("-h") {
		return word
	}
	name, _, _ := strings.Cut(word, "=")
	return "--" + strings.ReplaceAll(strings.TrimLeft(name, "-"), "_", "-") + word[len(name):]
}

// lenientSize is how much of a file is read leniently. It is far more than a config file needs, and it keeps a large
// file that was named by mistake from delaying a stop.
const lenientSize = 64 << 10

// readLeniently returns the settings that can be read from a config file that may have mistakes anywhere. The YAML
// parser gives up at the first mistake, so it is given the whole file and then smaller and smaller pieces of it.
// The first value that it finds for a key is the one that counts.
func readLeniently(path string) map[string][]string {
	values := map[string][]string{}
	file, err := os.Open(path)
	if err != nil {
		return values
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, lenientSize)) // whatever was read is still of use
	for _, piece := range piecesOf(string(content)) {
		var found map[string][]string
		_ = yamlfile.Decode(path, []byte(piece), &found) // it keeps what it has read before a mistake
		for _, written := range slices.Sorted(maps.Keys(found)) {
			key := strings.ReplaceAll(strings.ToLower(written), "_", "-")
			if strings.Join(values[key], "") == "" {
				values[key] = found[written]
			}
		}
	}
	return values
}

// piecesOf returns the whole text, then each line together with the indented lines below it, then each line alone.
// Last comes each line between braces, which is how a line of a file that is written as JSON can be read.
func piecesOf(text string) []string {
	var blocks, lines, braced []string
	for line := range strings.Lines(text) {
		if indented := line[0] == ' ' || line[0] == '\t'; indented && len(blocks) > 0 {
			blocks[len(blocks)-1] += line
		} else {
			blocks = append(blocks, line)
		}
		lines = append(lines, strings.TrimSpace(line))
		braced = append(braced, "{"+strings.Trim(line, "{}, \t\r\n")+"}")
	}
	return slices.Concat([]string{text}, blocks, lines, braced)
}
