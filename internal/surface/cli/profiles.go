package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/catalogue"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/drive"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/render"
)

type profilesCommand struct {
	List  profilesListCommand  `cmd:"" default:"withargs" help:"List the shipped profiles and your own, or search their models."`
	Show  profilesShowCommand  `cmd:"" help:"Show how a profile recognises a device, and what it can do."`
	Check profilesCheckCommand `cmd:"" help:"Check profiles' files, and run their tests."`
}

func (*profilesCommand) Help() string {
	return "Your own profiles are the YAML files in `profiles` in the data directory. " +
		"None of this needs a radio.\n\n" +
		examples("profiles list", "profiles list lush", "profiles show svakom-st462a --json", "profiles check")
}

// profileDescription is a profile as --json prints it.
type profileDescription struct {
	*profile.Profile
	Guarded   bool            `json:"guarded"`
	LockOnly  drive.Class     `json:"lock_only,omitempty"`
	Matches   []string        `json:"matches"`
	Forbidden []string        `json:"forbidden,omitempty"`
	Readings  []string        `json:"readings,omitempty"`
	Variants  []drive.Variant `json:"variants"`
	Models    []profile.Model `json:"models"`
}

func describeProfile(p *profile.Profile) profileDescription {
	return profileDescription{
		p, p.Guarded(), p.LockOnly(), p.Matches(), p.Forbidden(), p.Readings(), p.Variants(), p.Models(),
	}
}

type profilesListCommand struct {
	Words  []string `arg:"" optional:"" name:"word" help:"A model, a brand, a profile's id or an advertised name to search for."`
	Locked bool     `help:"List instead the shipped profiles that only lock a device, and do not drive it. A search always includes them."`
	jsonFlag
}

func (*profilesListCommand) Help() string {
	return "A search ignores letter case, spacing and punctuation. " +
		"It says whether each model is driven, read or only locked, and fails if it finds nothing like the words.\n\n" +
		examples("profiles list", "profiles list we vibe", "profiles list LVS-Z36 --json", "profiles list --locked")
}

// Validate refuses words that do not follow `list`. That is the default command, so a mistyped one such as
// `profiles chek FILE` would otherwise become a search, and might succeed.
func (c *profilesListCommand) Validate(parsed *kong.Context) error {
	if len(c.Words) > 0 && !slices.Contains(parsed.Args, "list") {
		return fmt.Errorf("%s is not a command; to search, use `profiles list WORD`", ble.Quote(c.Words[0]))
	}
	return nil
}

func (c *profilesListCommand) Run(a *app.App) error {
	set, err := profile.Load(a.ProfilesPath())
	if err != nil {
		return err
	}
	if len(c.Words) > 0 {
		return c.search(a, set.All())
	}
	var listed []*profile.Profile
	hidden := 0
	for _, p := range set.All() {
		shippedLockOnly := p.LockOnly() != "" && p.File == ""
		if shippedLockOnly == c.Locked {
			listed = append(listed, p)
		} else if shippedLockOnly {
			hidden++
		}
	}
	if !c.JSON {
		a.Out.Profiles(listed, hidden, catalogue.Count(set.All()), a.ProfilesPath())
		return nil
	}
	var described []profileDescription
	for _, p := range listed {
		described = append(described, describeProfile(p))
	}
	a.Out.PrintJSON("", struct {
		results.Outcome
		Folder   string               `json:"folder"`
		Count    int                  `json:"count"`
		Profiles []profileDescription `json:"profiles"`
	}{results.Outcome{OK: true, Operation: "profiles_list"}, a.ProfilesPath(), len(described), described})
	return nil
}

// foundModel is a model that a search has found, as --json prints it.
type foundModel struct {
	profile.Model
	ProfileID   string `json:"profile"`
	ProfileName string `json:"profile_name"`
	// File is the path of an owner's profile.
	File string `json:"file,omitempty"`
}

func describeModel(m profile.Model) foundModel {
	return foundModel{m, m.Profile.ID, m.Profile.Name, m.Profile.File}
}

// modelSearch is the result of a search. If nothing has the words, Similar has the models that SimilarQuery finds.
type modelSearch struct {
	results.Outcome
	Query        string       `json:"query"`
	Count        int          `json:"count"`
	Models       []foundModel `json:"models"`
	SimilarQuery string       `json:"similar_query,omitempty"`
	Similar      []foundModel `json:"similar,omitempty"`
}

