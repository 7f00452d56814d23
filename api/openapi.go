package api

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"profiled/export"
	"profiled/wire"
)

type operation struct {
	wire.Endpoint
	request, reply reflect.Type
}

// openAPI describes the routes. huma only derives the schemas: requests do not pass through it, which spares them a
// second parse and keeps large numbers exact.
func (s *server) openAPI() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	document := &huma.OpenAPI{
		OpenAPI:    "3.1.0",
		Info:       &huma.Info{Title: "profiled", Version: "1", Description: "Exact counts, profiles and exports of users, by their tags."},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}},
		Security:   []map[string][]string{{"token": {}}},
	}
	content := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(t, true, "")}}
	}
	for _, o := range s.operations {
		success := &huma.Response{Description: "Success", Content: map[string]*huma.MediaType{}}
		switch {
		case o.reply != reflect.TypeFor[wire.Stream]():
			success.Content = content("application/json", o.reply)
		case o.Endpoint == wire.Backup.Endpoint:
			success.Content[backupType] = &huma.MediaType{}
		default:
			for _, format := range export.Formats {
				success.Content[format.ContentType] = &huma.MediaType{}
			}
		}
		described := &huma.Operation{
			Method: o.Method, Path: o.Path, Summary: o.Summary, Description: "Needs the role " + string(o.Role) + ".", Parameters: o.parameters(schemas),
			OperationID: strings.ToLower(o.Method) + strings.NewReplacer("/v1", "", "/", "-", "{", "", "}", "").Replace(o.Path),
			Responses: map[string]*huma.Response{
				strconv.Itoa(statusOf(o.Endpoint, o.reply)): success,
				"default": {Description: "Error", Content: content("application/problem+json", reflect.TypeFor[wire.Problem]())},
			},
		}
		if o.HasBody() && o.request.NumField() > 0 {
			described.RequestBody = &huma.RequestBody{Required: true, Content: content("application/json", o.request)}
		}
		if o.RawBody {
			described.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{"application/octet-stream": {}}}
		}
		document.AddOperation(described)
	}
	for _, schema := range schemas.Map() {
		schema.AdditionalProperties = nil // replies may gain fields
	}
	return document
}

func (o operation) parameters(schemas huma.Registry) (parameters []*huma.Param) {
	fields := huma.SchemaFromType(schemas, o.request).Properties
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if strings.Contains(o.Path, "{"+name+"}") {
			parameters = append(parameters, &huma.Param{Name: name, In: "path", Required: true, Schema: fields[name]})
		} else if !o.HasBody() {
			parameters = append(parameters, &huma.Param{Name: name, In: "query", Schema: fields[name]})
		}
	}
	return parameters
}
