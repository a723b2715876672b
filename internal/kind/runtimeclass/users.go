package runtimeclass

import (
	"cmp"
	"slices"

	"github.com/berth-dev/berth/internal/snapshot"
)

// User is a workload or a bare pod that names a class.
type User struct {
	Namespace, Kind, Name string
	// Pods are those that it has, of this class.
	Pods []*snapshot.Pod

	// At most one is set. With neither, Berth knows the user only by its pods.
	workload *snapshot.Workload
	database *snapshot.Database
	// departed is set if its template no longer names the class, though some of its pods still do.
	departed bool
}

const bareKind = "Pod"

// Key is namespace/Kind/name.
func (u *User) Key() string { return u.Namespace + "/" + u.Kind + "/" + u.Name }

// renews reports whether it will make more pods of the class.
func (u *User) renews() bool { return !u.departed && u.Kind != bareKind && u.Kind != "Node" }

type userKey struct{ class, namespace, kind, name string }

// Users lists, by the name of the class, who uses it. A class that is named there need not exist.
func Users(cluster *snapshot.Snapshot) map[string][]*User {
	all := map[userKey]*User{}
	user := func(key userKey) *User {
		if all[key] == nil {
			all[key] = &User{Namespace: key.namespace, Kind: key.kind, Name: key.name}
		}
		return all[key]
	}
	for _, w := range cluster.Workloads(snapshot.WorkloadKinds...) {
		if class := w.Template.RuntimeClass; class != "" {
			user(userKey{class, w.Namespace, w.Kind, w.Name}).workload = w
		}
	}
	for _, d := range cluster.Databases {
		if class := d.Body.At("spec", "runtimeClassName").Text(); class != "" {
			user(userKey{class, d.Namespace, snapshot.DatabaseKind, d.Name}).database = d
		}
	}
	byShape := map[*snapshot.Shape]*User{}
	for pod := range cluster.AllPods() {
		if pod.RuntimeClass == "" || pod.Terminating {
			continue
		}
		u := byShape[pod.Shape]
		if pod.Owner == (snapshot.Owner{}) {
			u = user(userKey{pod.RuntimeClass, pod.Namespace, bareKind, pod.Name})
		} else if u == nil {
			owner := ownerOf(cluster, pod.Shape)
			u = user(userKey{pod.RuntimeClass, pod.Namespace, owner.Kind, owner.Name})
			u.departed = u.workload == nil && cluster.Workload(owner.Kind, pod.Namespace, owner.Name) != nil
			byShape[pod.Shape] = u
		}
		u.Pods = append(u.Pods, pod)
	}
	byClass := map[string][]*User{}
	for key, u := range all {
		byClass[key.class] = append(byClass[key.class], u)
	}
	for _, users := range byClass {
		slices.SortFunc(users, func(a, b *User) int {
			return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
		})
	}
	return byClass
}

// ownerOf goes on from a pod's owner to the CronJob or database behind that.
func ownerOf(cluster *snapshot.Snapshot, pod *snapshot.Shape) snapshot.Owner {
	owner := pod.Owner
	if name := pod.Labels[instanceLabel]; owner.Kind == "InstanceSet" && cluster.Database(pod.Namespace+"/"+name) != nil {
		return snapshot.Owner{Kind: snapshot.DatabaseKind, Name: name}
	}
	// A CronJob names its Jobs after itself and the minute.
	if name := withoutOrdinal(owner.Name); owner.Kind == "Job" && cluster.Workload(owner.Kind, pod.Namespace, owner.Name) == nil &&
		cluster.Workload("CronJob", pod.Namespace, name) != nil {
		return snapshot.Owner{Kind: "CronJob", Name: name}
	}
	return owner
}
