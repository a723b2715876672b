// Package fault classifies the errors that are written for users to read.
// Any other error is internal: it is logged, and the user sees only that something failed.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
)

// Code says what kind of refusal an error is. It is part of the JSON API.
type Code string

// The codes.
const (
	Invalid         Code = "invalid"
	Unauthenticated Code = "unauthenticated"
	Forbidden       Code = "forbidden"
	NotFound        Code = "not-found"
	Conflict        Code = "conflict"
	Unavailable     Code = "unavailable"
	Internal        Code = "internal"
)

// Error is a refusal whose message names the fix.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
	// Fields are the parts of the input that are wrong, if it can be told.
	Fields []Field `json:"fields,omitempty"`
}

// Field is a mistake at one place in an input.
type Field struct {
	// Path leads to it: spec.taints[0].key.
	Path    string `json:"path"`
	Message string `json:"message"`
}

// InFields refuses an input for its mistakes, one to a line.
func InFields(fields ...Field) error {
	lines := lists.Map(fields, func(f Field) string { return f.Message })
	return &Error{Code: Invalid, Message: strings.Join(lines, "\n"), Fields: fields}
}

// At says where in a request an Invalid error is. Its own Fields, if it has any, are taken to be beneath that path.
func At(path string, err error) error {
	refusal, known := errors.AsType[*Error](err)
	if !known || refusal.Code != Invalid {
		return err
	}
	placed := &Error{Code: Invalid, Message: refusal.Message, Fields: slices.Clone(refusal.Fields)}
	for i, field := range placed.Fields {
		placed.Fields[i].Path = strings.TrimSuffix(path+"."+field.Path, ".")
	}
	if len(placed.Fields) == 0 {
		placed.Fields = []Field{{Path: path, Message: refusal.Message}}
	}
	return placed
}

// About starts an Invalid error with what it is about, and keeps its Fields.
func About(subject string, err error) error {
	about := &Error{Code: Invalid, Message: subject + ": " + err.Error()}
	if refusal, known := errors.AsType[*Error](err); known {
		about.Fields = refusal.Fields
	}
	return about
}

func (e *Error) Error() string { return e.Message }

// New formats an Error.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// CodeOf returns the code of the Error in err's chain: Internal if it has none, and "" for nil.
func CodeOf(err error) Code {
	if err == nil {
		return ""
	}
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return Internal
}
