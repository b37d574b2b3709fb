package hub

import (
	"context"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

// ObserveRequest listens to several characteristics at once.
type ObserveRequest struct {
	Target
	Characteristics []string `json:"characteristics,omitempty" jsonschema:"Up to 24 characteristics, each a UUID such as 2a37, an assigned name or a selector from ble_inspect. The default is the first 24 that notify or indicate, to show what an unknown device does."`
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

func newSubscription(table *ble.Table, char *ble.Characteristic) Subscription {
	return Subscription{Characteristic: char.UUID.String(), Selector: instanceSelector(table, char)}
}

// Observed is what an observation and a capture both say of their subscriptions.
type Observed struct {
	Status              string         `json:"status"`
	Selection           Selection      `json:"selection"`
	SubscriptionSummary Tally          `json:"subscription_summary"`
	Subscriptions       []Subscription `json:"subscriptions"`
	NotificationCounts  map[string]int `json:"notification_counts"`
}

func (o *Observed) conclude(endedWell bool) {
	o.SubscriptionSummary = tallyOf(convert(o.Subscriptions, func(s Subscription) *ble.Error { return s.Error }))
	switch {
	case len(o.Subscriptions) == 0:
		o.Status = "no_subscribable_characteristics"
	case o.SubscriptionSummary.FailureCount > 0 || !endedWell:
		o.Status = "complete_with_failures"
	default:
		o.Status = "complete"
	}
}

// ObserveResult is a success even if single subscriptions failed.
type ObserveResult struct {
	Outcome
	Reached
	ProfileSummary Counts `json:"profile_summary"`
	Observed
	Heard
}

// Observe listens to the characteristics named, or to all that notify or indicate.
func (h *Hub) Observe(ctx context.Context, caller Caller, req ObserveRequest) (*ObserveResult, error) {
	return perform(ctx, h, caller, "observe", func(ctx context.Context, c *call) (*ObserveResult, error) {
		refs, err := c.parseReferences(req.Characteristics)
		if err != nil {
			return nil, err
		}
		l, err := c.newListening(req.Duration, req.Until)
		if err != nil {
			return nil, err
		}
		c.detail = strings.Join(req.Characteristics, ", ")
		result := &ObserveResult{Observed: Observed{Subscriptions: []Subscription{}, NotificationCounts: map[string]int{}}}
		if req.Cursor != "" {
			err = l.resumeAll(ctx, req, result)
		} else {
			err = l.subscribeAll(ctx, req.Target, refs, result)
		}
		if err != nil {
			return nil, err
		}
		result.ProfileSummary = countsOf(l.stream.table)
		result.Selection.CandidateCount = result.ProfileSummary.SubscribableCharacteristicCount
		// Room for the counts is kept before the page is cut.
		for _, src := range l.stream.sources {
			result.NotificationCounts[src.uuid] = 0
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
		result.conclude(result.Cleanup.OK && result.EndedBy != EndedByDisconnect)
		return result, nil
	})
}

func (c *call) parseReferences(texts []string) ([]reference, error) {
	if !c.caller.Owner && len(texts) > maxAgentSubscriptions {
		return nil, ble.Errorf(ble.ConfigError, "%d characteristics are more than the %d that one call observes", len(texts), maxAgentSubscriptions).
			WithHint("Observe them in several calls.")
	}
	refs := make([]reference, len(texts))
	for i, text := range texts {
		var err error
		if refs[i], err = parseReference(text); err != nil {
			return nil, err
		}
	}
	return refs, nil
}

func (l *listening) resumeAll(ctx context.Context, req ObserveRequest, result *ObserveResult) error {
	if err := l.resume(ctx, req.Target, req.Cursor); err != nil {
		return err
	}
	result.Subscriptions = convert(l.stream.sources, func(src *source) Subscription {
		return Subscription{Characteristic: src.uuid, Selector: src.selector, OK: true}
	})
	result.Selection = Selection{Mode: "cursor", RequestedCount: len(l.stream.sources), SelectedCount: len(l.stream.sources)}
	return nil
}

func (l *listening) subscribeAll(ctx context.Context, target Target, refs []reference, result *ObserveResult) error {
	if err := l.open(ctx, target); err != nil {
		return err
	}
	table, err := l.discoverWhole(ctx)
	if err != nil {
		return err
	}
	var chars []*ble.Characteristic
	// rows holds each selected characteristic's place in the result.
	var rows []int
	choose := func(char *ble.Characteristic) {
		chars, rows = append(chars, char), append(rows, len(result.Subscriptions))
		result.Subscriptions = append(result.Subscriptions, newSubscription(table, char))
	}
	for _, ref := range refs {
		if char, err := l.findSubscribable(table, ref); err != nil {
			result.Subscriptions = append(result.Subscriptions, Subscription{Characteristic: ref.text, Error: unobservable(err)})
		} else if !slices.Contains(chars, char) {
			choose(char)
		}
	}
	result.Selection = Selection{Mode: "explicit", RequestedCount: len(result.Subscriptions)}
	if len(refs) == 0 {
		all := table.Filter((*ble.Characteristic).Subscribable)
		result.Selection = Selection{Mode: "auto", RequestedCount: len(all)}
		for _, char := range all {
			if l.caller.Owner || len(chars) < maxAgentSubscriptions {
				choose(char)
			}
		}
	}
	result.Selection.SelectedCount = len(chars)

	var failures []*ble.Error
	l.stream, failures = l.openStream(ctx, table, chars)
	for i, row := range rows {
		result.Subscriptions[row].OK, result.Subscriptions[row].Error = failures[i] == nil, failures[i]
	}
	return nil
}

// unobservable is a configuration error, as in BLEA, and leaves out the list of
// choices, which would repeat for every such characteristic.
func unobservable(err error) *ble.Error {
	cause := ble.AsError(err)
	return ble.Errorf(ble.ConfigError, "%s", cause.Message).With("characteristic", cause.Details["characteristic"]).WithHint("%s", cause.Hint)
}
