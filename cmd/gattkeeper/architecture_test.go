package main

import (
	"bytes"
	"go/types"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/stretchr/testify/require"
)

const internal = "github.com/gattkeeper/gattkeeper/internal/"

// A package that is not listed may import only the shared ones.
var (
	shared    = []string{"asciijson", "ble", "cleanjson", "files", "program", "spelling", "version", "yamlfile"}
	mayImport = map[string][]string{
		"cli":                 {"hub", "store", "auth", "auth/oidc", "httpapi", "client", "desktop", "profile", "decode", "mcpserver", "workflow", "evidence", "evidence/diff"},
		"httpapi":             {"hub", "store", "auth", "auth/oauth", "auth/oidc", "cluster", "mcpserver", "relay", "schema", "web"},
		"cluster":             {"relay"},
		"client":              {"relay"},
		"gateway":             {"relay", "link", "output"},
		"auth":                {"store"},
		"auth/oauth":          {"auth", "store"},
		"auth/oidc":           {"auth"},
		"schema":              {"decode"},
		"mcpserver":           {"hub", "schema", "profile", "decode", "workflow", "evidence", "evidence/diff"},
		"hub":                 {"link", "relay", "gateway", "store", "output", "datadirs", "guardian", "profile", "decode", "evidence", "evidence/diff", "radio/replay"},
		"workflow":            {"hub", "decode"},
		"guardian":            {"output", "link"},
		"output":              {"journal", "latch", "link"},
		"profile":             {"decode", "program"},
		"evidence":            {"decode"},
		"evidence/diff":       {"evidence", "decode"},
		"radio/winrt":         {"radio/native"},
		"radio/corebluetooth": {"radio/native"},
		"radio/replay":        {"evidence"},
		"radio":               {"radio/bluez", "radio/native", "radio/winrt", "radio/corebluetooth", "radio/sim", "radio/replay", "evidence"},
		"ble/bletest":         {"radio/sim"},
	}
)

func TestImportsFollowTheLayers(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, internal+"...").Output()
	require.NoError(t, err)
	require.Contains(t, string(output), internal+"cli ")
	for line := range strings.Lines(string(output)) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], internal)
		for _, path := range paths[1:] {
			if imported, ours := strings.CutPrefix(path, internal); ours {
				require.Contains(t, slices.Concat(shared, mayImport[importer]), imported, "imported by %s", importer)
			}
		}
	}
}

func TestOnlyTheCoreTouchesTheJournalOrSendsAStop(t *testing.T) {
	for importer, imports := range mayImport {
		if importer != "output" {
			require.NotContains(t, imports, "journal", importer)
			require.NotContains(t, imports, "latch", importer)
		}
	}
	require.NotSubset(t, shared, []string{"journal"})
	require.NotSubset(t, shared, []string{"latch"})
	require.ElementsMatch(t, []string{"journal", "latch", "link"}, mayImport["output"])
	require.Empty(t, mayImport["latch"])

	// A link's methods are found by their types, so that no other name for one hides a call.
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes | packages.NeedTypesInfo | packages.NeedSyntax},
		internal+"hub", internal+"gateway", internal+"guardian", internal+"output")
	require.NoError(t, err)
	callers := map[string][]string{}
	for _, p := range loaded {
		require.Empty(t, p.Errors)
		for _, used := range p.TypesInfo.Uses {
			if method, ok := used.(*types.Func); ok && !slices.Contains(callers[method.FullName()], p.Name) {
				callers[method.FullName()] = append(callers[method.FullName()], p.Name)
			}
		}
	}
	for _, method := range []string{"Stop", "Play", "Abandon"} {
		require.Equal(t, []string{"output"}, callers["(*"+internal+"link.Link)."+method], method)
	}
	for importer, imports := range mayImport {
		if slices.Contains(imports, "link") {
			require.Contains(t, []string{"hub", "gateway", "guardian", "output"}, importer)
		}
	}
}

func TestNoSurfaceNamesARadio(t *testing.T) {
	for _, surface := range []string{"cli", "mcpserver", "httpapi"} {
		files, err := filepath.Glob("../../internal/" + surface + "/*.go")
		require.NoError(t, err)
		require.NotEmpty(t, files)
		for _, file := range slices.DeleteFunc(files, func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
			source, err := os.ReadFile(file)
			require.NoError(t, err)
			require.NotRegexp(t, `\bble\.(Radio|Conn|Pairer)\b`, string(source), file)
		}
	}
}

func TestEveryTestThatTheSafetyPageNamesExists(t *testing.T) {
	page, err := os.ReadFile("../../docs/safety.md")
	require.NoError(t, err)
	var sources []byte
	require.NoError(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, "_test.go") {
			var source []byte
			source, err = os.ReadFile(path)
			sources = append(sources, source...)
		}
		return err
	}))
	names := regexp.MustCompile(`\bTest[A-Z]\w+`).FindAllString(string(page), -1)
	require.NotEmpty(t, names)
	for _, name := range names {
		require.True(t, bytes.Contains(sources, []byte("func "+name+"(")), name)
	}
}
