package pool

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/spelling"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// Policies are the consolidation policies of the newest Karpenter that Berth knows.
var Policies = []string{
	string(karpv1.ConsolidationPolicyWhenEmptyOrUnderutilized),
	string(karpv1.ConsolidationPolicyWhenEmpty),
	string(karpv1.ConsolidationPolicyBalanced),
}

const maxConsolidateAfter = 24 * time.Hour

// validator collects what is wrong with a spec's values, whatever the cluster.
type validator struct{ findings plan.Findings }

func (v *validator) fail(setting Setting, format string, args ...any) {
	v.findings.Invalid(string(setting), format, args...)
}

func (v *validator) ambiguous(setting Setting, text string) {
	v.fail(setting, "%q can be read in two ways. %s", text, words.Sentence(spelling.Choice(text)))
}

// Mistakes are what is wrong with the spec's values, whatever the cluster.
func (s Spec) Mistakes(now time.Time) plan.Findings {
	var v validator
	v.target(s)
	for _, name := range slices.Sorted(maps.Keys(s.Limits)) {
		v.limit(name, string(s.Limits[name]))
	}
	if s.Weight != nil && (*s.Weight < 1 || *s.Weight > 100) {
		v.fail(Weight, "The weight %d is out of range. Use 1 to 100.", *s.Weight)
	}
	if v.duration(ConsolidateAfter, s.ConsolidateAfter, true) > maxConsolidateAfter {
		v.fail(ConsolidateAfter, "%s is too long. consolidateAfter is at most 24h; Never turns consolidation off.",
			s.ConsolidateAfter)
	}
	v.duration(ExpireAfter, s.ExpireAfter, true)
	v.duration(TerminationGracePeriod, s.TerminationGracePeriod, false)
	if s.ConsolidationPolicy != "" && !slices.Contains(Policies, s.ConsolidationPolicy) {
		v.fail(ConsolidationPolicy, "%q is not a consolidation policy. Use %s.", s.ConsolidationPolicy, words.Or(Policies))
	}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		v.label(key, string(s.Labels[key]))
	}
	v.taints(s.Taints)
	for _, r := range s.Requirements {
		v.requirement(r)
	}
	for _, b := range s.Budgets {
		v.budget(b)
	}
	v.window(s.Window)
	v.freeze(s.Freeze, now)
	v.disk(s.Disk)
	v.overlaps(s)
	return v.findings
}

func (v *validator) target(s Spec) {
	switch {
	case s.AllPools && s.Pool != "":
		v.fail("pool", "Give either pool or allPools, not both.")
	case s.AllPools:
		if s.Edits() {
			v.fail("allPools", "allPools takes only a freeze or a hold. Put the other settings in an override for one pool.")
		}
	case s.Pool == "":
		v.fail("pool", "Give the pool's name, such as default.")
	case len(validation.IsDNS1123Subdomain(s.Pool)) > 0 || len(s.Pool) > validation.LabelValueMaxLength:
		v.fail("pool", "%q is not a pool's name. Use up to 63 lower-case letters, digits and dashes.", s.Pool)
	}
}

func (v *validator) overlaps(s Spec) {
	set := s.Settings()
	if s.Spot != nil && (slices.Contains(set, capacityTypes) || slices.Contains(s.Remove, capacityTypes)) {
		v.fail(Spot, "spot and the requirement on %s set the same thing. Keep one.", karpv1.CapacityTypeLabelKey)
	}
	for _, setting := range s.Remove {
		if !setting.removable() {
			v.fail(setting, "%q cannot be removed. Name a setting such as limits.cpu, labels.team, "+
				"taints.dedicated:NoSchedule, requirements.kubernetes.io/arch, weight or terminationGracePeriod.", setting)
		} else if slices.Contains(set, setting) {
			v.fail(setting, "%s is both set and removed. Keep one.", setting)
		}
	}
}

var plainResources = []string{"cpu", "memory", "nodes", "gpu", "pods", "ephemeral-storage"}

func (v *validator) limit(name corev1.ResourceName, text string) {
	setting := LimitSetting(name)
	if !strings.Contains(string(name), "/") && !strings.HasPrefix(string(name), "hugepages-") &&
		!slices.Contains(plainResources, string(name)) {
		v.fail(setting, "Nodes have no resource %q, so this would limit nothing. Use %s.", name, words.Or(plainResources))
		return
	}
	if name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
		v.bytes(setting, text)
		return
	}
	quantity, err := resource.ParseQuantity(text)
	switch {
	case name == "gpu":
		v.fail(setting, "limits.gpu is short for %s. Keep one of them.", snapshot.GPU)
	case strings.Contains(text, ",") && spelling.Choice(text) != "":
		v.ambiguous(setting, text)
	case name == corev1.ResourceCPU && (err != nil || quantity.Sign() < 0 || !cpuPattern.MatchString(text)):
		v.fail(setting, "%q is not a number of vCPUs. Write one such as 64.", text)
	case name != corev1.ResourceCPU && (err != nil || !countPattern.MatchString(text)):
		v.fail(setting, "%q is not a count. Write a whole number, such as 8.", text)
	}
}

var (
	cpuPattern      = regexp.MustCompile(`^\d{1,9}(\.\d+)?[mk]?$`)
	countPattern    = regexp.MustCompile(`^\d{1,9}k?$`)
	bytesPattern    = regexp.MustCompile(`^(\d{1,9}(?:\.\d+)?) *([A-Za-z]*)$`)
	durationPattern = regexp.MustCompile(`^(\d+[smh])+$`)
	daysPattern     = regexp.MustCompile(`^(\d{1,4}) *d(ays?)?$`)
)

