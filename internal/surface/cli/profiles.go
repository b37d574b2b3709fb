package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

const untried = "from public sources, not tried on hardware"

type profilesCommand struct {
	List  profilesListCommand  `cmd:"" default:"withargs" help:"List the shipped profiles and your own."`
	Show  profilesShowCommand  `cmd:"" help:"Show how a profile recognises a device, and what it can do."`
	Check profilesCheckCommand `cmd:"" help:"Check profiles' files, and run their tests."`
}

func (*profilesCommand) Help() string {
	return "Your own profiles are the YAML files in `profiles` in the data directory. None of this needs a radio.\n\n" +
		examples("profiles list", "profiles show svakom-st462a --json", "profiles check")
}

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

func (c *profilesListCommand) Run(a *app) error {
	set, err := profile.Load(a.profilesDir())
	if err != nil {
		return err
	}
	var described []profileDescription
	rows := [][]span{heading("ID", "DEVICE", "FROM", "OFFERS")}
	lockOnly := 0
	for _, p := range set.All() {
		onlyLocks := p.LockOnly() != "" && p.File == ""
		if onlyLocks {
			lockOnly++
		}
		if onlyLocks != c.Locked {
			continue
		}
		from := faint("shipped")
		if p.File != "" {
			from = warn("yours")
		}
		described = append(described, describeProfile(p))
		rows = append(rows, []span{name("%s", p.ID), plain("%s", p.Name), from, plain("%s", strings.Join(offersOf(p), ", "))})
	}
	if c.JSON {
		a.printJSON("", struct {
			hub.Outcome
			Folder   string               `json:"folder"`
			Count    int                  `json:"count"`
			Profiles []profileDescription `json:"profiles"`
		}{hub.Outcome{OK: true, Operation: "profiles_list"}, a.profilesDir(), len(described), described})
		return nil
	}
	a.printTable(rows)
	if !c.Locked {
		a.remark(faint("%d more profiles lock devices that move, and do not drive them. --locked lists those.", lockOnly))
	}
	a.remark(faint("Shipped profiles are %s. Yours go in %s", untried, a.profilesDir()))
	return nil
}

// offersOf names what any of a profile's models can do.
func offersOf(p *profile.Profile) (offers []string) {
	add := func(offer string) {
		if !slices.Contains(offers, offer) {
			offers = append(offers, offer)
		}
	}
	for _, v := range p.Variants() {
		for _, o := range v.Outputs {
			if !o.Undrivable {
				add(o.Name)
			}
		}
		for _, c := range v.Commands {
			add(c.Name)
		}
	}
	if len(p.Readings()) > 0 {
		add("readings")
	}
	if p.LockOnly() != "" {
		add(fmt.Sprintf("lock only (%s)", p.LockOnly()))
	}
	return offers
}

type profilesShowCommand struct {
	Name string `arg:"" help:"The profile's id."`
	jsonFlag
}

func (*profilesShowCommand) Help() string {
	return examples("profiles show svakom-st462a", "profiles show triones --json")
}

func (c *profilesShowCommand) Run(a *app) error {
	set, err := profile.Load(a.profilesDir())
	if err != nil {
		return err
	}
	p := set.Named(strings.ToLower(c.Name))
	switch {
	case p == nil:
		return unknownProfile(set, c.Name)
	case c.JSON:
		a.printJSON("", struct {
			hub.Outcome
			Profile profileDescription `json:"profile"`
		}{hub.Outcome{OK: true, Operation: "profiles_show"}, describeProfile(p)})
	default:
		a.printProfile(p)
	}
	return nil
}

func unknownProfile(set *profile.Set, id string) error {
	var ids, containing []string
	for _, p := range set.All() {
		if ids = append(ids, p.ID); strings.Contains(strings.ToLower(p.ID+" "+p.Name), strings.ToLower(id)) {
			containing = append(containing, p.ID)
		}
	}
	if len(containing) > 0 {
		ids = containing
	}
	return ble.Errorf(ble.ConfigError, "no profile has the id %s", ble.Quote(id)).WithHint("%s", spelling.Hint(id, ids))
}

