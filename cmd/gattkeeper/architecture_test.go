package main

import (
	"bytes"
	"go/types"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/go/packages"
)

const internal = "github.com/gattkeeper/gattkeeper/internal/"

// mayImport holds the layers of docs/architecture.md. Each name is a folder of internal/, and stands for every package
// in it. A package takes the entry that names it most closely. It may also import what is in its own entry's folder,
// and the vocabulary.
var (
	vocabulary = []string{"ble", "format/program", "support"}
	mayImport  = map[string][]string{
		"surface": slices.Concat(
			forOperations,
			[]string{"dispatch", "operation", "auth", "store", "bridge", "record"},
		),
		"dispatch":         {"operation/catalog", "hub.", "hub/results", "hub/stops", "bridge/relay"},
		"dispatch/cluster": {"bridge/relay"},

		"operation": forOperations,
		"operation/admin": slices.Concat(
			forOperations,
			[]string{"operation/activity", "operation/control", "store"},
		),
		"operation/activity": slices.Concat(forOperations, []string{"store"}),
		"operation/capture":  slices.Concat(forOperations, []string{"operation", "radio/replay"}),

		"hub": {
			"safety/output",
			"safety/guardian",
			"safety/datadirs",
			"bridge/relay",
			"link",
			"record",
			"store",
			"format",
		},
		"hub/target": {"format/decode", "format/measure"},

		"bridge":          {"format/attend"},
		"bridge/gateway":  {"bridge/relay", "safety/output", "link", "record"},
		"safety/guardian": {"safety/output", "link"},
		"safety/output":   {"safety/journal", "safety/latch", "link"},
		"safety/journal":  {},
		"safety/latch":    {},
		"safety/datadirs": {},

		"auth":    {"store"},
		"link":    {},
		"record":  {"link", "format/trace"},
		"radio":   {"format/evidence", "format/profile/frame", "format/smp", "format/mcuboot"},
		"store":   {},
		"ble":     {},
		"format":  {},
		"support": {},

		"support/schema": {"format/decode"},

		// These are for tests alone.
		"hub/hubtest": {"hub", "operation", "store"},
		"ble/bletest": {"radio/sim"},
	}
	// forOperations is the formats, and what an operation may see of the hub. A name that ends in a dot is that one
	// package alone.
	forOperations = []string{
		"hub.", "hub/guarded", "hub/access", "hub/locate", "hub/results", "hub/session", "hub/signals", "hub/stops",
		"hub/stream", "hub/follow", "hub/history", "hub/target", "hub/jobs", "format",
	}
)

// isIn reports whether a package is in a folder of internal/.
func isIn(name, folder string) bool {
	if alone, ok := strings.CutSuffix(folder, "."); ok {
		return name == alone
	}
	return name == folder || strings.HasPrefix(name, folder+"/")
}

func isInAny(name string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return isIn(name, folder) })
}

// loadProduct reads the packages of internal/, without their tests, by their names under it.
var loadProduct = sync.OnceValues(func() (map[string]*packages.Package, error) {
	const mode = packages.NeedName | packages.NeedFiles | packages.NeedImports |
		packages.NeedTypes | packages.NeedTypesInfo | packages.NeedSyntax
	loaded, err := packages.Load(&packages.Config{Mode: mode}, internal+"...")
	byName := map[string]*packages.Package{}
	for _, p := range loaded {
		byName[strings.TrimPrefix(p.PkgPath, internal)] = p
	}
	return byName, err
})

func product(t *testing.T) map[string]*packages.Package {
	byName, err := loadProduct()
	require.NoError(t, err)
	require.Contains(t, byName, "hub")
	for _, p := range byName {
		require.Empty(t, p.Errors)
	}
	return byName
}

func TestImportsFollowTheLayers(t *testing.T) {
	for name, p := range product(t) {
		entry := ""
		for folder := range mayImport {
			if isIn(name, folder) && len(folder) > len(entry) {
				entry = folder
			}
		}
		require.NotEmpty(t, entry, "%s is in no layer", name)
		for path := range p.Imports {
			imported, ours := strings.CutPrefix(path, internal)
			allowed := slices.Concat(mayImport[entry], vocabulary, []string{entry})
			assert.True(t, !ours || isInAny(imported, allowed...), "%s must not import %s", name, imported)
		}
	}
}

