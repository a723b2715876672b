package pool_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/simulate/budget"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

func TestAWrongValueNamesItsSettingAndTheFix(t *testing.T) {
	for _, tc := range []struct{ members, setting, fix string }{
		{`consolidateAfter: 25h`, "consolidateAfter", "at most 24h"},
		{`consolidateAfter: 1d`, "consolidateAfter", "Write 24h"},
		{`consolidateAfter: 2d`, "consolidateAfter", "at most 24h"},
		{`expireAfter: never`, "expireAfter", "Write Never"},
		{`consolidateAfter: 10`, "consolidateAfter", "10s, 10m or 10h"},
		{`expireAfter: 1.5h`, "expireAfter", "whole seconds, minutes or hours"},
		{`terminationGracePeriod: Never`, "terminationGracePeriod", "such as 10m"},
		{`consolidationPolicy: Always`, "consolidationPolicy", "WhenEmpty"},
		{`limits: {memory: 256}`, "limits.memory", "Write 256Gi"},
		{`limits: {memory: 16GB}`, "limits.memory", "Write 16Gi, or 16G"},
		{`limits: {memory: 512m}`, "limits.memory", "Write 512Mi"},
		{`limits: {cpu: -1}`, "limits.cpu", "such as 64"},
		{`limits: {cpu: 64Gi}`, "limits.cpu", "vCPUs"},
		{`limits: {cpus: 1}`, "limits.cpus", "Use cpu"},
		{`limits: {gpu: 1.5}`, "limits.nvidia.com/gpu", "whole number"},
		{`weight: 101`, "weight", "1 to 100"},
		{`labels: {"a b": c}`, "labels.a b", "not a valid key"},
		{`labels: {karpenter.sh/nodepool: x}`, "labels.karpenter.sh/nodepool", "another key"},
		{`taints: [{key: k, effect: NoSchedule}, {key: k, value: v, effect: NoSchedule}]`, "taints.k:NoSchedule", "Keep one"},
		{`taints: [{key: k}]`, "taints.k:", "NoSchedule"},
		{`requirements: [{key: kubernetes.io/arch, operator: In, values: [x86]}]`, "requirements.kubernetes.io/arch", "amd64 or arm64"},
		{`requirements: [{key: k, operator: Gt}]`, "requirements.k", "exactly one"},
		{`requirements: [{key: k, operator: In, values: [a], minValues: 2}]`, "requirements.k", "Add values"},
		{`spot: true, requirements: [{key: karpenter.sh/capacity-type, operator: Exists}]`, "spot", "Keep one"},
		{`budgets: [{nodes: 150%}]`, "budgets", "0% to 100%"},
		{`budgets: [{nodes: 1, schedule: "@daily"}]`, "budgets", "go together"},
		{`budgets: [{nodes: 1, schedule: "0 0 30 2 *", duration: 1h}]`, "budgets", "never comes"},
		{`budgets: [{nodes: 1, schedule: "0 0 * * fri-sun", duration: 1h}]`, "budgets", "fri-sat,sun"},
		{`consolidationWindow: {days: [], start: "02:00", duration: 1h}`, "consolidationWindow", "at least one"},
		{`consolidationWindow: {days: [Mon], start: "02:00", duration: 1h, timeZone: Paris}`, "consolidationWindow", "Europe/Paris"},
		{`freeze: {start: "2027-02-02", end: "2027-01-20"}`, "freeze.end", "Swap"},
		{`freeze: {start: "2027-02-02", end: "2028-02-02"}`, "freeze.end", "364 days"},
		{`disk: {size: 100G}`, "disk.size", "94Gi"},
		{`disk: {size: 100Gi}`, "disk.size", "no such field in KWOKNodeClass/default"},
		{`remove: [expireAfter]`, "expireAfter", "cannot be removed"},
		{`allPools: true`, "pool", "not both"},
	} {
		t.Run(tc.members, func(t *testing.T) {
			desired := want(withNodes(0), tc.members, fixture.Now)
			errs := desired.Findings.Of(plan.Error)
			if len(errs) != 1 || desired.Fields != nil {
				t.Fatalf("want one error and no claim, got %+v", desired)
			}
			same(t, errs[0].Setting, tc.setting)
			contains(t, errs[0].Message, tc.fix)
		})
	}
}

