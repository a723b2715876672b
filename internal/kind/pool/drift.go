package pool

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"
	"sigs.k8s.io/karpenter/pkg/scheduling"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/simulate"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// Karpenter's reasons for drift that follow from a pool's spec. Any other comes from the cloud.
const (
	templateDrifted     = "NodePoolDrifted"
	requirementsDrifted = "RequirementsDrifted"
)

// standard is what one version of a pool expects of its nodes.
type standard struct {
	pool         *snapshot.Pool
	hash         string
	requirements scheduling.Requirements
}

// newStandard judges by next, a version of the live pool.
func newStandard(live, next *snapshot.Pool) standard {
	s := standard{pool: next, hash: next.Hash(), requirements: simulate.Requirements(next)}
	published, ours := live.Annotations[karpv1.NodePoolHashAnnotationKey], live.Hash()
	// Another release may hash differently. Its own value then stands for the template that it was taken from.
	foreign := live.Annotations[karpv1.NodePoolHashVersionAnnotationKey] != karpv1.NodePoolHashVersion ||
		published != ours && live.Observed()
	if foreign && published != "" && s.hash == ours {
		s.hash = published
	}
	return s
}

// judged reports whether Karpenter looks at a node's drift at all.
func judged(node *snapshot.Node) bool {
	return node.Claim != nil && node.Claim.Launched && !node.Deleting
}

func (s standard) templateDiffers(claim *snapshot.Claim) bool {
	version := cmp.Or(s.pool.Annotations[karpv1.NodePoolHashVersionAnnotationKey], karpv1.NodePoolHashVersion)
	return claim.Hash != "" && claim.HashVersion == version && claim.Hash != s.hash
}

// unmet lists the requirements that a claim's labels fail.
func (s standard) unmet(claim *snapshot.Claim) []*scheduling.Requirement {
	asked := maps.Clone(claim.Labels)
	maps.DeleteFunc(asked, func(key, _ string) bool { return !s.requirements.Has(cmp.Or(karpv1.NormalizedLabels[key], key)) })
	has := scheduling.NewLabelRequirements(asked)
	var failed []*scheduling.Requirement
	for _, key := range slices.Sorted(maps.Keys(s.requirements)) {
		if !has.IsCompatible(scheduling.NewRequirements(s.requirements[key])) {
			failed = append(failed, s.requirements[key])
		}
	}
	return failed
}

func (s standard) drifts(claim *snapshot.Claim) bool {
	return s.templateDiffers(claim) || len(s.unmet(claim)) > 0
}

// cloudDrifted reports a drift that no edit of the pool will undo.
func cloudDrifted(claim *snapshot.Claim) bool {
	return claim.Drifted != "" && claim.Drifted != templateDrifted && claim.Drifted != requirementsDrifted
}

var requirementsPath = tree.Pointer(capacityTypes.mustBeInPool().Path...)

// causes names the changed fields by which a claim drifts from the standard.
func (s standard) causes(claim *snapshot.Claim, changes []plan.Change) []plan.Cause {
	var causes []plan.Cause
	unmet, templateDiffers := s.unmet(claim), s.templateDiffers(claim)
	for _, change := range changes {
		cause := plan.Cause{Object: change.Object, Path: change.Path, Entry: change.Entry}
		switch {
		case change.Path == requirementsPath:
			i := slices.IndexFunc(unmet, func(r *scheduling.Requirement) bool { return r.Key == provider.Normalize(change.Entry) })
			if i < 0 {
				continue
			}
			cause.Reason = explainUnmet(claim, unmet[i].Key)
		case templateDiffers && strings.HasPrefix(change.Path, "/spec/template/"):
			field := strings.NewReplacer("spec.template.spec.", "", "spec.template.metadata.", "").Replace(change.Field())
			cause.Reason = field + " changes, and only a new node can get the change"
		default:
			continue
		}
		causes = append(causes, cause)
	}
	return lists.Distinct(causes)
}

func explainUnmet(claim *snapshot.Claim, key string) string {
	if value, ok := claim.Labels[key]; ok {
		return fmt.Sprintf("%s=%s is no longer allowed", key, value)
	}
	return fmt.Sprintf("it lacks the label %s, which is now required", key)
}
