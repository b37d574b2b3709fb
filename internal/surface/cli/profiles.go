package cli

import (
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/app"
	"github.com/gattkeeper/gattkeeper/internal/surface/cli/render"
)

type profilesCommand struct {
	List  profilesListCommand  `cmd:"" default:"withargs" help:"List the shipped profiles and your own."`
	Show  profilesShowCommand  `cmd:"" help:"Show how a profile recognises a device, and what it can do."`
	Check profilesCheckCommand `cmd:"" help:"Check profiles' files, and run their tests."`
}

func (*profilesCommand) Help() string {
	return "Your own profiles are the YAML files in `profiles` in the data directory. " +
		"None of this needs a radio.\n\n" +
		examples("profiles list", "profiles show svakom-st462a --json", "profiles check")
}

// profileDescription is a profile as --json prints it.
type profileDescription struct {
	*profile.Profile
	Guarded   bool              `json:"guarded"`
	LockOnly  profile.Class     `json:"lock_only,omitempty"`
	Matches   []string          `json:"matches"`
	Forbidden []string          `json:"forbidden,omitempty"`
	Readings  []string          `json:"readings,omitempty"`
	Variants  []profile.Variant `json:"variants"`
}

func describeProfile(p *profile.Profile) profileDescription {
	return profileDescription{p, p.Guarded(), p.LockOnly(), p.Matches(), p.Forbidden(), p.Readings(), p.Variants()}
}

type profilesListCommand struct {
	Locked bool `help:"List instead the shipped profiles that only lock a device, and do not drive it."`
	jsonFlag
}

func (*profilesListCommand) Help() string {
	return examples("profiles list", "profiles list --locked", "profiles list --json")
}

func (c *profilesListCommand) Run(a *app.App) error {
	set, err := profile.Load(a.ProfilesPath())
	if err != nil {
		return err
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
		a.Out.Profiles(listed, hidden, a.ProfilesPath())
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

// unknownProfile returns an error that suggests other ids. It prefers profiles whose id or name contains the one given.
func unknownProfile(set *profile.Set, id string) error {
	var ids, containing []string
	for _, p := range set.All() {
		ids = append(ids, p.ID)
		if strings.Contains(strings.ToLower(p.ID+" "+p.Name), strings.ToLower(id)) {
			containing = append(containing, p.ID)
		}
	}
	if len(containing) > 0 {
		ids = containing
	}
	return ble.Errorf(ble.ConfigError, "no profile has the id %s", ble.Quote(id)).WithHint("%s", spelling.Hint(id, ids))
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
