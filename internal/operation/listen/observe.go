package listen

import (
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/hub/results"
	"github.com/gattkeeper/gattkeeper/internal/hub/stream"
	"github.com/gattkeeper/gattkeeper/internal/hub/target"
	"github.com/gattkeeper/gattkeeper/internal/operation/diagnose"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// maxAgentSubscriptions keeps the summary of an observation within an agent's result.
const maxAgentSubscriptions = 24

// ObserveRequest listens to several characteristics at once.
type ObserveRequest struct {
	hub.Target
	Characteristics []string `json:"characteristics,omitempty" jsonschema:"Up to 24 UUIDs, names or selectors. Default: all that notify."`
	Window
}

// Selection says how an observation chose its characteristics.
type Selection struct {
	Mode           string `json:"mode"`
	CandidateCount int    `json:"candidate_count"`
	RequestedCount int    `json:"requested_count"`
	SelectedCount  int    `json:"selected_count"`
}

// Subscription is how subscribing to one characteristic went.
type Subscription struct {
	Characteristic string     `json:"characteristic"`
	Selector       string     `json:"selector,omitempty"`
	OK             bool       `json:"ok"`
	Error          *ble.Error `json:"error,omitempty"`
}

// NewSubscription names a characteristic, before subscribing to it has been tried.
func NewSubscription(table *ble.Table, char *ble.Characteristic) Subscription {
	return Subscription{Characteristic: char.UUID.String(), Selector: target.InstanceSelector(table, char)}
}

// Observed describes a call's subscriptions. The results of Observe and of a capture both include it.
type Observed struct {
	Status              string         `json:"status"`
	Selection           Selection      `json:"selection"`
	SubscriptionSummary results.Tally  `json:"subscription_summary"`
	Subscriptions       []Subscription `json:"subscriptions"`
	NotificationCounts  map[string]int `json:"notification_counts"`
}

// Conclude sums up the subscriptions, and sets the status.
func (o *Observed) Conclude(endedWell bool) {
	failures := lists.Map(o.Subscriptions, func(s Subscription) *ble.Error { return s.Error })
	o.SubscriptionSummary = results.TallyOf(failures)
	switch {
	case len(o.Subscriptions) == 0:
		o.Status = "no_subscribable_characteristics"
	case o.SubscriptionSummary.FailureCount > 0 || !endedWell:
		o.Status = "complete_with_failures"
	default:
		o.Status = "complete"
	}
}

// ObserveResult is what several characteristics sent. The call succeeds even if some of the subscriptions failed.
type ObserveResult struct {
	results.Outcome
	results.Reached
	ProfileSummary diagnose.Counts `json:"profile_summary"`
	Observed
	Heard
}

// Observe listens to the characteristics that the request names, or to all that notify or indicate.
var Observe = hub.Define("observe", observe)

func observe(ctx context.Context, c *hub.Call, req ObserveRequest) (*ObserveResult, error) {
	selectors, err := parseSelectors(c, req.Characteristics)
	if err != nil {
		return nil, err
	}
	l, err := newListening(c, req.Window, TextView{})
	if err != nil {
		return nil, err
	}
	c.LogDetail(strings.Join(req.Characteristics, ", "))
	result := &ObserveResult{Observed: Observed{Subscriptions: []Subscription{}, NotificationCounts: map[string]int{}}}
	if req.Cursor != "" {
		err = l.resumeAll(ctx, req, &result.Observed)
	} else {
		err = l.subscribeAll(ctx, req.Target, selectors, &result.Observed)
	}
	if err != nil {
		return nil, err
	}
	result.ProfileSummary = diagnose.CountsOf(l.listener.Table())
	result.Selection.CandidateCount = result.ProfileSummary.SubscribableCharacteristicCount
	// These zeros are placeholders for the counts, so that space is kept for them when the list is cut to fit.
	for _, source := range l.listener.Sources() {
		result.NotificationCounts[source.UUID] = 0
	}
	if err := l.run(ctx, result, &result.Reached, &result.Heard); err != nil {
		return nil, err
	}
	clear(result.NotificationCounts)
	for _, s := range result.Summary {
		if s.Count > 0 {
			result.NotificationCounts[s.Characteristic] += s.Count
		}
	}
	result.Conclude(result.Cleanup.OK && result.EndedBy != stream.EndedByDisconnect)
	return result, nil
}

func parseSelectors(c *hub.Call, texts []string) (selectors []target.CharacteristicSelector, err error) {
	if !c.Caller.Owner && len(texts) > maxAgentSubscriptions {
		return nil, ble.Errorf(ble.ConfigError,
			"%d characteristics are more than the %d that one call observes", len(texts), maxAgentSubscriptions).
			WithHint("Observe them in several calls.")
	}
	selectors = make([]target.CharacteristicSelector, len(texts))
	for i, text := range texts {
		if selectors[i], err = target.ParseCharacteristic(text); err != nil {
			return nil, err
		}
	}
	return selectors, nil
}

func (l *listening) resumeAll(ctx context.Context, req ObserveRequest, observed *Observed) error {
	if err := l.resume(ctx, req.Target, req.Cursor); err != nil {
		return err
	}
	sources := l.listener.Sources()
	observed.Subscriptions = lists.Map(sources, func(source *stream.Source) Subscription {
		return Subscription{Characteristic: source.UUID, Selector: source.Selector, OK: true}
	})
	observed.Selection = Selection{Mode: "cursor", RequestedCount: len(sources), SelectedCount: len(sources)}
	return nil
}

func (l *listening) subscribeAll(
	ctx context.Context, where hub.Target, selectors []target.CharacteristicSelector, observed *Observed,
) (err error) {
	if l.device, err = l.call.Open(ctx, where); err != nil {
		return err
	}
	table, err := l.device.DiscoverWhole(ctx)
	if err != nil {
		return err
	}
	var chars []*ble.Characteristic
	// rows holds the place of each of chars in observed.Subscriptions, which also lists the selectors that matched
	// nothing.
	var rows []int
	choose := func(char *ble.Characteristic) {
		chars = append(chars, char)
		rows = append(rows, len(observed.Subscriptions))
		observed.Subscriptions = append(observed.Subscriptions, NewSubscription(table, char))
	}
	for _, selector := range selectors {
		if char, err := findSubscribable(l.device, table, selector); err != nil {
			failed := Subscription{Characteristic: selector.Text, Error: unobservable(err)}
			observed.Subscriptions = append(observed.Subscriptions, failed)
		} else if !slices.Contains(chars, char) {
			choose(char)
		}
	}
	observed.Selection = Selection{Mode: "explicit", RequestedCount: len(observed.Subscriptions)}
	if len(selectors) == 0 {
		all := table.Filter((*ble.Characteristic).Subscribable)
		observed.Selection = Selection{Mode: "auto", RequestedCount: len(all)}
		for _, char := range all {
			if l.call.Caller.Owner || len(chars) < maxAgentSubscriptions {
				choose(char)
			}
		}
	}
	observed.Selection.SelectedCount = len(chars)

	var failures []*ble.Error
	l.listener, failures = l.device.Listen(ctx, table, chars)
	for i, row := range rows {
		observed.Subscriptions[row].OK = failures[i] == nil
		observed.Subscriptions[row].Error = failures[i]
	}
	return nil
}

// unobservable is the error for a selector that matches nothing to listen to. It is a configuration error, as in BLEA.
// It leaves out the list of choices, which would otherwise be repeated for every such selector.
func unobservable(err error) *ble.Error {
	cause := ble.AsError(err)
	return ble.Errorf(ble.ConfigError, "%s", cause.Message).
		With("characteristic", cause.Details["characteristic"]).
		WithHint("%s", cause.Hint)
}