// usersOf names the packages that use anything whose full name matches a pattern. Uses are found by their types, so
// that no other name for a value hides one. A method's full name is like (*link.Link).Stop, and anything else's like
// ble.Radio.
func usersOf(t *testing.T, pattern string) []string {
	wanted := regexp.MustCompile("^(" + pattern + ")$")
	users := map[string]bool{}
	for name, p := range product(t) {
		for _, used := range p.TypesInfo.Uses {
			if used.Pkg() == nil || !strings.HasPrefix(used.Pkg().Path(), internal) || used.Pkg() == p.Types {
				continue
			}
			fullName := used.Pkg().Path() + "." + used.Name()
			if function, ok := used.(*types.Func); ok {
				fullName = function.FullName()
			}
			if wanted.MatchString(strings.Replace(fullName, internal, "", 1)) {
				users[name] = true
			}
		}
	}
	require.NotEmpty(t, users, "nothing uses %s", pattern)
	return slices.Sorted(maps.Keys(users))
}

func TestOnlyTheCoreTouchesTheJournalOrSendsAStop(t *testing.T) {
	require.Equal(t, []string{"safety/output"}, usersOf(t, `\(\*link\.Link\)\.(Stop|Play|Abandon)`))
	for name, p := range product(t) {
		for _, kept := range []string{"safety/journal", "safety/latch"} {
			assert.True(t, name == "safety/output" || p.Imports[internal+kept] == nil, "%s imports %s", name, kept)
		}
	}
}

// An operation may import some of the hub's parts, for their plain data. This keeps it from those parts' machinery.
func TestAnOperationGetsOnlyAGuardedDevice(t *testing.T) {
	for _, unguarded := range []string{
		`\(\*hub\.Hub\)\.\w+`,
		`\(\*hub/session\.\w+\)\.\w+`,
		`\(\*hub/stops\.Keeper\)\.\w+`,
		`\(\*hub/stream\.Registry\)\.\w+|\(\*hub/stream\.Reader\)\.Collect`,
		`\(\*hub/follow\.Registry\)\.\w+`,
		`hub/guarded\.(New|Resume|Parts|Asker|Detach)`,
		`\(\*link\.Link\)\.\w+`,
		`\(ble\.Conn\)\.\w+|\(ble\.Radio\)\.Connect`,
	} {
		for _, user := range usersOf(t, unguarded) {
			assert.False(t, isIn(user, "operation"), "%s uses %s", user, unguarded)
		}
	}
	writers := usersOf(t, `\(\*link\.Link\)\.(Write|SendCommand|OpenPipe)`)
	require.Subset(t, []string{"hub/guarded", "hub/startup", "bridge/gateway"}, writers, "only these check a write")
	require.Equal(
		t,
		[]string{"hub/guarded"},
		slices.DeleteFunc(usersOf(t, `hub/startup\.Port`), func(user string) bool {
			return user == "hub/startup"
		}),
		"only this gives a start-up its permit",
	)
}

func TestNoSurfaceButOfferNamesARadio(t *testing.T) {
	for _, user := range usersOf(t, `ble\.(Radio|Conn|Pairer)`) {
		assert.False(t, isIn(user, "surface") && user != "surface/offer", user)
	}
}

func TestNoPackageIsTooLargeToRead(t *testing.T) {
	linesByFolder := map[string]int{}
	for _, path := range sourceFiles(t) {
		source, err := os.ReadFile(path)
		require.NoError(t, err)
		linesByFolder[filepath.Dir(path)] += bytes.Count(source, []byte("\n"))
	}
	for folder, lines := range linesByFolder {
		assert.LessOrEqual(t, lines, 2500, "split %s by what its parts are responsible for", folder)
	}
	assert.LessOrEqual(t, linesByFolder["../../internal/hub"], 1500, "put it in one of the hub's parts")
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
