package httpapi

import (
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/schema"
	"github.com/gattkeeper/gattkeeper/internal/support/version"
	"github.com/gattkeeper/gattkeeper/internal/surface/httpapi/endpoint"
)

// description is what the OpenAPI document says of a route.
type description struct {
	summary string
	input   *schema.Schema
	// output is nil for a route that answers with CSV.
	output reflect.Type
}

type object = map[string]any

func jsonOf(described any) object { return object{"application/json": object{"schema": described}} }

// showOpenAPI serves the OpenAPI document of the REST API.
func (s *Server) showOpenAPI(r *endpoint.Request) error { return r.Reply(http.StatusOK, s.openAPI()) }

func (s *Server) openAPI() object {
	paths := map[string]object{}
	for _, each := range s.restRoutes() {
		if each.api == nil {
			continue
		}
		method, path, _ := strings.Cut(each.pattern, " ")
		if paths[path] == nil {
			paths[path] = object{}
		}
		paths[path][strings.ToLower(method)] = each.openAPI(method, path)
	}
	return object{
		"openapi": "3.1.0",
		"info": object{
			"title":       "Gattkeeper",
			"version":     version.Number,
			"description": "The owner's controls. Everything is within the caller's own tenant.",
		},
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

// openAPI describes one route. An argument is a parameter if it is in the path or the method is GET, and is otherwise
// in the body.
func (r route) openAPI(method, path string) object {
	input := r.api.input
	parameters := []object{}
	body := schema.Schema{Type: "object", Properties: map[string]*schema.Schema{}}
	for _, name := range input.Order {
		described := input.Properties[name]
		switch {
		case strings.Contains(path, "{"+name+"}"):
			parameters = append(parameters, object{"name": name, "in": "path", "required": true, "schema": described})
		case method == http.MethodGet:
			parameters = append(parameters, object{"name": name, "in": "query", "required": false, "schema": described})
		default:
			body.Properties[name] = described
			if slices.Contains(input.Required, name) {
				body.Required = append(body.Required, name)
			}
		}
	}
	failure := object{"$ref": "#/components/schemas/Error"}
	success := object{"text/csv": object{}}
	if r.api.output != nil {
		success = jsonOf(schema.Of(r.api.output))
	}
	operation := object{
		"summary":     r.api.summary,
		"description": "Roles: " + strings.Join(r.audience.Roles, ", ") + ".",
		"parameters":  parameters,
		"responses": object{
			"200":     object{"description": "Success.", "content": success},
			"default": object{"description": "An error.", "content": jsonOf(failure)},
		},
	}
	if len(body.Properties) > 0 {
		operation["requestBody"] = object{"required": true, "content": jsonOf(body)}
	}
	return operation
}
