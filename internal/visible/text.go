package visible

import (
	"log/slog"
	"regexp"
	"strings"
)

// The marks are part of the text, so that they outlast formatting, wrapping and being stored.
const opening, closing = "⟦", "⟧"

var (
	unmark = strings.NewReplacer(opening, "[", closing, "]")
	// A quotation that has been cut short runs to the end.
	quotation = regexp.MustCompile(opening + "[^" + closing + "]*(" + closing + "|$)")
)

// Quote marks text that may hold a secret, such as what another program wrote, for Text to take out.
func Quote(text string) string { return opening + unmark.Replace(text) + closing }

// Unquote takes the marks off, for a reader who may see all.
var Unquote = strings.NewReplacer(opening, "", closing, "").Replace

// unmarked finds such text where it has no marks: in history that earlier releases stored, and in client-go's log.
// The clue spares most texts the pattern. What the pattern's first group matches stays.
var unmarked = []struct {
	clue    string
	pattern *regexp.Regexp
}{
	{" refuses it: ", regexp.MustCompile(`(?s)(API server of .*? refuses it: ).*`)},
	{" did not answer for ", regexp.MustCompile(`(?s)( did not answer for (?:the schema of )?\S+: ).*`)},
	{"credential plugin ", regexp.MustCompile(`(?s)(credential plugin \S+ failed: ).*`)},
	{"decoding stdout: ", regexp.MustCompile(`(?s)(decoding stdout: ).*`)},
	{"Azure credentials: ", regexp.MustCompile(`(?s)(Azure credentials: ).*`)},
	{"Azure refuses it: ", regexp.MustCompile(`(?s)(Azure refuses it: \w+: )[^(].*`)},
	{" did not succeed: ", regexp.MustCompile(`(?s)(ManagedCluster/\S+ did not succeed: \w+: )[^(].*`)},
	{"its argument ", regexp.MustCompile(`(?s)(its argument ).* comes from the environment, and could be any flag`)},
	{".instances of ", regexp.MustCompile(`(?s)(\.instances of \S+ .*?)\[\{.*\}\]`)},
}

// flagEdit is how earlier releases began a sentence on an outside edit of a flag, which has the flag's values.
var flagEdit, flagInText = regexp.MustCompile(`:--[\w-]+\] of `), regexp.MustCompile(` --[\w-]+[= ]\S*[^\s.,]`)

// Text returns a message as a viewer may read it.
func Text(text string) string {
	if strings.Contains(text, opening) {
		text = quotation.ReplaceAllLiteralString(text, Hidden)
	}
	if !strings.Contains(text, " ") {
		return text
	}
	for _, u := range unmarked {
		if strings.Contains(text, u.clue) {
			text = u.pattern.ReplaceAllString(text, "${1}"+Hidden)
		}
	}
	if strings.Contains(text, ":--") && flagEdit.MatchString(text) {
		text = flagInText.ReplaceAllStringFunc(text, func(flag string) string { return " " + CommandLine(strings.Fields(flag)) })
	}
	return text
}

// LogAttr is a slog.HandlerOptions.ReplaceAttr that passes messages and errors through Text.
func LogAttr(_ []string, attr slog.Attr) slog.Attr {
	_, isError := attr.Value.Any().(error)
	if isError || attr.Value.Kind() == slog.KindString {
		attr.Value = slog.StringValue(Text(attr.Value.String()))
	}
	return attr
}
