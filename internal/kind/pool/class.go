package pool

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

const gibibyte = 1 << 30

var (
	blockDevices = tree.Member("spec", "blockDeviceMappings")
	amiTerms     = tree.Member("spec", "amiSelectorTerms")
	amiFamily    = tree.Member("spec", "amiFamily")
	osDiskSize   = tree.Member("spec", "osDiskSizeGB")

	// classFields locates the settings that live in a node class, by the class's kind.
	classFields = map[string]map[Setting]tree.Field{
		provider.AWS.Kind: {
			DiskSize: blockDevices, DiskIOPS: blockDevices, DiskThroughput: blockDevices,
			AMISelectorTerms: amiTerms, AMIFamily: amiFamily,
		},
		provider.Azure.Kind: {DiskSize: osDiskSize},
	}
	classSettings = []Setting{DiskSize, DiskIOPS, DiskThroughput, AMISelectorTerms, AMIFamily}
)

// ClassRef locates a pool's node class.
func ClassRef(pool *snapshot.Pool) plan.ObjectRef { return classRef(pool.ClassRef()) }

func classRef(class karpv1.NodeClassReference) plan.ObjectRef {
	cloud := provider.Of(class)
	return plan.ObjectRef{APIVersion: cloud.APIVersion(), Kind: class.Kind, Resource: cloud.Resource, Name: class.Name}
}

// classLacks says why the pool's node class cannot take a setting.
func classLacks(cluster *snapshot.Snapshot, pool *snapshot.Pool, setting Setting) string {
	_, has := classFields[pool.ClassRef().Kind][setting]
	switch {
	case !slices.Contains(classSettings, setting):
		return ""
	case !has:
		return "Berth knows no such field in " + pool.ClassKey()
	case cluster.Class(pool) == nil && cluster.Health.File != "":
		return "the snapshot has no " + pool.ClassKey()
	case cluster.Class(pool) == nil:
		return pool.ClassKey() + " does not exist, or Berth may not list it"
	default:
		return ""
	}
}

func (v *validator) disk(d Disk) (gibibytes int64) {
	if d.Size != "" {
		size, ok := v.bytes(DiskSize, string(d.Size))
		gibibytes = size / gibibyte
		if ok && (size%gibibyte != 0 || size == 0) {
			v.fail(DiskSize, "A disk is a whole number of gibibytes. Write a size such as %dGi.", gibibytes+1)
		}
	}
	if d.IOPS != nil && *d.IOPS < 100 {
		v.fail(DiskIOPS, "%d IOPS is fewer than any volume has. A gp3 volume takes 3000 to 16000.", *d.IOPS)
	}
	if d.Throughput != nil && (*d.Throughput < 125 || *d.Throughput > 1000) {
		v.fail(DiskThroughput, "%d MiB/s is out of range. Use 125 to 1000.", *d.Throughput)
	}
	return gibibytes
}

func (w *planning) claimClass(pool *snapshot.Pool) {
	class, ref, spec := w.cluster.Class(pool), ClassRef(pool), w.spec
	if class == nil || classFields[ref.Kind] == nil {
		return // checkOffered has refused whatever needs one.
	}
	gibibytes := new(validator).disk(spec.Disk)
	if ref.Kind == provider.Azure.Kind {
		if gibibytes != 0 {
			w.edit(plan.FieldEdit{Object: ref, Field: osDiskSize, Value: tree.Of(gibibytes)}, DiskSize)
		}
		return
	}
	family := imageFamily(class.Body)
	if len(spec.AMISelectorTerms) > 0 {
		w.edit(plan.FieldEdit{Object: ref, Field: amiTerms, Value: tree.Of(spec.AMISelectorTerms)}, AMISelectorTerms)
		family = cmp.Or(aliasFamily(spec.AMISelectorTerms[0].Alias), family)
	}
	if spec.AMIFamily != "" || slices.Contains(spec.Remove, AMIFamily) {
		w.edit(plan.FieldEdit{Object: ref, Field: amiFamily, Value: AMIFamily.inSpec().Get(tree.Of(spec))}, AMIFamily)
		family = cmp.Or(strings.ToLower(spec.AMIFamily), family)
	}
	if spec.Disk != (Disk{}) {
		w.edit(plan.FieldEdit{Object: ref, Field: blockDevices, Derive: func(base tree.Value) (tree.Value, error) {
			return withDisk(base.Items(), family, spec.Disk, gibibytes)
		}}, DiskSize)
	}
}

// imageFamily is in lower case, as aliases have it.
func imageFamily(class tree.Value) string {
	family := strings.ToLower(amiFamily.Get(class).Text())
	for _, term := range amiTerms.Get(class).Items() {
		family = cmp.Or(family, aliasFamily(term.At("alias").Text()))
	}
	return family
}

func aliasFamily(alias string) string {
	family, _, _ := strings.Cut(alias, "@")
	return family
}

