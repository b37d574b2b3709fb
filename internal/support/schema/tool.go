package schema

import (
	"encoding/json"
	"maps"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/support/cleanjson"
	"github.com/gattkeeper/gattkeeper/internal/support/lists"
)

// This file fits schemas and arguments to MCP clients as they are.

// AsToolInput returns a request's schema as a tool publishes it, which says that no other parameter is allowed. Some
// vendors' APIs refuse an object with no properties, so a parameter that takes any keys is offered as JSON text.
func (s *Schema) AsToolInput() *Schema {
	input := *s
	input.AdditionalProperties = false
	input.Properties = maps.Clone(s.Properties)
	for name, parameter := range s.Properties {
		if parameter.Type == "object" && len(parameter.Properties) == 0 {
			input.Properties[name] = &Schema{Type: "string", Description: parameter.Description}
		}
	}
	return &input
}

// AsToolOutput returns a result's schema as a tool publishes it. It names the result's fields, and the fields of the
// objects in those. Anything deeper has only its type, since it would otherwise make up most of the list of tools.
func (s *Schema) AsToolOutput() *Schema {
	output := s.outline(1)
	output.Required = s.Required
	for name, field := range s.Properties {
		// Most results have these two. docs/results.md gives their fields.
		if name != "device" && name != "replay" {
			output.Properties[name] = field.outline(1)
		}
	}
	return output
}

// outline keeps the properties of objects down to some depth.
func (s *Schema) outline(depth int) *Schema {
	if s == nil {
		return nil
	}
	outline := &Schema{Type: s.Type, Order: s.Order, Items: s.Items.outline(depth)}
	for _, choice := range s.AnyOf {
		outline.AnyOf = append(outline.AnyOf, choice.outline(depth))
	}
	if depth > 0 && s.Properties != nil {
		outline.Properties = make(map[string]*Schema, len(s.Properties))
		for name, property := range s.Properties {
			outline.Properties[name] = property.outline(depth - 1)
		}
	}
	return outline
}

// Unquote undoes what some clients do to a tool's arguments. They send numbers, booleans, lists and objects as strings,
// and "" for a parameter that they do not use. Whatever it cannot read it leaves as it is, for Decode to explain.
func (s *Schema) Unquote(raw []byte) []byte {
	var arguments map[string]any
	if len(raw) > maxArgumentBytes || json.Unmarshal(raw, &arguments) != nil {
		return raw
	}
	for name, value := range arguments {
		if parameter := s.Properties[name]; parameter != nil {
			arguments[name] = parameter.unquote(value)
		}
	}
	for _, name := range s.Required {
		if text, isText := arguments[name].(string); isText && text == "" {
			delete(arguments, name)
		}
	}
	return cleanjson.Verbatim(arguments)
}

// unquote returns nil for a value that is unset. An optional string needs no help, since operations take "" for unset.
func (s *Schema) unquote(value any) any {
	if text, isText := value.(string); isText && s.Type != "string" {
		value = s.fromText(strings.TrimSpace(text))
	}
	if items, isList := value.([]any); isList && s.Items != nil {
		// An item that is unset stays as it is, and is refused. It would otherwise become a zero.
		return lists.Map(items, func(item any) any {
			if unquoted := s.Items.unquote(item); unquoted != nil {
				return unquoted
			}
			return item
		})
	}
	if entries, isObject := value.(map[string]any); isObject {
		if each, isTyped := s.AdditionalProperties.(*Schema); isTyped {
			for key, entry := range entries {
				entries[key] = each.unquote(entry)
			}
			maps.DeleteFunc(entries, func(_ string, entry any) bool { return entry == nil })
		}
	}
	return value
}

func (s *Schema) fromText(text string) (value any) {
	switch {
	case text == "" || text == "null":
		return nil
	case s.Type == "boolean":
		text = strings.ToLower(text)
	case s.Type == "array" && !strings.HasPrefix(text, "["):
		return lists.Map(strings.Split(text, ","), func(item string) any { return strings.TrimSpace(item) })
	}
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return text
	}
	return value
}
