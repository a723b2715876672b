package api_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"os"
	"path"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/invopop/jsonschema"

	"github.com/berth-dev/berth/internal/api"
	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

var update = flag.Bool("update", false, "write openapi.json")

// The routes and real replies are held against the document in package web.
func TestOpenAPIIsCurrent(t *testing.T) {
	want := describe(t)
	if *update {
		if err := os.WriteFile("openapi.json", want, 0o600); err != nil {
			t.Fatal(err)
		}
	} else if !bytes.Equal(api.OpenAPI, want) {
		t.Error("openapi.json is out of date; run `make generate`")
	}
}

type parameter struct {
	Name        string             `json:"name"`
	In          string             `json:"in"`
	Description string             `json:"description,omitempty"`
	Required    bool               `json:"required,omitempty"`
	Schema      *jsonschema.Schema `json:"schema"`
}

type media struct {
	Schema *jsonschema.Schema `json:"schema,omitempty"`
}

type body struct {
	Description string           `json:"description"`
	Content     map[string]media `json:"content,omitempty"`
}

type operation struct {
	ID          string          `json:"operationId"`
	Summary     string          `json:"summary"`
	Description string          `json:"description,omitempty"`
	Parameters  []parameter     `json:"parameters,omitempty"`
	RequestBody *body           `json:"requestBody,omitempty"`
	Responses   map[string]body `json:"responses"`
}

const preamble = `{"openapi": "3.1.0", "servers": [{"url": "/api/v1"}], "security": [{"token": []}],
	"info": {"title": "Berth", "version": "1", "description": "Fields may be added to replies. An unknown field in a request is an error."},
	"components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}}}`

func describe(t *testing.T) []byte {
	d := describer{Reflector: jsonschema.Reflector{Anonymous: true, Namer: nameOf, Mapper: special}, schemas: jsonschema.Definitions{}}
	if err := d.AddGoComments("github.com/berth-dev/berth/internal/api", ".."); err != nil {
		t.Fatal(err)
	}
	paths := map[string]map[string]operation{}
	for _, r := range routes {
		method, at, _ := strings.Cut(r.route, " ")
		if paths[at] == nil {
			paths[at] = map[string]operation{}
		}
		paths[at][strings.ToLower(method)] = d.operation(r)
	}
	whole, err := tree.Parse([]byte(preamble))
	if err != nil {
		t.Fatal(err)
	}
	whole = tree.Member("components", "schemas").Set(tree.Member("paths").Set(whole, tree.Of(paths)), tree.Of(d.schemas))
	var text bytes.Buffer
	if err := json.Indent(&text, []byte(strings.ReplaceAll(string(whole), "#/$defs/", "#/components/schemas/")), "", " "); err != nil {
		t.Fatal(err)
	}
	return append(text.Bytes(), '\n')
}

type describer struct {
	jsonschema.Reflector
	schemas jsonschema.Definitions
}

func (d *describer) content(t reflect.Type, mediaType string) map[string]media {
	schema := d.ReflectFromType(t)
	maps.Copy(d.schemas, schema.Definitions)
	schema.Definitions, schema.Version = nil, ""
	return map[string]media{mediaType: {schema}}
}

func (d *describer) operation(r route) operation {
	const jsonType = "application/json"
	o := operation{ID: r.id, Summary: r.summary, Responses: map[string]body{"default": {"A refusal", d.content(of[api.Refusal](), jsonType)}}}
	if r.role == auth.Admin {
		o.Description = "For admins."
	} else if r.role != "" {
		o.Description = fmt.Sprintf("For %ss and admins.", r.role)
	}
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(r.route, -1) {
		o.Parameters = append(o.Parameters, parameter{Name: match[1], In: "path", Required: true})
	}
	o.Parameters = append(o.Parameters, r.query...)
	for i := range o.Parameters {
		o.Parameters[i].Schema = &jsonschema.Schema{Type: "string"}
	}
	if r.request != nil {
		o.RequestBody = &body{"The request", d.content(r.request, jsonType)}
	}
	if r.statuses == nil {
		r.statuses = []int{http.StatusOK}
	}
	for _, status := range r.statuses {
		reply := body{Description: http.StatusText(status)}
		if r.streams != nil {
			reply.Description, reply.Content = "A file. The schema is that of each line.", d.content(r.reply, r.streams[0])
			for _, other := range r.streams[1:] {
				reply.Content[other] = media{}
			}
		} else if r.reply != nil {
			reply.Content = d.content(r.reply, jsonType)
		}
		o.Responses[strconv.Itoa(status)] = reply
	}
	return o
}

// nameOf tells plan.Change from change.Change, and calls a Page[Node] NodePage.
func nameOf(t reflect.Type) string {
	name, pkg := t.Name(), path.Base(t.PkgPath())
	if generic, argument, ok := strings.Cut(name, "["); ok {
		return strings.TrimSuffix(argument[strings.LastIndex(argument, ".")+1:], "]") + generic
	}
	if name == "" || pkg == "api" || strings.EqualFold(pkg, name) {
		return name
	}
	return words.Capital(pkg) + name
}

func enum[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, value)
	}
	return schema
}

// special describes the types that write their own JSON, or have few values.
func special(t reflect.Type) *jsonschema.Schema {
	switch t {
	case of[tree.Value]():
		return &jsonschema.Schema{Title: "Any JSON"}
	case of[document.Scalar]():
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "number"}, {Type: "boolean"}}}
	case of[netip.Addr]():
		return &jsonschema.Schema{Type: "string"}
	case of[history.Status]():
		return enum(append([]history.Status{history.Skipped}, history.Statuses...)...)
	case of[plan.Severity]():
		return enum(plan.Error, plan.Warning, plan.Info)
	case of[plan.Format]():
		return enum(plan.Formats...)
	case of[auth.Role]():
		return enum(auth.Roles...)
	default:
		return nil
	}
}