// mapping is an entry of blockDeviceMappings, as far as Berth writes one from nothing.
type mapping struct {
	DeviceName string `json:"deviceName"`
	EBS        volume `json:"ebs"`
}

type volume struct {
	VolumeSize string `json:"volumeSize"`
	VolumeType string `json:"volumeType"`
	Encrypted  bool   `json:"encrypted"`
}

// defaultMappings are what the AWS provider uses for a class that lists none; the last is the one that pods use.
// Listing any replaces them all, so they are spelt out in full.
func defaultMappings(family string) []tree.Value {
	device := func(name, size string) tree.Value {
		return tree.Of(mapping{DeviceName: name, EBS: volume{VolumeSize: size, VolumeType: "gp3", Encrypted: true}})
	}
	switch {
	case family == "al2", family == "al2023":
		return []tree.Value{device("/dev/xvda", "20Gi")}
	case family == "bottlerocket":
		return []tree.Value{device("/dev/xvda", "4Gi"), device("/dev/xvdb", "20Gi")}
	case strings.HasPrefix(family, "windows"):
		return []tree.Value{device("/dev/sda1", "50Gi")}
	default:
		return nil
	}
}

// podVolume returns the mappings in force, and the index of the one that pods use, or -1 if that cannot be told.
func podVolume(mappings []tree.Value, family string) ([]tree.Value, int) {
	defaults := defaultMappings(family)
	if len(mappings) == 0 {
		return defaults, len(defaults) - 1
	}
	if i := slices.IndexFunc(mappings, func(m tree.Value) bool { return m.At("rootVolume") == "true" }); i >= 0 {
		return mappings, i
	}
	if defaults == nil && len(mappings) == 1 {
		return mappings, 0
	}
	return mappings, slices.IndexFunc(mappings, func(m tree.Value) bool {
		return defaults != nil && m.At("deviceName") == defaults[len(defaults)-1].At("deviceName")
	})
}

func withDisk(mappings []tree.Value, family string, disk Disk, gibibytes int64) (tree.Value, error) {
	mappings, i := podVolume(mappings, family)
	if i < 0 {
		return tree.Absent, errors.New("cannot tell which volume pods use; mark it with rootVolume: true in blockDeviceMappings")
	}
	set := func(name string, value tree.Value) {
		if value != tree.Absent {
			mappings[i] = tree.Member("ebs", name).Set(mappings[i], value)
		}
	}
	if gibibytes != 0 {
		set("volumeSize", tree.Of(strconv.FormatInt(gibibytes, 10)+"Gi"))
	}
	set("iops", tree.Of(disk.IOPS))
	set("throughput", tree.Of(disk.Throughput))
	return tree.Of(mappings), checkVolume(mappings[i].At("ebs"), disk)
}

// checkVolume refuses what the CRD accepts and EC2 does not, after which no node would launch.
func checkVolume(ebs tree.Value, disk Disk) error {
	kind := ebs.At("volumeType").Text()
	iops, _ := tree.As[int32](ebs.At("iops")) // The CRD makes them integers.
	throughput, _ := tree.As[int32](ebs.At("throughput"))
	switch {
	case disk.Throughput != nil && kind != "gp3":
		return errors.New("only a gp3 volume takes a throughput; set volumeType: gp3 in the node class first")
	case disk.IOPS != nil && kind != "gp3" && kind != "io1" && kind != "io2":
		return errors.New("only gp3, io1 and io2 volumes take IOPS; set volumeType in the node class first")
	case disk.IOPS != nil && kind == "gp3" && (iops < 3000 || iops > 16000):
		return errors.New("a gp3 volume takes 3000 to 16000 IOPS")
	case kind == "gp3" && throughput*4 > max(iops, 3000):
		return errors.New("a gp3 volume needs 4 IOPS for each MiB/s; raise the IOPS to " + strconv.Itoa(int(throughput)*4))
	default:
		return nil
	}
}

// readClass fills in the settings that live in a node class.
func (s *Spec) readClass(class *snapshot.Class) {
	switch class.Ref.Kind {
	case provider.Azure.Kind:
		if size := osDiskSize.Get(class.Body); size != tree.Absent {
			s.Disk.Size = document.Scalar(size.Text() + "Gi")
		}
	case provider.AWS.Kind:
		// The CRD fixes these types, so decoding does not fail.
		s.AMISelectorTerms, _ = tree.As[[]AMITerm](amiTerms.Get(class.Body))
		s.AMIFamily = amiFamily.Get(class.Body).Text()
		if mappings, i := podVolume(blockDevices.Get(class.Body).Items(), imageFamily(class.Body)); i >= 0 {
			s.Disk, _ = tree.As[Disk](mappings[i].At("ebs"))
			s.Disk.Size = document.Scalar(mappings[i].At("ebs", "volumeSize").Text())
		}
	}
}
