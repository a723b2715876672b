package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-dev/berth/internal/lists"
)

// Severity says what a finding asks of the person applying.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // blocks the plan
	Warning Severity = "warning" // must be acknowledged
	Info    Severity = "info"
)

var severities = []Severity{Error, Warning, Info}

// Finding is something to know before applying.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	// Setting names the part of the document to look at, if there is one.
	Setting string `json:"setting,omitempty"`
	// Details list the objects concerned, one a line.
	Details []string `json:"details,omitempty"`
	// Groups are the Details by workload and cause. They are left out unless some pods share both.
	Groups []DetailGroup `json:"groups,omitempty"`
	// DocumentAdvice is a fix for whoever writes the document by hand. Forms leave it out.
	DocumentAdvice string `json:"documentAdvice,omitempty"`
	// Brief is the message as it reads beside the form's field that it is about.
	Brief string `json:"-"`
	// Steps are a safe way to the same end, in order.
	Steps []string `json:"steps,omitempty"`
	// Sequence, if set, lets a form offer those as buttons.
	Sequence *Sequence `json:"-"`
	// Snippet is text to copy.
	Snippet string `json:"snippet,omitempty"`
	// Phrase, if set, passes an error when the person applying types it out.
	Phrase string `json:"phrase,omitempty"`
	// Safeguard is a sentence that holds only of a write that Berth makes and may undo. The planner then adds it to Message.
	Safeguard string `json:"-"`
}

// Findings collects findings.
type Findings []Finding

// Add appends a finding and returns it, so that the caller can fill in the rest.
func (f *Findings) Add(severity Severity, code, format string, args ...any) *Finding {
	*f = append(*f, Finding{Severity: severity, Code: code, Message: fmt.Sprintf(format, args...)})
	return &(*f)[len(*f)-1]
}

// List adds a finding about some details, unless there are none.
func (f *Findings) List(details []string, severity Severity, code, format string, args ...any) {
	if len(details) > 0 {
		f.Add(severity, code, format, args...).Details = details
	}
}

// Invalid adds the error that a setting's value cannot be used.
func (f *Findings) Invalid(setting, format string, args ...any) {
	f.Add(Error, "invalid-value", format, args...).Setting = setting
}

// Of selects one severity.
func (f Findings) Of(severity Severity) Findings {
	return slices.DeleteFunc(slices.Clone(f), func(finding Finding) bool { return finding.Severity != severity })
}

// Without leaves one severity out.
func (f Findings) Without(severity Severity) Findings {
	return lists.Filter(f, func(finding Finding) bool { return finding.Severity != severity })
}

// Phrases lists what has to be typed, each once.
func (f Findings) Phrases() []string {
	return lists.Distinct(lists.Pick(f.Of(Error), func(e Finding) (string, bool) { return e.Phrase, e.Phrase != "" }))
}

// Unpassed returns the errors that the typed phrases do not pass.
func (f Findings) Unpassed(typed []string) Findings {
	return slices.DeleteFunc(f.Of(Error), func(e Finding) bool { return e.Phrase != "" && slices.Contains(typed, e.Phrase) })
}

// About returns the messages on one setting, each once.
func (f Findings) About(setting string) []string {
	return lists.Distinct(lists.Pick(f, func(finding Finding) (string, bool) { return finding.Message, finding.Setting == setting }))
}

// Codes lists each code once.
func (f Findings) Codes() []string {
	return lists.Distinct(lists.Map(f, func(finding Finding) string { return finding.Code }))
}

var milder = map[Severity]Severity{Error: Warning, Warning: Info}

// Since makes the findings that were there before a grade milder: an old fault must not block an unrelated edit.
func (f Findings) Since(before Findings) Findings {
	f = slices.Clone(f)
	for i, finding := range f {
		if finding.Severity != Info && slices.ContainsFunc(before, func(old Finding) bool { return old.Message == finding.Message }) {
			f[i].Severity, f[i].Message = milder[finding.Severity], "Existing problem: "+finding.Message
		}
	}
	return f
}

// Sort puts the gravest first.
func (f Findings) Sort() {
	slices.SortStableFunc(f, func(a, b Finding) int {
		return cmp.Compare(slices.Index(severities, a.Severity), slices.Index(severities, b.Severity))
	})
}