func TestOnlyWhatThePoolAndItsCRDHaveIsOffered(t *testing.T) {
	static := withNodes(0, `spec: {replicas: 2}`)
	for _, members := range []string{`weight: 1`, `limits: {cpu: 8}`, `consolidateAfter: 1m`} {
		finding(t, want(static, members, fixture.Now).Findings, plan.Error, "not-offered", "static pool")
	}
	same(t, want(static, `limits: {nodes: 3}`, fixture.Now).Findings, nil)

	old := withNodes(0).Snapshot()
	old.Schema = snapshot.PoolSchema{Operators: []string{"In", "Gt"}, Policies: []string{"WhenEmpty"}}
	for _, members := range []string{`limits: {nodes: 3}`, `consolidationPolicy: Balanced`, `requirements: [{key: k, operator: Gte, values: [1]}]`} {
		finding(t, pool.Kind{}.Want(fixture.YAML("{pool: default, "+members+"}"), old, fixture.Now).Findings, plan.Error, "not-offered")
	}
}

func TestAWindowThatGovernsNothingSaysSo(t *testing.T) {
	c := withNodes(0, `spec: {disruption: {consolidationPolicy: WhenEmpty}}`)
	desired := want(c, `consolidationWindow: {days: [Mon], start: "02:00", duration: 1h}`, fixture.Now)
	finding(t, desired.Findings, plan.Warning, "idle-window", "Add Empty")
}

func TestSpotLeavesReservedCapacityAlone(t *testing.T) {
	types := func(values ...string) tree.Value {
		return fixture.YAML("[" + fixture.In(karpv1.CapacityTypeLabelKey, values...) + "]")
	}
	for _, tc := range []struct {
		spot       bool
		base, want tree.Value
	}{
		{false, tree.Absent, types("on-demand")},
		{false, types("spot", "on-demand", "reserved"), types("on-demand", "reserved")},
		{true, types("on-demand"), types("spot", "on-demand")},
		{true, types("on-demand", "spot"), types("on-demand", "spot")},
	} {
		got, err := want(withNodes(0), fmt.Sprint("spot: ", tc.spot), fixture.Now).Fields[0].Derive(tc.base)
		same(t, err, nil)
		same(t, got, tc.want)
	}
}

func TestDiskGoesToTheVolumeThatPodsUse(t *testing.T) {
	const gp3 = `volumeType: gp3, encrypted: true`
	for _, tc := range []struct{ name, class, disk, want, refusal string }{
		{"no mappings", `amiSelectorTerms: [{alias: al2023@latest}]`, `size: 100Gi, iops: 4000`,
			`[{deviceName: /dev/xvda, ebs: {volumeSize: 100Gi, iops: 4000, ` + gp3 + `}}]`, ""},
		{"Bottlerocket's data volume", `amiSelectorTerms: [{alias: bottlerocket@latest}]`, `size: 1Ti`,
			`[{deviceName: /dev/xvda, ebs: {volumeSize: 4Gi, ` + gp3 + `}}, {deviceName: /dev/xvdb, ebs: {volumeSize: 1024Gi, ` + gp3 + `}}]`, ""},
		{"the marked root", `amiFamily: Custom, blockDeviceMappings: [{deviceName: a}, {deviceName: b, rootVolume: true, ebs: {kmsKeyID: k}}]`,
			`size: 50Gi`, `[{deviceName: a}, {deviceName: b, rootVolume: true, ebs: {kmsKeyID: k, volumeSize: 50Gi}}]`, ""},
		{"a custom image", `amiFamily: Custom`, `size: 50Gi`, "", "rootVolume: true"},
		{"throughput beyond the IOPS", `amiFamily: AL2023`, `throughput: 1000`, "", "raise the IOPS to 4000"},
		{"IOPS on gp2", `amiFamily: AL2, blockDeviceMappings: [{deviceName: /dev/xvda, ebs: {volumeType: gp2}}]`, `iops: 4000`, "", "only gp3"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := withNodes(0, fixture.Class(provider.AWS, "x"))
			c.Add(`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: x}, spec: {` + tc.class + `}}`)
			fieldEdit := want(c, "disk: {"+tc.disk+"}", fixture.Now).Fields[0]
			got, err := fieldEdit.Derive(fieldEdit.Field.Get(c.Snapshot().Classes[0].Body))
			if tc.refusal != "" {
				contains(t, fmt.Sprint(err), tc.refusal)
				return
			}
			same(t, err, nil)
			same(t, got, fixture.YAML(tc.want))
		})
	}
}

