package zone

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/words"
)

// maxReplicas keeps a slip of the finger from being simulated pod by pod.
const maxReplicas = 5000

// templateName is KubeBlocks' pattern without its dots: the name ends up in a host name.
var templateName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,52}[a-z0-9])?$`)

// validator names each finding's setting as the form names its input: "templates.0.name".
type validator struct {
	Spec
	enabled  []string
	findings plan.Findings
}

func (v *validator) refuse(code, setting, format string, args ...any) {
	v.findings.Add(plan.Error, code, format, args...).Setting = setting
}

func (s Spec) validate(enabled []string) plan.Findings {
	v := &validator{Spec: s, enabled: enabled}
	v.subject()
	v.count("replicas", s.Replicas)
	v.strictness("antiAffinity", s.AntiAffinity)
	v.strictness("zoneSpread", s.ZoneSpread)
	for _, zone := range s.AvailabilityZones {
		v.isEnabled("availabilityZones", zone)
	}
	if s.SingleZone && len(enabled) == 0 {
		v.findings.Invalid("singleZone", "This cluster shows no zone to choose. Add its zones under Enabled zones in the cluster's settings.")
	}
	for i, template := range s.Templates {
		v.template(i, template)
	}
	return v.findings
}

func (v *validator) subject() {
	kind, name := workloadOf(v.Subject)
	switch {
	case v.Namespace == "":
		v.findings.Invalid("namespace", "Name the namespace of the database or workload.")
	case (v.Workload == "") == (v.Database == ""):
		v.findings.Invalid("database", "Name either a KubeBlocks database, or a workload such as StatefulSet/orders.")
	case v.Database != "" && (v.Component == "") == (v.Sharding == ""):
		v.findings.Invalid("component", "Name either a component or a sharding of %s.", v.Database)
	case v.Database != "":
	case !slices.Contains(WorkloadKinds, kind) || name == "":
		v.findings.Invalid("workload", "%q is not a workload. Write StatefulSet/NAME or Deployment/NAME.", v.Workload)
	case v.Component+v.Sharding != "":
		v.findings.Invalid("component", "Only a database has components and shardings. Leave it out.")
	case len(v.Templates) > 0:
		v.refuse("needs-kubeblocks", "templates", "Templates need KubeBlocks: all the pods of a %s share one template. "+
			"Leave them out, and set availabilityZones, zoneSpread and antiAffinity.", kind)
	}
}

func (v *validator) count(setting string, replicas *int32) {
	if replicas != nil && (*replicas < 0 || *replicas > maxReplicas) {
		v.findings.Invalid(setting, "%d is not a number of replicas. Use 0 to %d.", *replicas, maxReplicas)
	}
}

func (v *validator) strictness(setting string, value Strictness) {
	if value != "" && !slices.Contains(Strictnesses, string(value)) {
		v.findings.Invalid(setting, "%q is not a choice for %s. Use %s.", value, setting, words.Or(Strictnesses))
	}
}

// isEnabled is rule 3.
func (v *validator) isEnabled(setting, zone string) bool {
	switch {
	case slices.Contains(v.enabled, zone):
		return true
	case len(v.enabled) == 0:
		v.refuse("zone-not-enabled", setting, "The zone %q is not enabled: this cluster shows no zones. "+
			"Add them under Enabled zones in the cluster's settings.", zone)
	default:
		v.refuse("zone-not-enabled", setting, "The zone %q is not enabled in this cluster. Use %s.", zone, words.Or(v.enabled))
	}
	return false
}

func (v *validator) template(i int, t Template) {
	at := fmt.Sprintf("templates.%d.", i)
	switch {
	case !templateName.MatchString(t.Name):
		v.findings.Invalid(at+"name", "%q is not a template's name. Use up to 54 lower-case letters, digits and inner hyphens.", t.Name)
	case slices.ContainsFunc(v.Templates[:i], func(other Template) bool { return other.Name == t.Name }):
		v.findings.Invalid(at+"name", "Two templates are named %s. Rename one.", t.Name)
	}
	v.count(at+"replicas", t.Replicas)
	v.zone(at+"availabilityZone", t.AvailabilityZone)
	for j, variable := range t.Env {
		switch setting := fmt.Sprintf("%senv.%d.name", at, j); {
		case len(validation.IsRelaxedEnvVarName(variable.Name)) > 0:
			v.findings.Invalid(setting, "This is not a variable's name. Use printable characters other than '='.")
		case slices.ContainsFunc(t.Env[:j], func(other Variable) bool { return other.Name == variable.Name }):
			v.findings.Invalid(setting, "%s is given twice. Keep one.", variable.Name)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t.Labels)) {
		switch setting := at + "labels." + key; {
		case !v.isKey(setting, key):
		case key == instanceLabel || key == managedByLabel || strings.Contains(key, "kubeblocks.io/"):
			v.findings.Invalid(setting, "KubeBlocks finds its pods by the label %s. Leave it out.", key)
		case len(validation.IsValidLabelValue(string(t.Labels[key]))) > 0:
			v.findings.Invalid(setting, "%q is not a label's value. Use up to 63 letters, digits, '-', '_' and '.'.", t.Labels[key])
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t.Annotations)) {
		v.isKey(at+"annotations."+key, key)
	}
}

func (v *validator) isKey(setting, key string) bool {
	valid := len(validation.IsQualifiedName(key)) == 0
	if !valid {
		v.findings.Invalid(setting, "%q is not a key. Write one such as tier or example.com/tier.", key)
	}
	return valid
}

// zone is rules 2 to 6.
func (v *validator) zone(setting, zone string) {
	switch {
	case zone == "" || !v.isEnabled(setting, zone):
	case v.SingleZone:
		v.refuse("single-zone", setting, "No template may have a zone while all replicas are kept in a single zone. Clear the template's zone, or turn that off.")
	case len(v.AvailabilityZones) > 0 && !slices.Contains(v.AvailabilityZones, zone):
		v.refuse("zone-not-allowed", setting, "%s is not among the chosen zones. Add it to them, or use %s.", zone, words.Or(v.AvailabilityZones))
	}
}