func (c *profilesListCommand) search(a *app.App, profiles []*profile.Profile) error {
	query := strings.Join(c.Words, " ")
	found := catalogue.Search(profiles, query)
	var similarQuery string
	var similar []profile.Model
	if len(found) == 0 {
		similarQuery, similar = catalogue.Similar(profiles, query)
	}
	switch {
	case len(found)+len(similar) == 0:
		return ble.Errorf(ble.ConfigError, "no model, brand or advertised name is like %s", ble.Quote(query)).
			WithHint("Try the brand alone, or the name that `gattkeeper scan` shows. Smart trainers are under FTMS. " +
				"A device that follows a Bluetooth standard, or an open format such as BTHome, needs no profile, " +
				"so try `gattkeeper watch` on it. " +
				"For any other, docs/profiles.md shows how to write one.")
	case c.JSON:
		a.Out.PrintJSON("", modelSearch{
			Outcome:      results.Outcome{OK: true, Operation: "profiles_list"},
			Query:        query,
			Count:        len(found),
			Models:       lists.Map(found, describeModel),
			SimilarQuery: similarQuery,
			Similar:      lists.Map(similar, describeModel),
		})
	case len(found) > 0:
		a.Out.Models(found)
	default:
		a.Out.SimilarModels(query, similarQuery, similar)
	}
	return nil
}

type profilesShowCommand struct {
	Name string `arg:"" help:"The profile's id."`
	jsonFlag
}

func (*profilesShowCommand) Help() string {
	return examples("profiles show svakom-st462a", "profiles show triones --json")
}

func (c *profilesShowCommand) Run(a *app.App) error {
	set, err := profile.Load(a.ProfilesPath())
	if err != nil {
		return err
	}
	p := set.Named(strings.ToLower(c.Name))
	switch {
	case p == nil:
		return unknownProfile(set, c.Name)
	case c.JSON:
		a.Out.PrintJSON("", struct {
			results.Outcome
			Profile profileDescription `json:"profile"`
		}{results.Outcome{OK: true, Operation: "profiles_show"}, describeProfile(p)})
	default:
		a.Out.Profile(p)
	}
	return nil
}

// unknownProfile returns an error that suggests other ids. It prefers those of the profiles that a search finds.
func unknownProfile(set *profile.Set, id string) error {
	const mostSuggestions = 12
	failure := ble.Errorf(ble.ConfigError, "no profile has the id %s", ble.Quote(id))
	found := catalogue.Search(set.All(), id)
	ids := slices.Compact(lists.Map(found, func(m profile.Model) string { return m.Profile.ID }))
	if len(ids) > 0 && len(ids) <= mostSuggestions {
		return failure.WithHint("%s", spelling.Hint(id, ids))
	}
	if nearest, ok := spelling.Nearest(id, lists.Map(set.All(), func(p *profile.Profile) string { return p.ID })); ok {
		return failure.WithHint("Did you mean %q?", nearest)
	}
	return failure.WithHint("`gattkeeper profiles list WORD` searches the models, and gives each one's profile.")
}

type profilesCheckCommand struct {
	Files []string `arg:"" optional:"" name:"file" help:"The files to check; by default, those that are installed."`
	jsonFlag
}

func (*profilesCheckCommand) Help() string {
	return "It installs nothing. " +
		"It also refuses a profile that lowers the class of a device that a shipped profile knows.\n\n" +
		examples("profiles check", "profiles check --json")
}

func (c *profilesCheckCommand) Run(a *app.App) (err error) {
	paths := c.Files
	installed := len(paths) == 0
	if installed {
		if paths, err = profile.Files(a.ProfilesPath()); err != nil {
			return err
		}
	}
	checks := make([]render.CheckedProfile, len(paths))
	for i, path := range paths {
		p, err := profile.Check(path)
		if err == nil {
			err = profile.CheckClass(p)
		}
		if err == nil {
			checks[i] = render.CheckedProfile{Path: path, OK: true, ID: p.ID}
		} else {
			checks[i] = render.CheckedProfile{Path: path, Error: ble.AsError(err)}
			a.ExitCode = checks[i].Error.ExitCode
		}
	}
	// Two files that are each valid can still have the same id, which only loading them together shows.
	if installed && a.ExitCode == 0 {
		if _, err := profile.Load(a.ProfilesPath()); err != nil {
			return err
		}
	}
	if !c.JSON {
		a.Out.CheckedProfiles(checks, a.ProfilesPath())
		return nil
	}
	a.Out.PrintJSON("", struct {
		results.Outcome
		Files []render.CheckedProfile `json:"files"`
	}{results.Outcome{OK: a.ExitCode == 0, Operation: "profiles_check", ExitCode: a.ExitCode}, checks})
	return nil
}
