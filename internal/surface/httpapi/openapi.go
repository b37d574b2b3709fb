package httpapi

import (
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/schema"
	"github.com/gattkeeper/gattkeeper/internal/support/version"
)

// description is what the OpenAPI document says of a route.
type description struct {
	summary string
	input   *schema.Schema
	output  reflect.Type
}

type object = map[string]any

func jsonOf(described any) object { return object{"application/json": object{"schema": described}} }

func (s *Server) openAPI() object {
	paths := map[string]object{}
	for _, each := range s.restRoutes() {
		if method, path, _ := strings.Cut(each.pattern, " "); each.api != nil {
			if paths[path] == nil {
				paths[path] = object{}
			}
			paths[path][strings.ToLower(method)] = each.openAPI(method, path)
		}
	}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "Gattkeeper", "version": version.Number, "description": "The owner's controls. Everything is within the caller's own tenant."},
		"paths":    paths,
		"security": []object{{"bearer": []string{}}, {"session": []string{}}},
		"components": object{
			"schemas": object{"Error": schema.Of(reflect.TypeFor[ble.Error]())},
			"securitySchemes": object{
				"bearer": object{"type": "http", "scheme": "bearer"},
				"session": object{
					"type": "apiKey", "in": "cookie", "name": "__Host-gattkeeper-session",
					"description": "Anything but a GET also needs the csrf_token of /api/session, in X-CSRF-Token.",
				},
			},
		},
	}
}

func (r route) openAPI(method, path string) object {
	operation := object{
		"summary": r.api.summary, "description": "Roles: " + strings.Join(r.audience.Roles, ", ") + ".",
		"responses": object{
			"200":     object{"description": "Success.", "content": jsonOf(schema.Of(r.api.output))},
			"default": object{"description": "An error.", "content": jsonOf(object{"$ref": "#/components/schemas/Error"})},
		},
	}
	body := schema.Schema{Type: "object", Properties: maps.Clone(r.api.input.Properties)}
	parameters := []object{}
	for _, name := range r.api.input.Order {
		if inPath := strings.Contains(path, "{"+name+"}"); inPath || method == http.MethodGet {
			parameters = append(parameters, object{"name": name, "in": map[bool]string{true: "path", false: "query"}[inPath], "required": inPath, "schema": body.Properties[name]})
			delete(body.Properties, name)
		} else if slices.Contains(r.api.input.Required, name) {
			body.Required = append(body.Required, name)
		}
	}
	if operation["parameters"] = parameters; len(body.Properties) > 0 {
		operation["requestBody"] = object{"required": true, "content": jsonOf(body)}
	}
	return operation
}
