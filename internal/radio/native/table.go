package native

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gattkeeper/gattkeeper/internal/ble"
)

const reservedAttempts = 3

// propertyBits begins with the lowest.
var propertyBits = []ble.Property{
	"broadcast", ble.PropRead, ble.PropWriteWithoutResponse, ble.PropWrite, ble.PropNotify, ble.PropIndicate, "authenticated-signed-writes", "extended-properties",
}

func propertiesOf(bits uint8) ble.Properties {
	properties := ble.Properties{}
	for i, property := range propertyBits {
		if bits>>i&1 == 1 {
			properties = append(properties, property)
		}
	}
	slices.Sort(properties)
	return properties
}

func (c *conn) ServicesChanged() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.changes, c.table, c.objects = c.changes+1, nil, nil
	// macOS never answers for an attribute that has gone.
	if c.pending != nil && c.pending.Target != 0 {
		c.answerLocked(Answer{Err: ble.TableChanged().CausedBy(errors.Join(ble.ErrTableChanged, ble.ErrUnanswered))})
	}
	c.loseListenersLocked(ble.TableChanged())
}

// Discover starts again if the table changes meanwhile, which Windows often reports during the first discovery.
func (c *conn) Discover(ctx context.Context) (*ble.Table, error) {
	for {
		c.mu.Lock()
		table, s := c.table, survey{conn: c, since: c.changes, found: map[ble.Ref]Object{}}
		c.mu.Unlock()
		if err := c.Err(); err != nil {
			return nil, err
		} else if table != nil {
			return table, nil
		}
		table, err := s.run(ctx)
		c.mu.Lock()
		current := c.changes == s.since
		if current && err == nil {
			c.table, c.objects = table, s.found
		}
		if c.mu.Unlock(); current && err != nil {
			return nil, err
		}
	}
}

// survey is one pass over a device's table.
type survey struct {
	*conn
	since int
	found map[ble.Ref]Object
}

// list goes past the cache once, for the services, which refreshes the rest. After a change the cache is fresh, and going past it would make Windows report another.
func (s survey) list(ctx context.Context, operation Operation, of Object) ([]Attribute, error) {
	answer, err := s.ask(ctx, Request{Operation: operation, Target: of, Uncached: operation == ListServices && !s.surveyed}, func(*Request) error {
		if s.changes != s.since {
			return ble.TableChanged()
		}
		return nil
	})
	slices.SortStableFunc(answer.Found, func(a, b Attribute) int { return cmp.Compare(a.Handle, b.Handle) })
	return answer.Found, err
}

func (s survey) refer(a Attribute) ble.Ref {
	ref := ble.NewRef()
	s.found[ref] = a.Object
	return ref
}

func (s survey) run(ctx context.Context) (*ble.Table, error) {
	services, err := s.list(ctx, ListServices, 0)
	if err != nil {
		return nil, err
	}
	s.surveyed = true
	table := &ble.Table{}
	for _, listed := range services {
		service := &ble.Service{UUID: listed.UUID, Handle: listed.Handle}
		table.Services = append(table.Services, service)
		err := s.fill(ctx, service, listed.Object)
		// Windows also refuses for a moment, while an earlier holder lets go.
		for attempt := 1; errors.Is(err, ErrReserved) && attempt < reservedAttempts; attempt++ {
			time.Sleep(retryPause)
			err = s.fill(ctx, service, listed.Object)
		}
		switch {
		case errors.Is(err, ErrReserved) && s.usable[service.UUID]:
			s.Lost("the system has withdrawn a service") // a stop may need it, and only a new link brings it back
			return nil, s.Err()
		case errors.Is(err, ErrReserved):
			table.Partial = true
		case err != nil:
			return nil, err
		}
	}
	for char := range table.Characteristics() {
		s.usable[char.Service] = true
	}
	return table, nil
}

func (s survey) fill(ctx context.Context, service *ble.Service, object Object) error {
	characteristics, err := s.list(ctx, ListCharacteristics, object)
	for _, listed := range characteristics {
		char := &ble.Characteristic{Ref: s.refer(listed), UUID: listed.UUID, Service: service.UUID, Handle: listed.Handle, Properties: propertiesOf(listed.Properties)}
		service.Characteristics = append(service.Characteristics, char)
		descriptors, err := s.list(ctx, ListDescriptors, listed.Object)
		// Descriptors that are refused must not cost the device its other characteristics.
		if err != nil && (ctx.Err() != nil || s.Err() != nil || errors.Is(err, ErrUnreachable) || errors.Is(err, ble.ErrTableChanged)) {
			return err
		}
		for _, d := range descriptors {
			char.Descriptors = append(char.Descriptors, &ble.Descriptor{Ref: s.refer(d), UUID: d.UUID, Handle: d.Handle})
		}
	}
	return err
}
