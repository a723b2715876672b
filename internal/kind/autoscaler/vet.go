package autoscaler

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/visible"
	"github.com/berth-dev/berth/internal/words"
)

// Vet implements plan.Vetter.
func (Kind) Vet(object tree.Value) plan.Findings {
	if a := snapshot.AutoscalerOf(object); a != nil {
		return deploymentTarget(a).vet()
	}
	return nil
}

// standingFaults vets an autoscaler that is in a cluster. It goes by what viewers see, so that every role and a snapshot file get one answer.
func (t Target) standingFaults() plan.Findings {
	if t.OnAKS() || t.opaque() != "" {
		return nil
	}
	shown := *t.Deployment
	shown.Words, _ = tree.As[[]string](visible.NewDigester(nil).Value(argumentsRule, tree.Of(shown.Words))) // Texts stay texts.
	t.Deployment = &shown
	return lists.Filter(t.vet(), func(f plan.Finding) bool { return f.Severity == plan.Error || f.Code == unreadableFlag })
}

const unreadableFlag = "unreadable-flag"

// vet reads the command line as the autoscaler does. What stops it is an error, and what only a profile would refuse is a warning.
func (t Target) vet() (findings plan.Findings) {
	if t.OnAKS() || t.opaque() != "" {
		return nil
	}
	line := t.Deployment.Words
	// Flags before the program's name are a wrapper's, unless that name is a flag's value.
	program := slices.IndexFunc(line, func(word string) bool {
		return path.Base(word) == "cluster-autoscaler" && !strings.HasPrefix(word, "-")
	})
	if program > 0 && knownFlags[strings.TrimPrefix(line[program-1], "--")].Name == "" {
		line = line[program:]
	}
	const mostFindings = 100
	for len(line) > 0 && len(findings) < mostFindings {
		line = line[t.vetFlag(line, &findings):]
	}
	t.vetRemoved(&findings)
	t.vetTogether(&findings)
	return findings
}

// vetFlag judges the flag with which a line starts, and returns how many words that takes.
func (t Target) vetFlag(line []string, findings *plan.Findings) (taken int) {
	spelt, value, joined := strings.Cut(line[0], "=")
	name := tree.FlagName(spelt)
	key, known := knownFlags[name]
	switch undashed := tree.FlagName("-" + spelt); {
	case len(undashed) > 1 && knownFlags[undashed].Name != "":
		stops(findings, "-%s has one dash; write --%[1]s", undashed)
	case name == "" || isHidden(spelt):
	case !known:
		t.vetName(line[0], findings)
	case strings.Contains(spelt, " "):
		stops(findings, "--%s and its value are one argument with a space in it; join them with =", name)
	case t.Version.Known() && !t.Version.AtLeast(key.since):
		findings.Add(plan.Warning, "unknown-flag", "--%s came with version 1.%d, so %s does not start with it unless your build has it. Remove it.",
			name, key.since, t.Version)
	case joined:
		t.vetValue(name, value, findings)
	case key.Type == Boolean && len(line) > 1 && strings.EqualFold(line[1], "false"):
		findings.Add(plan.Warning, "invalid-value", "--%s is on: the autoscaler ignores the false after it. Write --%[1]s=false.", name)
	case key.Type == Boolean:
	case len(line) == 1:
		stops(findings, "--%s has no value; give it one", name)
	default:
		t.vetValue(name, line[1], findings)
		return 2
	}
	return 1
}

func stops(findings *plan.Findings, format string, args ...any) {
	findings.Add(plan.Error, "invalid-value", "The autoscaler does not start: %s.", fmt.Sprintf(format, args...))
}

// isHidden is for what a snapshot file or a viewer's plan has in place of a text.
func isHidden(text string) bool { return visible.CountHidden(tree.Of(text)) > 0 }

// vetName only warns, since a vendor's build may have more flags. So may a version that is not in the table, unless it looks like a slip.
func (t Target) vetName(word string, findings *plan.Findings) {
	name := tree.FlagName(word)
	const longestName = 80 // Comparing costs by the letter.
	nearest, fix := words.Nearest(name[:min(len(name), longestName)], flagNames), "Remove it."
	if nearest != "" {
		fix = "Did you mean --" + nearest + "?"
	} else if !t.Version.AtLeast(25) || t.Version.AtLeast(newest+1) {
		return
	}
	shown := "--" + name
	if visible.CommandLine([]string{word}) == visible.Hidden {
		shown = visible.Quote(shown)
	}
	findings.Add(plan.Warning, "unknown-flag", "Berth knows no flag %s, and the autoscaler does not start with an unknown one. %s", shown, fix)
}

