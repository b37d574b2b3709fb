package activity

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/store"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
	"github.com/gattkeeper/gattkeeper/internal/support/spelling"
)

// Filter selects entries. An entry must pass every field that is given.
type Filter struct {
	Device  string `json:"device,omitempty" jsonschema:"Only this device, under any id that it has had. Give its name or an id, with id: before one that is not an address."`
	Agent   string `json:"agent,omitempty" jsonschema:"Only what this agent or person did. Give a whole name, or a credential's id."`
	Outcome string `json:"outcome,omitempty" jsonschema:"Only entries that ended this way: ok, refused or failed."`
	Since   string `json:"since,omitempty" jsonschema:"Only entries from this time on, such as 2027-01-31T00:00:00Z."`
	Until   string `json:"until,omitempty" jsonschema:"Only entries from before this time."`
}

// OnDay returns the filter narrowed to one day in the time zone of now. day is today, yesterday or a date.
func (f Filter) OnDay(day string, now time.Time) (Filter, error) {
	date := strings.ToLower(strings.TrimSpace(day))
	if daysAgo := slices.Index([]string{"today", "yesterday"}, date); daysAgo >= 0 {
		date = now.AddDate(0, 0, -daysAgo).Format(time.DateOnly)
	}
	start, err := time.ParseInLocation("2006-1-2", date, now.Location())
	if err != nil {
		return f, ble.Errorf(ble.ConfigError, "%s is not a day", ble.Quote(day)).
			WithHint("Write today, yesterday, or a date such as %s.", now.Format(time.DateOnly))
	}
	f.Since, f.Until = ble.Timestamp(start), ble.Timestamp(start.AddDate(0, 0, 1))
	return f, nil
}

// apply turns a filter into the reader's search.
func (r *Reader) apply(ctx context.Context, f Filter) (err error) {
	var sinceErr, untilErr error
	r.search.Since, sinceErr = parseTime("since", f.Since)
	r.search.Until, untilErr = parseTime("until", f.Until)
	r.search.Outcomes, err = parseOutcome(f.Outcome)
	err = cmp.Or(sinceErr, untilErr, err)
	if err == nil && strings.TrimSpace(f.Device) != "" {
		r.search.DeviceIDs, err = r.idsOf(ctx, f.Device)
	}
	if err == nil && strings.TrimSpace(f.Agent) != "" {
		r.search.Actors, err = r.actorsOf(ctx, f.Agent)
	}
	return err
}

func parseTime(name, text string) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return time.Time{}, nil
	}
	parsed, err := time.Parse(time.RFC3339, strings.ToUpper(text))
	if err != nil {
		return parsed, ble.Errorf(ble.ConfigError, "%s is %s, which is not a time", name, ble.Quote(text)).
			WithHint("Write it like 2027-01-31T00:00:00Z.")
	}
	return parsed, nil
}

func parseOutcome(text string) (store.Outcomes, error) {
	word := strings.ToLower(strings.TrimSpace(text))
	kinds := map[string]store.Outcomes{"": "", "ok": store.Succeeded, "refused": store.Refused, "failed": store.Failed}
	outcomes, known := kinds[word]
	if !known {
		return "", ble.Errorf(ble.ConfigError, "%s is not an outcome", ble.Quote(text)).
			WithHint("%s", spelling.Hint(word, []string{"ok", "refused", "failed"}))
	}
	return outcomes, nil
}

// idsOf lists the ids in the log that belong to the devices which a selector names, through any gateway.
func (r *Reader) idsOf(ctx context.Context, selector string) ([]string, error) {
	wanted := target.Parse(selector)
	named := map[*store.Device]bool{}
	for id, d := range r.devices {
		isCalledSo := wanted.Kind != target.ID && (wanted.MatchesName(d.Nickname) || wanted.MatchesName(d.Name))
		if isCalledSo || wanted.IsExactly(id) {
			named[d] = true
		}
	}
	if len(named) == 0 && !wanted.IsID() {
		return nil, ble.Errorf(ble.ConfigError, "no device has the name %s", ble.Quote(wanted.Value)).
			WithHint("Take a name or an identifier from `gattkeeper devices`.")
	}
	ids, err := r.db.AuditDeviceIDs(ctx, r.tenant)
	return append([]string{}, slices.DeleteFunc(ids, func(id string) bool {
		return !named[r.devices[id]] && !wanted.IsExactly(id) && !wanted.IsExactly(ble.OwnID(id))
	})...), err
}

// credentialInActor finds the credential's id in an actor, which is written "name [id] (client)".
var credentialInActor = regexp.MustCompile(` ?\[(\w{12})\]`)

// agentName is an actor without its credential's id, so that it is the same for each of one browser's sessions.
func agentName(actor string) string {
	return strings.TrimSpace(credentialInActor.ReplaceAllString(actor, ""))
}

func agentNames(actors []string) []string {
	names := lists.Map(actors, agentName)
	slices.Sort(names)
	return slices.Compact(names)
}

// actorsOf lists the actors in the log that text names: by name, with or without the client, or by credential.
func (r *Reader) actorsOf(ctx context.Context, text string) ([]string, error) {
	all, err := r.db.AuditActors(ctx, r.tenant)
	if err != nil {
		return nil, err
	}
	wanted := target.FoldName(text)
	actors := slices.DeleteFunc(slices.Clone(all), func(actor string) bool {
		name := target.FoldName(agentName(actor))
		hasID := strings.Contains(actor, "["+wanted+"]")
		return name != wanted && !strings.HasPrefix(name, wanted+" (") && !hasID && target.FoldName(actor) != wanted
	})
	if len(actors) == 0 {
		return nil, ble.Errorf(ble.ConfigError, "the audit log has no agent %s", ble.Quote(text)).
			WithHint("%s", spelling.Hint(text, agentNames(all)))
	}
	return actors, nil
}
