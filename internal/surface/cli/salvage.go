package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

// stopLine is what matters of a `stop` command line that the parser refused.
type stopLine struct {
	// flags holds the values of the global flags.
	flags map[string]string
	json  bool
}

// salvageStop reads past mistakes, where the parser ends at the first.
func salvageStop(model *kong.Application, args []string) (line stopLine, isStop bool) {
	line.flags = map[string]string{}
	afterUnknownFlag := false
	for i := 0; i < len(args); i++ {
		word := args[i]
		name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		name = strings.ReplaceAll(name, "_", "-")
		mayBeValue := afterUnknownFlag
		afterUnknownFlag = false
		switch {
		case !strings.HasPrefix(word, "-"):
			isCommand := slices.ContainsFunc(model.Children, func(command *kong.Node) bool { return command.Name == word })
			if isStop = isStop || word == "stop"; !isStop && (isCommand || !mayBeValue) {
				return line, false
			}
		case name == "help" || name == "h":
			return line, false
		case name == "json":
			line.json = true
		case slices.ContainsFunc(model.Flags, func(flag *kong.Flag) bool { return flag.Name == name && !flag.IsBool() }):
			if !hasValue && i+1 < len(args) {
				i++
				value = args[i]
			}
			line.flags[name] = value
		default:
			afterUnknownFlag = !hasValue
		}
	}
	return line, isStop
}

// salvage finds one setting among flags, variables and a config file that may be wrong anywhere else.
func (line stopLine) salvage(key string) string {
	// A path that cannot be resolved leaves the default.
	resolved, _ := line.configured(key).resolve()
	return cmp.Or(line.given(key), resolved)
}

func (line stopLine) given(key string) string {
	return cmp.Or(line.flags[key], os.Getenv("GATTKEEPER_"+strings.ToUpper(strings.ReplaceAll(key, "-", "_"))))
}

// configured has no value if the config file has none, or if a flag or a variable overrides it.
func (line stopLine) configured(key string) setting {
	if line.given(key) != "" {
		return setting{}
	}
	path := line.given("config")
	if path == "" {
		path, _ = findConfig(configDir()) // the caller reports a misnamed one
	}
	content, _ := os.ReadFile(path) // without it there is the default
	// A key, with its indented lines; or a member of a one-line mapping.
	const pattern = `(?m)^\x{feff}?["']?KEY\b.*(?:\n[ \t].*)*|^[ \t]+KEY\b.*|^[^#\n]*?[{,]\s*(["']?KEY\b[^,}\n]*)`
	for _, entry := range regexp.MustCompile(strings.ReplaceAll(pattern, "KEY", strings.ReplaceAll(key, "-", "[-_]"))).FindAllSubmatch(content, -1) {
		firstLine, _, _ := bytes.Cut(entry[0], []byte("\n"))
		for _, text := range [][]byte{entry[1], entry[0], firstLine} {
			var found struct {
				DataDir   string `yaml:"data-dir"`
				Database  string `yaml:"database"`
				Server    string `yaml:"server"`
				TokenFile string `yaml:"token-file"`
			}
			err := yamlfile.Decode(path, text, &found)
			value := map[string]string{
				"data-dir": found.DataDir, "database": found.Database, "server": found.Server, "token-file": found.TokenFile,
			}[key]
			if err == nil && value != "" {
				return setting{file: path, key: key, value: value}
			}
		}
	}
	return setting{}
}

// stopAnyway is the owner's Stop for a command line, variable or config file that has a
// mistake in it, which the caller goes on to report on standard error.
func (a *app) stopAnyway(line stopLine) {
	a.DataDir, a.Server, a.TokenFile = line.salvage("data-dir"), line.salvage("server"), line.salvage("token-file")
	a.Database = line.salvage("database")
	a.stopAndNameDataDir(line.json)
	// A process of an earlier version may still be running there.
	if stranded := line.configured("data-dir").strandedDataDir(); stranded != "" {
		earlier := &app{ctx: a.ctx, globals: &globals{DataDir: stranded}, screen: a.screen, open: a.open}
		earlier.stopAndNameDataDir(line.json)
		earlier.finish(nil)
	}
}

func (a *app) stopAndNameDataDir(inJSON bool) {
	if inJSON {
		a.format = asJSON
	}
	if err := new(stopCommand).Run(a); err != nil {
		a.fail(err)
	}
	a.format = asText
	// The mistake may have hidden the directory that was meant.
	fmt.Fprintf(os.Stderr, "note: this stop covers the data directory %s\n", ble.CleanText(a.dataDir()))
}