func (t Target) vetValue(name, value string, findings *plan.Findings) {
	key := knownFlags[name]
	form, starts := key.form(value)
	switch {
	case strings.Contains(value, "$("):
		return
	case isHidden(value):
		if visible.ListsFlag(name) && key.Type != anyText {
			findings.Add(plan.Warning, unreadableFlag, "The value of --%s is not of the usual form, and the autoscaler may not start with it. Write %s.", name, form)
		}
		return
	case name == "cloud-provider":
		vetProvider(value, findings)
		return
	case name == "nodes":
		t.vetGroup(value, findings)
		return
	}
	var refusal error
	if key.Label != "" {
		_, refusal = t.parse(key, value)
	}
	if starts && refusal == nil {
		return
	}
	shown, fix := shownValue(name, value), "write "+form
	if refusal != nil && shown == value { // It repeats the value.
		fix = strings.Replace(refusal.Error(), wouldNotStart, "", 1)
	}
	if !starts || key.Type == Expanders && t.Version.Known() {
		findings.Add(plan.Error, "invalid-value", "The autoscaler does not start with --%s=%s. %s", name, shown, words.Sentence(fix))
	} else {
		findings.Add(plan.Warning, "invalid-value", "A profile would refuse --%s=%s, which may not do what it seems to. %s", name, shown, words.Sentence(fix))
	}
}

// shownValue marks a flag's value for a message, unless viewers may see it.
func shownValue(name, value string) string {
	if visible.Flag(name, value) == value {
		return value
	}
	return visible.Quote(value)
}

// forms are those of the flags whose text the autoscaler takes apart when it starts.
var forms = map[string]struct {
	pattern *regexp.Regexp
	form    string
}{
	"cores-total":           {regexp.MustCompile(`^\d+:\d+$`), "MIN:MAX, such as 0:320"},
	"memory-total":          {regexp.MustCompile(`^\d+:\d+$`), "MIN:MAX in GiB, such as 0:1280"},
	"estimator":             {regexp.MustCompile(`^binpacking$`), "binpacking"},
	"gpu-total":             {regexp.MustCompile(`^[^:]*:\d+:\d+$`), "TYPE:MIN:MAX"},
	"drain-priority-config": {regexp.MustCompile(`^(-?\d+:-?\d+(,-?\d+:-?\d+)*)?$`), "PRIORITY:SECONDS, with commas between several"},
}

// form says how a flag's values are written, and whether the autoscaler starts with one.
func (k Key) form(value string) (form string, starts bool) {
	var err error
	switch k.Type {
	case Boolean:
		_, err = strconv.ParseBool(value)
	case Count:
		_, err = strconv.ParseInt(value, 0, 64)
	case Percent, Fraction, decimalNumber:
		_, err = strconv.ParseFloat(value, 64)
	case Duration:
		_, err = time.ParseDuration(value)
		return "a length of time in s, m or h, such as 30s, 10m or 24h", err == nil
	case Expanders:
		return words.Or(allExpanders) + ", with commas between several", checkExpanders(strings.Split(value, ",")) == nil
	case anyText:
		f, special := forms[k.Name]
		return f.form, !special || f.pattern.MatchString(value)
	}
	return string(k.Type), err == nil
}

// vetTogether has the autoscaler's own checks, which follow its parsing.
func (t Target) vetTogether(findings *plan.Findings) {
	seconds, limited := t.given(gracefulSeconds, Count)
	if t.Version.AtLeast(37) {
		limited = limited && number(seconds) >= 0 && number(seconds) != 600
	}
	if t.flag("drain-priority-config", anyText, "") != "" && limited && t.Version.AtLeast(33) {
		stops(findings, "it takes only one of --drain-priority-config and --%s; remove the other", gracefulSeconds)
	}
	if on, err := strconv.ParseBool(t.flag("enable-dynamic-resource-allocation", Boolean, "true")); err == nil && !on && t.Version.AtLeast(37) {
		stops(findings, "from 1.37, --enable-dynamic-resource-allocation cannot be turned off; remove it")
	}
	if workers, err := strconv.Atoi(t.flag("predicate-parallelism", Count, "")); err == nil && workers < 1 {
		stops(findings, "--predicate-parallelism is less than 1; raise it")
	}
	for _, total := range totals {
		least, most, _ := strings.Cut(t.flag(total.flag, anyText, ""), ":")
		if number(most) >= 0 && number(least) > number(most) {
			stops(findings, "the minimum in --%s is above its maximum; write MIN:MAX", total.flag)
		}
	}
}
