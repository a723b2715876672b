package autoscaler

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/conc"
	"sigs.k8s.io/yaml"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/visible"
	"github.com/berth-dev/berth/internal/words"
)

// Assess implements plan.Kind.
func (Kind) Assess(before, after *snapshot.Snapshot, now time.Time) (impact plan.Impact, findings plan.Findings) {
	was, will, concerned := concerned(before, after)
	if !concerned {
		for _, a := range after.Autoscalers {
			if before.Autoscaler(a.Key()) == nil { // Only a manifest makes one.
				findings.Add(plan.Warning, "impact-unknown", "%s is a new autoscaler. Which nodes it will remove is unknown.", a.Key())
			}
		}
		return impact, findings
	}
	var (
		old, next plan.ScaleDown
		judging   conc.WaitGroup
	)
	judging.Go(func() { old = was.ScaleDown(before, now) })
	judging.Go(func() { next = will.ScaleDown(after, now) })
	judging.Wait()
	next.ThresholdBefore = old.Threshold
	for i, node := range next.Nodes {
		next.Nodes[i].Before = old.Nodes[i].After
		if node.After == plan.Candidate {
			impact.ScaleDownCandidates = append(impact.ScaleDownCandidates, node.Name)
		}
	}
	impact.ScaleDown = &next

	findings = will.Check(after, now).Since(was.Check(before, now))
	findings = append(findings, next.Notes()...)
	checkReturned(was, will, &findings)
	if plan.Content(was.Body) == plan.Content(will.Body) {
		return impact, findings
	}
	if will.OnAKS() {
		findings.Add(plan.Info, "no-dry-run",
			"Azure has no dry run, so only Berth has checked these values. An update takes some minutes, and covers all autoscaled pools.")
	} else {
		noteRestart(was, will, &next, &findings)
	}
	if was.effective(bulkDelete) != will.effective(bulkDelete) || was.effective(afterDelete) != will.effective(afterDelete) {
		findings.Add(plan.Info, "removal-pace", "%s", will.pace())
	}
	return impact, findings
}

// noteRestart is for a Deployment that changes. Only a new template makes new pods.
func noteRestart(was, will Target, next *plan.ScaleDown, findings *plan.Findings) {
	switch {
	case will.stopped() || was.Body.At("spec", "template") == will.Body.At("spec", "template"):
	case will.Body.At("spec", "paused") == "true":
		findings.Add(plan.Warning, "paused", "%s is paused, so its pod keeps the old flags. Resume its rollout for these to take effect.", will.Ref)
	default:
		next.Deployment, next.Flags = will.Deployment.Key(), flagsDigest(will.Deployment)
		findings.Add(plan.Info, "restart", "The autoscaler restarts, which resets every node's unneeded timer.").
			Safeguard = "If it crash-loops, Berth restores the flags."
	}
}

// concerned finds the autoscaler that a plan has read, changed or not: only then do the two snapshots not share it.
func concerned(before, after *snapshot.Snapshot) (was, will Target, found bool) {
	if before.Managed.Body != after.Managed.Body {
		return managedTarget(before.Managed), managedTarget(after.Managed), true
	}
	for _, next := range after.Autoscalers {
		if old := before.Autoscaler(next.Key()); old != nil && old != next {
			return deploymentTarget(old), deploymentTarget(next), true
		}
	}
	return Target{}, Target{}, false
}

var argumentsRule = visible.Object(snapshot.DeploymentKind).AtPointer("/spec/template/spec/containers/0/args")

// flagsDigest leaves out hidden values, which no profile sets and no snapshot file has.
func flagsDigest(a *snapshot.Autoscaler) string {
	shown := argumentsRule.Conceal(tree.Of(a.Words))
	digest := sha256.Sum256([]byte(shown))
	return fmt.Sprintf("%x", digest[:8])
}

// pace explains which limit covers which nodes, which has changed between versions.
func (t Target) pace() string {
	most, drains := t.effective(bulkDelete), t.shownFlag("max-drain-parallelism", "1")
	pause := " Then it pauses for " + t.effective(afterDelete) + "."
	switch {
	case t.OnAKS():
		return fmt.Sprintf("Up to %s empty nodes go at once. That limit does not cover nodes that need a drain.", most) + pause
	case t.Version.AtLeast(32):
		return fmt.Sprintf("In version %s, --%s=%s limits all removals at once, and --max-drain-parallelism=%s those that need a drain.",
			t.Version, parallelism, most, drains) + pause
	default:
		return fmt.Sprintf("In version %s, the lower of --%s and --%s limits empty nodes removed at once (%s), "+
			"and --max-drain-parallelism=%s limits those that need a drain.", t.Version, bulkDelete, parallelism, most, drains) + pause
	}
}

