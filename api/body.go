package api

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// byteOrderMark opens a file that some editors save.
const byteOrderMark = "\uFEFF"

// bodyOptions refuse a field that would have no effect. Unlike encoding/json, this decoder says where
// in the body that field is.
var bodyOptions = json.JoinOptions(json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true))

var (
	// fieldName matches the names that an error may repeat. Any other could be a document or a person's name.
	fieldName = regexp.MustCompile(`^[a-z][A-Za-z_-]{0,39}$`)
	listIndex = regexp.MustCompile(`^[0-9]{1,4}$`)
)

// readJSON decodes a request's body, of up to limit bytes. Its errors name a field, never a value.
func readJSON[T any](c *gin.Context, limit int64, into *T) error {
	buf := getBuffers()
	defer buf.release()
	body, err := readBody(c, limit, buf.body[:0])
	if err != nil {
		return err
	}
	buf.body = body
	if len(body) == 0 {
		return nil // each call names the fields that it lacks
	}
	if err := json.Unmarshal(bytes.TrimPrefix(body, []byte(byteOrderMark)), into, bodyOptions); err != nil {
		return bodyProblem(err)
	}
	return nil
}

// readBody returns a request's body, of up to limit bytes. It uses the memory of the empty slice space, which may be nil.
func readBody(c *gin.Context, limit int64, space []byte) ([]byte, error) {
	body := bytes.NewBuffer(space)
	var err error
	if c.Request.ContentLength <= limit {
		expected := c.Request.ContentLength
		if expected < 0 {
			expected = limit // it comes in chunks
		}
		refusal := admissionOf(c).receive(expected, func() { _, err = body.ReadFrom(io.LimitReader(c.Request.Body, limit+1)) })
		if refusal != nil {
			return nil, refusal
		}
	}
	switch {
	case max(c.Request.ContentLength, int64(body.Len())) > limit:
		return nil, problem(http.StatusRequestEntityTooLarge, "too_large", fmt.Sprintf("the body is larger than the limit of %d bytes", limit))
	case err != nil:
		return nil, badRequest("the body did not arrive whole, or not in time")
	}
	return body.Bytes(), nil
}

// readNoFields is readJSON for a call that takes no body. An empty object will do.
func readNoFields(c *gin.Context) error { return readJSON(c, MaxBodyBytes, &struct{}{}) }

// bodyProblem says why a body could not be decoded, without repeating any of its values.
func bodyProblem(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p // from a field that decodes itself
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return badRequest(fieldPath(syntax.JSONPointer) + " is given twice")
		}
		return badRequest(fmt.Sprintf("the body is not JSON in UTF-8 from byte %d on", syntax.ByteOffset))
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok || wrong.JSONPointer == "" || wrong.GoType == nil:
		return badRequest("the body is not the JSON object that this call takes; see /openapi.yaml")
	case errors.Is(err, json.ErrUnknownName):
		return unknownField(wrong.JSONPointer)
	}
	return badRequest(fmt.Sprintf("%s has the wrong type or is out of range; it takes %s", fieldPath(wrong.JSONPointer), wrong.GoType.Kind()))
}

func unknownField(at jsontext.Pointer) *Problem {
	return badRequest(fieldPath(at) + " is not a field that this call takes there; /openapi.yaml lists them")
}

// fieldPath spells a place in a body as the manual does, such as passengers[1].name.
func fieldPath(at jsontext.Pointer) string {
	var path strings.Builder
	for token := range at.Tokens() {
		switch {
		case listIndex.MatchString(token):
			path.WriteString("[" + token + "]")
		case fieldName.MatchString(token):
			path.WriteString("." + token)
		default:
			path.WriteString(".(name withheld)")
		}
	}
	return strings.TrimPrefix(path.String(), ".")
}
