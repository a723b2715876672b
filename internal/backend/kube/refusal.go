package kube

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/berth-dev/berth/internal/document/gitops"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/visible"
)

// wholePatch is the field of a cause that is about the patched object as a whole. Its value is all of that object.
const wholePatch = "patch"

var (
	denial      = regexp.MustCompile(`(?s)^(.*? denied (?:the )?request: )(.*)`)
	undecodable = regexp.MustCompile(`(?s)^(\w+ in version "\w+" cannot be handled as a \w+: )(.*)`)
	inQuotes    = regexp.MustCompile(`(unknown field |duplicate field )?"(?:[^"\\]|\\.)*"`)
	subscripts  = strings.NewReplacer("[", ".", "]", "")
)

// refusalOf words the API server's refusal with its fields and causes, and quotes whatever in it may be a hidden value.
// objects are the states of the object that the request had to do with.
func refusalOf(status metav1.Status, ref plan.ObjectRef, objects []tree.Value) string {
	rule := visible.Object(ref.Kind)
	// A webhook or a policy may write anything of the object into its message.
	if parts := denial.FindStringSubmatch(status.Message); parts != nil {
		return parts[1] + quoteUnlessHarmless(parts[2], rule, objects)
	}
	if parts := undecodable.FindStringSubmatch(status.Message); parts != nil {
		return quoteValuesIn(parts[2])
	}
	if status.Reason != metav1.StatusReasonInvalid || status.Details == nil || len(status.Details.Causes) == 0 {
		return quoteUnlessHarmless(status.Message, rule, objects)
	}
	causes := lists.Map(status.Details.Causes, func(cause metav1.StatusCause) string { return causeOf(cause, rule) })
	return strings.Join(causes, "; ")
}

// missingOf names what was not found, such as the namespace of a new object.
func missingOf(status metav1.Status) string {
	if status.Details == nil || status.Details.Name == "" {
		return visible.Quote(status.Message)
	}
	return fmt.Sprintf("%s %q not found", status.Details.Kind, status.Details.Name)
}

// quoteUnlessHarmless leaves a message as it is if the object that it is about has nothing to give away.
func quoteUnlessHarmless(message string, rule *visible.Rule, objects []tree.Value) string {
	harmless := len(objects) > 0 && !strings.Contains(message, `{"`) && !strings.Contains(message, `{\"`)
	for _, object := range objects {
		harmless = harmless && (object == tree.Absent || rule.Shows(gitops.Clean(object)))
	}
	if harmless {
		return message
	}
	return visible.Quote(message)
}

func causeOf(cause metav1.StatusCause, rule *visible.Rule) string {
	if cause.Field == "" || cause.Field == "<nil>" {
		return quoteValuesIn(cause.Message)
	}
	if rule.At(strings.Split(subscripts.Replace(cause.Field), ".")...).Whole() {
		return cause.Field + ": " + cause.Message
	}
	what, rest, _ := strings.Cut(cause.Message, ": ")
	switch field.ErrorType(cause.Type) {
	case field.ErrorTypeRequired, field.ErrorTypeForbidden, field.ErrorTypeTooLong: // These come without the value.
		return cause.Field + ": " + quoteValuesIn(cause.Message)
	case field.ErrorTypeInvalid, field.ErrorTypeTypeInvalid, field.ErrorTypeNotSupported, field.ErrorTypeNotFound,
		field.ErrorTypeDuplicate, field.ErrorTypeTooMany:
	default:
		return cause.Field + ": " + visible.Quote(cause.Message)
	}
	value, detail := cutValue(rest)
	if cause.Field == wholePatch && detail != "" {
		return quoteValuesIn(detail)
	}
	if field.ErrorType(cause.Type) != field.ErrorTypeNotSupported { // Its detail lists the supported values.
		detail = quoteValuesIn(detail)
	}
	parts := []string{cause.Field, what}
	if value != "" {
		parts = append(parts, visible.Quote(value))
	}
	if detail != "" {
		parts = append(parts, detail)
	}
	return strings.Join(parts, ": ")
}

var goValue = regexp.MustCompile(`^[&\[\]\w.*()]*[{(]`)

// cutValue splits `VALUE: detail`. The value is JSON, a Go string, another Go value from an older server, or left out.
func cutValue(text string) (value, detail string) {
	var raw json.RawMessage
	end := len(text)
	switch {
	case strings.HasPrefix(text, `"`):
		if found := inQuotes.FindStringIndex(text); found != nil && found[0] == 0 {
			end = found[1]
		}
	case json.NewDecoder(strings.NewReader(text)).Decode(&raw) == nil:
		end = len(raw)
	case !goValue.MatchString(text):
		return "", text
	case !strings.HasSuffix(text, "}") && strings.Contains(text, "}: "):
		end = strings.LastIndex(text, "}: ") + 1
	}
	return text[:end], strings.TrimPrefix(text[end:], ": ")
}

// quoteValuesIn is for the server's own explanations, which have a value only in double quotes, or in a diff of several lines.
func quoteValuesIn(explanation string) string {
	first, more, _ := strings.Cut(explanation, "\n")
	first = inQuotes.ReplaceAllStringFunc(first, func(found string) string {
		if strings.HasPrefix(found, `"`) {
			return visible.Quote(found)
		}
		return found
	})
	if more == "" {
		return first
	}
	return first + " " + visible.Quote(more)
}