func (a *app) printProfile(p *profile.Profile) {
	a.println(strong("%s", p.Name), plain("  %s  ", p.ID), faint("%s", cmp.Or(p.File, untried)))
	var rows [][]span
	add := func(label string, lines ...string) {
		for _, line := range lines {
			if line != "" {
				rows, label = append(rows, []span{faint("%s", label), plain("%s", line)}), ""
			}
		}
	}
	if p.LockOnly() != "" {
		add("Lock only", fmt.Sprintf("Class %s. It is not driven, and raw writes need the raw unlock.", p.LockOnly()))
	}
	add("Matches", p.Matches()...)
	add("Readings", strings.Join(p.Readings(), ", "))
	add("Forbidden", p.Forbidden()...)
	add("Notes", p.Notes...)
	add("Sources", p.Sources...)
	add("Confidence", p.Confidence)
	a.printTable(rows)
	for _, v := range p.Variants() {
		if p.Drives() {
			a.println()
			a.printVariant(v)
		}
	}
}

func (a *app) printVariant(v profile.Variant) {
	if v.Models != "" {
		a.println(strong("%s", v.Models))
	}
	var rows [][]span
	for _, o := range v.Outputs {
		rows = append(rows, []span{faint("output"), name("%s", o.Name), plain("%s", o.Summary()), faint("%s", o.Note)})
	}
	for _, c := range v.Commands {
		rows = append(rows, []span{faint("command"), name("%s", c.Name), plain("%s", c.Summary()), faint("%s", c.Description)})
		for _, argument := range c.Arguments {
			rows = append(rows, []span{{}, plain("  %s", argument.Name), plain("%s", argumentSummary(argument)), faint("%s", argument.Description)})
		}
	}
	a.printTable(rows)
}

func argumentSummary(argument profile.Argument) string {
	summary := cmp.Or(strings.Join(argument.Choices, " | "), argument.Type)
	if argument.Min != nil {
		summary += fmt.Sprintf(", %v to %v", *argument.Min, *argument.Max)
	}
	if argument.Type == "text" || argument.Type == "bytes" {
		summary += " bytes"
	}
	if !argument.Required {
		summary += ", optional"
	}
	return summary
}

type profilesCheckCommand struct {
	Files []string `arg:"" optional:"" name:"file" help:"The files to check; by default, those that are installed."`
	jsonFlag
}

func (*profilesCheckCommand) Help() string {
	return "It installs nothing. It also refuses a profile that lowers the class of a device that a shipped profile knows.\n\n" +
		examples("profiles check", "profiles check --json")
}

type checkedProfile struct {
	Path  string     `json:"path"`
	OK    bool       `json:"ok"`
	ID    string     `json:"id,omitempty"`
	Error *ble.Error `json:"error,omitempty"`
}

func (c *profilesCheckCommand) Run(a *app) (err error) {
	paths, installed := c.Files, len(c.Files) == 0
	if installed {
		if paths, err = profile.Files(a.profilesDir()); err != nil {
			return err
		}
	}
	results := make([]checkedProfile, len(paths))
	for i, path := range paths {
		p, err := profile.Check(path)
		if err == nil {
			err = profile.CheckClass(p)
		}
		if err == nil {
			results[i] = checkedProfile{Path: path, OK: true, ID: p.ID}
		} else {
			results[i] = checkedProfile{Path: path, Error: ble.AsError(err)}
			a.exitCode = results[i].Error.ExitCode
		}
	}
	// Files that are each valid can still share an id.
	if installed && a.exitCode == 0 {
		if _, err := profile.Load(a.profilesDir()); err != nil {
			return err
		}
	}
	if c.JSON {
		a.printJSON("", struct {
			hub.Outcome
			Files []checkedProfile `json:"files"`
		}{hub.Outcome{OK: a.exitCode == 0, Operation: "profiles_check", ExitCode: a.exitCode}, results})
		return nil
	}
	if len(results) == 0 {
		a.println(plain("No profiles are installed in %s", a.profilesDir()))
	}
	for _, result := range results {
		if result.OK {
			a.println(good("ok"), plain("  %s  ", result.Path), name("%s", result.ID))
		} else {
			a.printError(result.Error)
		}
	}
	return nil
}