// Check finds settings that will not do what they seem to, and says what the preview assumes.
func (t Target) Check(cluster *snapshot.Snapshot, now time.Time) (findings plan.Findings) {
	findings = t.standingFaults()
	for i := range findings {
		findings[i].Severity = plan.Warning // It is so already, and a profile may be what mends it.
	}
	if t.stopped() {
		findings.Add(plan.Warning, "no-replicas", "%s has no replicas, so no node is added for Pending pods, and none is removed. Give it one.", t.Ref)
	}
	if t.Version.AtLeast(newest + 1) {
		findings.Add(plan.Info, "newer-version", "Version %s is newer than Berth knows, so the preview follows the rules of 1.%d.", t.Version, newest)
	}
	t.checkPriorities(cluster, now, &findings)

	percent, count := number(t.effective(unreadyPercent)), number(t.effective(unreadyCount))
	// A small cluster never reaches the default count either, and that is as intended.
	if percent >= 100 || count >= float64(max(cluster.Total.Nodes, 10)) {
		findings.Add(plan.Warning, "halt-disabled",
			"With %s=%g and %s=%g the autoscaler never halts over unready nodes, and will go on replacing them through an outage. "+
				"The defaults are 45 and 3.", unreadyPercent, percent, unreadyCount, count)
	}
	unready := float64(t.unready(cluster, now))
	if percent >= 0 && count >= 0 && unready > count && 100*unready > percent*float64(cluster.Total.Nodes) {
		findings.Add(plan.Warning, "halted", "%g of %s are not Ready, so the autoscaler does nothing until they recover.",
			unready, words.Count(cluster.Total.Nodes, "node"))
	}
	if cluster.Unmarked() && cluster.TotalsOf("").Nodes > 0 {
		findings.Add(plan.Info, "assumed-groups",
			"No node has a known group marker, so Berth assumes that all outside Karpenter are autoscaled. "+
				"An admin can name your group label in the cluster's settings.")
	}
	unread := slices.Clone(cluster.Health.Blind)
	for _, kind := range snapshot.ControllerKinds {
		if slices.Contains(cluster.Health.Unread, snapshot.ResourceOf(kind)) {
			unread = append(unread, snapshot.ResourceOf(kind))
		}
	}
	if len(unread) > 0 {
		findings.Add(plan.Warning, "incomplete-view",
			"%s, so this preview may miss what keeps a node. %s", cluster.Health.Lacks(unread...), cluster.Health.Remedy())
	}
	if slices.Contains(cluster.Health.Unread, snapshot.PDBResource) {
		findings.Add(plan.Info, "pdbs-unknown", "%s. If the cluster has any, they may keep nodes.", cluster.Health.Lacks(snapshot.PDBResource))
	}
	return findings
}

// unready counts the nodes that the autoscaler holds against the cluster's health: not those that are starting, or suspended on purpose.
func (t Target) unready(cluster *snapshot.Snapshot, now time.Time) (count int) {
	startup, err := time.ParseDuration(t.flag("max-node-startup-time", Duration, ""))
	if err != nil {
		startup = 15 * time.Minute
	}
	for _, node := range cluster.Nodes {
		excused := node.Launching || node.Created.Add(startup).After(now) || node.Suspended && t.Version.AtLeast(36)
		if !node.Ready && !excused {
			count++
		}
	}
	return count
}

func (t Target) checkPriorities(cluster *snapshot.Snapshot, now time.Time, findings *plan.Findings) {
	chain := t.effective(expander)
	configMap := cluster.ConfigMap(t.namespace(), snapshot.PriorityConfigMap)
	name, used := t.namespace()+"/"+snapshot.PriorityConfigMap, slices.Contains(strings.Split(chain, ","), "priority")
	warn := func(code, format string, args ...any) *plan.Finding {
		finding := findings.Add(plan.Warning, code, format, args...)
		finding.Setting = expander
		return finding
	}
	switch {
	case !used && configMap != nil && chain != "":
		warn("priorities-unused", "The ConfigMap %s has no effect, because the expander is %s. Set it to priority.", name, chain)
	case used && configMap == nil && slices.Contains(cluster.Health.Unread, "configmaps"):
		warn("priorities-missing", "%s, which the priority expander needs. Check that it exists.", cluster.Health.Lacks("ConfigMap "+name))
	case used && configMap == nil:
		warn("priorities-missing", "The priority expander needs the ConfigMap %s. Without it no group is preferred; create it.", name)
	case used:
		patterns, err := priorityPatterns(configMap.Data["priorities"])
		if err != nil {
			warn("priorities-missing", "The ConfigMap %s is not valid, so no group is preferred: %v.", name, err)
			return
		}
		unmatched := slices.DeleteFunc(t.groupIDs(cluster, now), func(group string) bool {
			return slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(group) })
		})
		if len(unmatched) > 0 {
			warn("priorities-unmatched", "No pattern in %s matches these groups, so they have the lowest priority:", name).Details = unmatched
		}
	}
}

// groupIDs lists the groups by the names that the autoscaler knows them by, as far as those can be seen.
func (t Target) groupIDs(cluster *snapshot.Snapshot, now time.Time) (ids []string) {
	for _, group := range t.Status(cluster, now).Groups {
		ids = append(ids, group.Name)
	}
	if !t.OnAKS() { // Azure's names for pools are not the autoscaler's.
		for _, b := range t.bounds(Status{}) {
			ids = append(ids, b.name)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func priorityPatterns(text string) (patterns []*regexp.Regexp, err error) {
	var priorities map[int][]string
	if err := yaml.Unmarshal([]byte(text), &priorities); err != nil || len(priorities) == 0 {
		return nil, fmt.Errorf("its key %q must map whole numbers to lists of patterns", "priorities")
	}
	for _, priority := range slices.Sorted(maps.Keys(priorities)) {
		for i, text := range priorities[priority] {
			pattern, err := regexp.Compile(text)
			if err != nil { // It repeats the pattern.
				return nil, fmt.Errorf("pattern %d of priority %d is not a regular expression", i+1, priority)
			}
			patterns = append(patterns, pattern)
		}
	}
	return patterns, nil
}
