package main

import (
	"bytes"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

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