// bytes reads an amount of memory or disk, and insists on a unit.
func (v *validator) bytes(setting Setting, text string) (amount int64, ok bool) {
	quantity, err := resource.ParseQuantity(text)
	switch parts := bytesPattern.FindStringSubmatch(text); {
	case text == "0":
		return 0, true
	case spelling.Choice(text) != "":
		v.ambiguous(setting, text)
	case parts == nil:
		v.fail(setting, "%q is not a size. Write one with its unit, such as 256Gi.", text)
	case parts[2] == "":
		v.fail(setting, "%s has no unit, so it would mean %[1]s bytes. Write %[1]sGi for gibibytes.", text)
	case parts[2] == "m":
		v.fail(setting, "%s would mean thousandths of a byte. Write %sMi for mebibytes.", text, parts[1])
	case err != nil:
		unit := strings.ToUpper(parts[2][:1])
		if !strings.Contains("MGT", unit) {
			unit = "G"
		}
		v.fail(setting, "%q is not a size that Kubernetes reads. Write %s%si, or %[2]s%[3]s for powers of 1000.",
			text, parts[1], unit)
	default:
		return quantity.Value(), true
	}
	return 0, false
}

// duration reads a length of time in Karpenter's form. It gives 0 for one that is missing, Never or wrong.
func (v *validator) duration(setting Setting, value document.Scalar, never bool) time.Duration {
	text := string(value)
	if text == "" || never && text == karpv1.Never {
		return 0
	}
	if length, err := time.ParseDuration(text); err == nil && durationPattern.MatchString(text) {
		return length
	}
	switch days := daysPattern.FindStringSubmatch(text); {
	case never && strings.EqualFold(text, karpv1.Never):
		v.fail(setting, "Case matters here. Write Never.")
	case days != nil:
		count, _ := strconv.Atoi(days[1]) // The pattern matched digits.
		if length := time.Duration(count) * 24 * time.Hour; setting == ConsolidateAfter && length > maxConsolidateAfter {
			return length // Too long in any unit, which the caller reports.
		}
		v.fail(setting, "%q is in days, which Karpenter does not read. Write %dh.", text, count*24)
	case countPattern.MatchString(text):
		v.fail(setting, "%s has no unit. Write %[1]ss, %[1]sm or %[1]sh.", text)
	case never:
		v.fail(setting, "%q is not a length of time. Write whole seconds, minutes or hours, such as 1m, 10m or 1h, or Never.", text)
	default:
		v.fail(setting, "%q is not a length of time. Write whole seconds, minutes or hours, such as 10m or 1h30m.", text)
	}
	return 0
}

var budgetNodesPattern = regexp.MustCompile(`^((100|\d{1,2})%|\d{1,9})$`)

func (v *validator) budget(b Budget) {
	if !budgetNodesPattern.MatchString(string(b.Nodes)) {
		v.fail(Budgets, "%q is not a number of nodes. Write a count such as 2, or a share from 0%% to 100%%.", b.Nodes)
	}
	v.reasons(Budgets, b.Reasons)
	if (b.Schedule == "") != (b.Duration == "") {
		v.fail(Budgets, "A budget's schedule and duration go together. Give both, or neither for one that is always active.")
	}
	if v.duration(Budgets, b.Duration, false)%time.Minute != 0 {
		v.fail(Budgets, "A budget lasts whole minutes. Write %s in hours and minutes, such as 1h30m.", b.Duration)
	}
	if problem := scheduleProblem(b.Schedule); problem != "" {
		v.fail(Budgets, "%s", problem)
	}
}

func (v *validator) reasons(setting Setting, reasons []karpv1.DisruptionReason) {
	if reasons != nil && len(reasons) == 0 {
		v.fail(setting, "With no reasons, this has no effect. Choose at least one.")
	}
	for _, reason := range reasons {
		if !slices.Contains(budget.Reasons, reason) {
			v.fail(setting, "%q is not a reason for disruption. Use Drifted, Underutilized or Empty.", reason)
		}
	}
}

var weekendRange = regexp.MustCompile(`(?i)\b(\w+)-(sun|0|7)$`)

// scheduleProblem says what Karpenter would make of a schedule that the API server lets through.
func scheduleProblem(schedule string) string {
	if schedule == "" {
		return ""
	}
	_, err := budget.ParseSchedule(schedule)
	switch {
	case err == nil:
		return ""
	case errors.Is(err, budget.ErrNeverFires):
		return "The schedule " + strconv.Quote(schedule) + " names a date that never comes, " +
			"and Karpenter takes such a budget to be always active. Correct the day or the month."
	}
	fix := "Write five fields (minute, hour, day, month, weekday 0 to 6) in UTC, such as \"0 9 * * mon-fri\"."
	if parts := weekendRange.FindStringSubmatch(schedule); parts != nil {
		days := parts[1] + "-sat,sun"
		if strings.EqualFold(parts[1], "sat") || parts[1] == "6" {
			days = "sat,sun"
		}
		fix = "Its week starts on Sunday, so write " + strconv.Quote(strings.TrimSuffix(schedule, parts[0])+days) + "."
	}
	return "Karpenter cannot parse the schedule " + strconv.Quote(schedule) +
		", which stops all voluntary disruption in the pool. " + fix
}
