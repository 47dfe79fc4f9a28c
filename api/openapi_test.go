package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/seatgrid/seatgrid/internal/testkit/testcluster"
)

// description is the OpenAPI file, with its operations by patterns such as "GET /v1/orders/{id}".
type description struct {
	*openapi3.T
	operations map[string]*openapi3.Operation
	patterns   *http.ServeMux
}

var described = sync.OnceValue(func() description {
	file, err := openapi3.NewLoader().LoadFromFile("openapi.yaml")
	if err != nil {
		panic(err)
	}
	d := description{file, map[string]*openapi3.Operation{}, http.NewServeMux()}
	for path, item := range file.Paths.Map() {
		for method, operation := range item.Operations() {
			d.operations[method+" "+path] = operation
			d.patterns.Handle(method+" "+path, http.NotFoundHandler())
		}
	}
	return d
})

// operation returns nil for a call that the file lacks.
func (d description) operation(method, path string) *openapi3.Operation {
	_, pattern := d.patterns.Handler(&http.Request{Method: method, URL: &url.URL{Path: path}})
	return d.operations[pattern]
}

// conforms says how a reply departs from the file.
func conforms(method, path string, reply testcluster.Reply) error {
	response := described().Components.Responses["Problem"]
	if operation := described().operation(method, path); operation != nil && reply.Status < http.StatusBadRequest {
		response = operation.Responses.Status(reply.Status)
	}
	kind, _, _ := mime.ParseMediaType(reply.Header.Get("Content-Type"))
	if response == nil || response.Value.Content[kind] == nil {
		return fmt.Errorf("%s %s: status %d with %q is not described", method, path, reply.Status, kind)
	}
	if !strings.HasSuffix(kind, "json") {
		return nil
	}
	schema := response.Value.Content[kind].Schema.Value
	for line := range bytes.Lines(reply.Body) {
		var value any
		err := json.Unmarshal(line, &value)
		if err == nil {
			err = schema.VisitJSON(value)
		}
		if err == nil {
			err = undescribed(schema, value)
		}
		if err != nil {
			return fmt.Errorf("%s %s: %w", method, path, err)
		}
	}
	return nil
}

// undescribed names a field that the schema lacks. A schema cannot forbid those itself where it uses allOf.
func undescribed(schema *openapi3.Schema, value any) error {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if err := undescribed(schema.Items.Value, item); err != nil {
				return err
			}
		}
	case map[string]any:
		for name, field := range value {
			property := propertyOf(schema, name)
			if property == nil {
				return fmt.Errorf("field %q is not described", name)
			}
			if err := undescribed(property.Value, field); err != nil {
				return err
			}
		}
	}
	return nil
}

func propertyOf(schema *openapi3.Schema, name string) *openapi3.SchemaRef {
	for _, part := range schema.AllOf {
		if property := propertyOf(part.Value, name); property != nil {
			return property
		}
	}
	if property := schema.Properties[name]; property != nil {
		return property
	}
	return schema.AdditionalProperties.Schema
}

// conforming is a transport that fails the test on a reply that departs from the file.
type conforming struct{ t *testing.T }

func (c conforming) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	reply := testcluster.Reply{Status: response.StatusCode, Header: response.Header}
	if response.Header.Get("Content-Type") != "text/event-stream" {
		defer response.Body.Close()
		if reply.Body, err = io.ReadAll(response.Body); err != nil {
			return nil, err
		}
		response.Body = io.NopCloser(bytes.NewReader(reply.Body))
	}
	assert.NoError(c.t, conforms(r.Method, r.URL.Path, reply))
	return response, nil
}

var pathParameter = regexp.MustCompile(`:\w+`)

// examplePath fills in a route's parameters.
func examplePath(route string) string {
	return pathParameter.ReplaceAllString(strings.Replace(route, "*run", "G1/2031-03-04", 1), "1")
}

func testOpenAPI(t *testing.T, n network) {
	require.NoError(t, described().Validate(t.Context()))
	file, err := os.ReadFile("openapi.yaml")
	require.NoError(t, err)
	assert.Equal(t, file, n.sendAs(t, "", http.MethodGet, "/openapi.yaml", "").Body)

	var served []*openapi3.Operation
	for _, route := range n.Nodes[0].API.Calls() {
		operation := described().operation(route.Method, examplePath(route.Path))
		assert.NotNil(t, operation, "%s %s is not described", route.Method, route.Path)
		served = append(served, operation)
	}
	for pattern, operation := range described().operations {
		assert.True(t, slices.Contains(served, operation), "%s is not served", pattern)
	}

	for body, complaint := range map[string]string{`{"alive":1}`: "boolean", `{}`: "missing", `{"alive":true,"well":true}`: "not described"} {
		reply := testcluster.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}, Body: []byte(body)}
		assert.ErrorContains(t, conforms(http.MethodGet, "/healthz", reply), complaint, "the check itself must bite")
	}
}
