package web_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	karpenterapis "sigs.k8s.io/karpenter/pkg/apis"

	"github.com/berth-dev/berth/internal/auth"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/pool"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// opensUnchanged applies a manifest's pools and classes, and has each pool go through the form.
func (s *site) opensUnchanged(t *testing.T, manifest string) {
	v, pools := s.as(t, auth.Editor), 0
	var refs []plan.ObjectRef
	for _, text := range regexp.MustCompile(`(?m)^---$`).Split(manifest, -1) {
		object := fixture.YAML(text)
		ref := pool.Ref(object.At("metadata", "name").Text())
		ref.Kind = object.At("kind").Text()
		if ref.Kind != snapshot.PoolKind && !strings.HasSuffix(ref.Kind, "NodeClass") {
			continue
		}
		s.Put(t, string(object))
		Await(t, s.cluster, ref.String(), func(have *snapshot.Snapshot) bool { return have.Body(ref.Kind, ref.Name) != tree.Absent })
		if ref.Kind == snapshot.PoolKind {
			refs = append(refs, ref)
		}
	}
	for _, ref := range refs {
		pools++
		v.get("/pools/"+ref.Name).is(ok, "Settings").follow("Edit pool").press("Review").is(ok, "No changes.")
		if p := v.get("/pools/"+ref.Name+"/edit").set("expireAfter", "100h").press("Review"); p.doc.Find(".diff").Length() != 1 {
			t.Errorf("one edit of %s must change one field: %s", ref.Name, p.text())
		}
		Check(t, s.Resource(ref).Delete(t.Context(), ref.Name, metav1.DeleteOptions{}))
		Await(t, s.cluster, "the pool gone", func(have *snapshot.Snapshot) bool { return have.Pool(ref.Name) == nil })
	}
	if pools == 0 {
		t.Error("the manifest has no pool")
	}
}

// editsDisks changes the disk and image of both providers' classes, and reverts.
func (s *site) editsDisks(t *testing.T) {
	var classes fixture.Cluster
	classes.Add(`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: disks}, spec: {role: r,
		amiSelectorTerms: [{alias: bottlerocket@v1.20.0}], subnetSelectorTerms: [{id: subnet-1}], securityGroupSelectorTerms: [{id: sg-1}]}}`)
	classes.Add(`{apiVersion: karpenter.azure.com/v1beta1, kind: AKSNodeClass, metadata: {name: disks}, spec: {osDiskSizeGB: 128}}`)
	s.Fill(t, s.cluster, &classes)
	s.addPool(t, "aws", fixture.Class(provider.AWS, "disks"))
	s.addPool(t, "aws-too", fixture.Class(provider.AWS, "disks"))
	s.addPool(t, "azure", fixture.Class(provider.Azure, "disks"))
	spec := func(name string) tree.Value {
		return s.Get(t, pool.ClassRef(s.cluster.Snapshot().Pool(name))).At("spec")
	}
	v, original := s.as(t, auth.Editor), spec("aws")

	v.get("/pools/aws/edit").set("images.0.value", "bottlerocket@v1.21.0").press("Review").is(ok, "May replace up to 4 of 4 nodes")
	done := v.get("/pools/aws/edit").set("diskSize", "200Gi").set("diskIOPS", "6000").set("diskThroughput", "500").
		press("Review").is(ok, "Replaces 4 of 4 nodes", "the pools aws and aws-too").apply().is(ok, "applied")
	want := fixture.YAML(`{deviceName: /dev/xvdb, ebs: {volumeSize: 200Gi, iops: 6000, throughput: 500, volumeType: gp3, encrypted: true}}`)
	if mappings := spec("aws").At("blockDeviceMappings").Items(); len(mappings) != 2 || mappings[1] != want {
		t.Errorf("got %s", mappings)
	}
	if size := v.get("/pools/aws/edit").is(ok, `Set by override "aws"`, "Reset to 20Gi").values.Get("diskSize"); size != "200Gi" {
		t.Errorf("the form shows the size %q", size)
	}
	done.follow("Revert").apply().is(ok, "applied")
	if spec("aws") != original {
		t.Errorf("reverted to %s, want %s", spec("aws"), original)
	}

	form := v.get("/pools/azure/edit").is(ok, "karpenter.azure.com/sku-family")
	if form.values.Has("diskIOPS") {
		t.Error("an AKSNodeClass has no IOPS to offer")
	}
	form.set("diskSize", "256Gi").press("Review").apply().is(ok, "applied")
	if spec("azure").At("osDiskSizeGB") != "256" {
		t.Errorf("got %s", spec("azure"))
	}
}

// offersLess checks the form on a NodePool CRD from before Karpenter 1.9.
func (s *site) offersLess(t *testing.T) {
	s.addPool(t, "old")
	Await(t, s.cluster, "the CRD's choices", func(have *snapshot.Snapshot) bool { return have.Schema.Operators != nil })
	form := s.as(t, auth.Editor).get("/pools/old/edit").press("Add requirement").is(ok, "DoesNotExist", "WhenEmpty")
	if text := form.text(); strings.Contains(text, "Balanced") || strings.Contains(text, "Gte") || form.values.Has("nodes") {
		t.Errorf("the form offers what the CRD lacks: %s", text)
	}
	form.set("picks.0.values", "a").set("consolidateAfter", "5m").press("Review").is(ok, "Replaces 1 of 2").apply().is(ok, "applied")
}

func TestOwnFixtures(t *testing.T) {
	t.Parallel()
	box := Bare(t)
	older := regexp.MustCompile(`(?m)^ *- (Gte|Lte|Balanced)\n`).ReplaceAllString(string(karpenterapis.NodePoolCRD), "")
	box.Put(t, older+"\n"+string(karpenterapis.NodeClaimCRD)+ClassCRD(provider.AWS)+ClassCRD(provider.Azure))
	s := newSite(t, box)
	pools, err := os.ReadFile("testdata/pools.yaml")
	Check(t, err)
	t.Run("pools open unchanged", func(t *testing.T) { s.opensUnchanged(t, string(pools)) })
	t.Run("disks", s.editsDisks)
	t.Run("an older CRD", s.offersLess)
}

func TestUpstreamPoolsAndClasses(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(filepath.Join(UpstreamDir(t), "karpenter", "*.yaml"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no pools in %s: %v", UpstreamDir(t), err)
	}
	box := Bare(t)
	for _, crd := range []string{"nodepools-aws-v1.14.1.yaml", "karpenter.k8s.aws_ec2nodeclasses.yaml", "karpenter.azure.com_aksnodeclasses.yaml"} {
		box.Put(t, Upstream(t, "crds", crd))
	}
	box.Put(t, string(karpenterapis.NodeClaimCRD)+ClassCRD(provider.AutoMode))
	s := newSite(t, box)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { s.opensUnchanged(t, Upstream(t, "karpenter", filepath.Base(file))) })
	}
	t.Run("disks", s.editsDisks)
	t.Run("a size that the CRD refuses", func(t *testing.T) {
		s.as(t, auth.Editor).get("/pools/azure/edit").set("diskSize", "20Gi").press("Review").is(invalid, "greater than or equal to 30")
	})
}

func TestUpstreamOldestCRD(t *testing.T) {
	t.Parallel()
	crd := fixture.YAML(Upstream(t, "crds", "nodepools-core-v1.0.0.yaml"))
	box := Bare(t)
	box.Put(t, string(crd)+"\n"+string(karpenterapis.NodeClaimCRD))
	newSite(t, box).offersLess(t)
}
