package pending

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/berth-dev/berth/internal/lists"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/words"
)

// claimTrouble is why no node at all would get a pod one of its volumes. It is zero if there is none.
type claimTrouble struct {
	kind  troubleKind
	class string
}

type troubleKind int

const (
	noClaim troubleKind = iota + 1
	noClass
	unprovisioned
	classless
)

func troubleOf(cluster *snapshot.Snapshot, namespace, name string) claimTrouble {
	claim := cluster.VolumeClaim(namespace, name)
	switch {
	case claim == nil && cluster.Sees("persistentvolumeclaims"):
		return claimTrouble{kind: noClaim}
	case claim == nil || claim.Volume != "":
		return claimTrouble{}
	case claim.Awaits == "":
		return claimTrouble{kind: classless}
	}
	switch class := cluster.StorageClass(claim.Awaits); {
	case class == nil && cluster.Sees("storageclasses"):
		return claimTrouble{noClass, claim.Awaits}
	case class != nil && class.Immediate:
		return claimTrouble{unprovisioned, claim.Awaits}
	default:
		return claimTrouble{}
	}
}

// withSoundClaims is the pod itself, or a copy without the claims that are in trouble, by which to tell what else is in its way.
func withSoundClaims(cluster *snapshot.Snapshot, pod *snapshot.Pod) *snapshot.Pod {
	sound := func(claim string) bool { return troubleOf(cluster, pod.Namespace, claim).kind == 0 }
	if all := pod.AllClaims(); len(lists.Filter(all, sound)) == len(all) {
		return pod
	}
	mended := *pod
	mended.VolumeClaims = lists.Filter(pod.VolumeClaims, sound)
	if len(pod.Ephemeral) > 0 {
		mended.Shape = new(*pod.Shape)
		mended.Ephemeral = lists.Filter(pod.Ephemeral, func(volume string) bool { return sound(pod.Name + "-" + volume) })
	}
	return &mended
}

// volumeNote names every claim that holds some pods back, and its fix. It is empty if none does.
func volumeNote(cluster *snapshot.Snapshot, pods []*snapshot.Pod) string {
	var troubles []claimTrouble
	claims := map[claimTrouble][]string{}
	for _, pod := range pods {
		for _, name := range pod.AllClaims() {
			if trouble := troubleOf(cluster, pod.Namespace, name); trouble.kind != 0 {
				troubles, claims[trouble] = append(troubles, trouble), append(claims[trouble], name)
			}
		}
	}
	return strings.Join(lists.Map(lists.Distinct(troubles), func(t claimTrouble) string { return t.sentences(cluster, lists.Distinct(claims[t])) }), " ")
}

func (t claimTrouble) sentences(cluster *snapshot.Snapshot, claims []string) string {
	pick := func(one, many string) string { return words.Pick(len(claims), one, many) }
	subject := pick("The volume claim ", "The volume claims ") + words.And(claims)
	unbound := subject + pick(" is", " are") + " not bound"
	switch t.kind {
	case noClaim:
		return subject + pick(" does not exist. Create it, or remove it", " do not exist. Create them, or remove them") + " from the pod."
	case noClass:
		return unbound + ", and the storage class " + t.class + " does not exist. Create the class, or recreate " + pick("the claim", "the claims") + " with another."
	case unprovisioned:
		return unbound + ". The storage class " + t.class + " binds before the pod has a node, and " + cluster.StorageClass(t.class).Provisioner +
			" has made no volume. Check that provisioner, and the claim's events."
	default:
		return unbound + pick(", and names", ", and name") + " no storage class. Create a volume that matches, or a default storage class."
	}
}

// volumesOf encodes where a pod's volumes are and what is wrong with them, whatever their names. It is empty if they hold it to nothing.
func volumesOf(cluster *snapshot.Snapshot, pod *snapshot.Pod) (where string) {
	for _, name := range pod.AllClaims() {
		if affinity, known := cluster.VolumeAffinity(pod.Namespace, name); affinity != nil {
			encoded, _ := affinity.Marshal()
			where += string(encoded)
		} else if !known {
			claim := cmp.Or(cluster.VolumeClaim(pod.Namespace, name), &snapshot.VolumeClaim{})
			where += fmt.Sprint(troubleOf(cluster, pod.Namespace, name), claim.Awaits)
		}
	}
	return where
}
