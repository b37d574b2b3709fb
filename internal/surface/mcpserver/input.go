package mcpserver

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/hub"
	"github.com/gattkeeper/gattkeeper/internal/support/schema"
)

// inputSchema takes each default from the request given.
func inputSchema(defaults any) *schema.Schema {
	input := schema.OfStruct(reflect.TypeOf(defaults))
	for name, parameter := range input.Properties {
		if !slices.Contains([]string{"boolean", "integer", "number"}, parameter.Type) {
			continue
		}
		if value := reflect.ValueOf(defaults).FieldByIndex(parameter.Field); value.Kind() != reflect.Pointer && !slices.Contains(input.Required, name) {
			parameter.Default = value.Interface()
		}
		if parameter.Type != "boolean" {
			parameter.Minimum = new(0.0)
		}
		if parameter.Type == "number" {
			parameter.Maximum = new(maximumOf(name))
		}
	}
	return input
}

func maximumOf(parameter string) float64 {
	switch {
	case strings.HasSuffix(parameter, "_percent"):
		return 100
	case parameter == "duration_seconds":
		return hub.LongestRunSeconds
	default: // seconds, or a replay's speed
		return hub.MaxAgentSeconds
	}
}