func addedBudgets(desired plan.Desired) (budgets []karpv1.Budget) {
	for _, fieldEdit := range desired.Fields {
		budgets, _ = tree.As[[]karpv1.Budget](fieldEdit.Value)
	}
	return budgets
}

// The oracle is the wall clock in the window's zone; the judge is Karpenter's own budget code.
func TestAWindowAllowsConsolidationInExactlyItsMinutes(t *testing.T) {
	names := []string{"Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"}
	zones := []string{"UTC", "America/New_York", "Europe/Paris", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Kiritimati", "Pacific/Niue"}
	c := withNodes(0)
	rapid.Check(t, func(t *rapid.T) {
		days := rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, 7, rapid.ID).Draw(t, "days")
		start, length := rapid.IntRange(0, 1439).Draw(t, "start"), rapid.IntRange(1, 3000).Draw(t, "length")
		zone, _ := time.LoadLocation(rapid.SampledFrom(zones).Draw(t, "zone"))
		window := fmt.Sprintf(`consolidationWindow: {days: %s, start: "%02d:%02d", duration: %dm, timeZone: %s}`,
			tree.Of(days), start/60, start%60, length, zone)
		chosen := func(at time.Time) bool {
			local := at.In(zone)
			for back := range 4 {
				since := back*1440 + local.Hour()*60 + local.Minute() - start
				if since >= 0 && since < length && slices.Contains(days, names[(int(local.Weekday())+7-back)%7]) {
					return true
				}
			}
			return false
		}

		// The week may hold a clock change, at which the scheduler renders the window anew.
		from := fixture.Now.AddDate(0, 0, rapid.IntRange(0, 364).Draw(t, "day"))
		for weekEnd := from.Add(7 * 24 * time.Hour); from.Before(weekEnd); {
			to := weekEnd
			if _, change := from.In(zone).ZoneBounds(); change.After(from) && change.Before(to) {
				to = change
			}
			budgets := addedBudgets(want(c, window, from))
			for span := range budget.Spans(budgets, 10, karpv1.DisruptionReasonUnderutilized, from, to) {
				for at := span.From; at.Before(span.To); at = at.Add(time.Minute) {
					if allowed := span.Nodes != 0; allowed != chosen(at) {
						t.Fatalf("at %v allowed is %v under %s", at.In(zone), allowed, tree.Of(budgets))
					}
				}
			}
			if got := budget.At(budgets, 10, karpv1.DisruptionReasonDrifted, from); got != plan.Unlimited {
				t.Fatalf("the window limits drift to %v", got)
			}
			from = to
		}
	})
}

func TestAFreezeCoversItsDaysInItsZoneAndThenAddsNothing(t *testing.T) {
	c := withNodes(0)
	c.Pool("second")
	spec := fixture.YAML(`{allPools: true, freeze: {start: "2027-01-20", end: "2027-01-22", timeZone: Europe/Paris}}`)
	desired := pool.Kind{}.Want(spec, c.Snapshot(), fixture.Now)
	same(t, len(desired.Fields), 2)
	from, to := time.Date(2027, 1, 19, 23, 0, 0, 0, time.UTC), time.Date(2027, 1, 22, 23, 0, 0, 0, time.UTC)
	for _, reason := range budget.Reasons {
		spans := slices.Collect(budget.Spans(addedBudgets(desired), 10, reason, fixture.Now, fixture.Now.AddDate(0, 11, 0)))
		same(t, len(spans), 3)
		same(t, spans[1], plan.Span{From: from, To: to})
	}
	over := pool.Kind{}.Want(spec, c.Snapshot(), to)
	same(t, over.Fields, nil)
	contains(t, over.Renewal, "freeze ended")
}
