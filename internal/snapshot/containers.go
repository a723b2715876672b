package snapshot

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// Diagnosis is what a pod's containers report when they do not simply run.
type Diagnosis struct {
	// Reason is as kubectl prints it under STATUS: Init:CrashLoopBackOff, ImagePullBackOff. It is empty if they all run.
	Reason string
	// LastExit is the latest of those that led to a restart, if the kubelet still has it.
	LastExit Exit
}

// Exit is how a container ended.
type Exit struct {
	Container string `json:"container"`
	// Reason is the kubelet's: OOMKilled, Error, Completed.
	Reason string    `json:"reason,omitempty"`
	Code   int32     `json:"exitCode"`
	Time   time.Time `json:"time,omitzero"`
}

// String is "OOMKilled (exit code 137)".
func (e Exit) String() string {
	if e.Reason == "" {
		return fmt.Sprint("exit code ", e.Code)
	}
	return fmt.Sprintf("%s (exit code %d)", e.Reason, e.Code)
}

const crashLoop = "CrashLoopBackOff"

// readContainers follows `kubectl get pods`: init containers count until the pod is initialized, and after that only sidecars and the main ones.
func (p *Pod) readContainers(pod *corev1.Pod) {
	var d Diagnosis
	var counted []*corev1.ContainerStatus
	for i := range pod.Status.InitContainerStatuses {
		c := &pod.Status.InitContainerStatuses[i]
		counted = append(counted, c)
		done := c.State.Terminated != nil && c.State.Terminated.ExitCode == 0
		if !done && (!isSidecar(pod, c.Name) || !ptr.Deref(c.Started, false)) {
			d.Reason = "Init:" + cmp.Or(reasonOf(c), fmt.Sprintf("%d/%d", i, len(pod.Spec.InitContainers)))
			break
		}
	}
	if d.Reason == "" || slices.ContainsFunc(pod.Status.Conditions, isInitialized) {
		counted = slices.DeleteFunc(counted, func(c *corev1.ContainerStatus) bool { return !isSidecar(pod, c.Name) })
		for i := len(pod.Status.ContainerStatuses) - 1; i >= 0; i-- {
			c := &pod.Status.ContainerStatuses[i]
			counted = append(counted, c)
			d.Reason = cmp.Or(reasonOf(c), d.Reason)
		}
	}
	for _, c := range counted {
		p.Restarts += c.RestartCount
		p.BackingOff = p.BackingOff || crashing(c)
		exit := lastExit(c)
		if exit != (Exit{}) && !exit.Time.Before(d.LastExit.Time) {
			d.LastExit = exit
		}
	}
	if d != (Diagnosis{}) {
		p.diagnosis = new(d)
	}
}

// Diagnosis is zero for a pod whose containers run, and have never restarted.
func (p *Pod) Diagnosis() Diagnosis { return ptr.Deref(p.diagnosis, Diagnosis{}) }

func isInitialized(c corev1.PodCondition) bool {
	return c.Type == corev1.PodInitialized && c.Status == corev1.ConditionTrue
}

func isSidecar(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Name == name && ptr.Deref(c.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
	})
}

// reasonOf is empty for a container that runs, has finished well, or only waits for the init containers.
func reasonOf(c *corev1.ContainerStatus) string {
	waiting, ended := c.State.Waiting, c.State.Terminated
	switch {
	case waiting != nil && waiting.Reason != "PodInitializing":
		return waiting.Reason
	case ended != nil && ended.ExitCode != 0:
		return cmp.Or(ended.Reason, fmt.Sprint("ExitCode:", ended.ExitCode))
	default:
		return ""
	}
}

// crashing includes a container that has just failed again: the kubelet reports that as terminated for a part of each back-off.
func crashing(c *corev1.ContainerStatus) bool {
	failed := c.State.Terminated != nil && c.State.Terminated.ExitCode != 0
	return reasonOf(c) == crashLoop || failed && c.RestartCount > 0
}

func lastExit(c *corev1.ContainerStatus) Exit {
	ended := c.LastTerminationState.Terminated
	if ended == nil {
		return Exit{}
	}
	return Exit{Container: c.Name, Reason: ended.Reason, Code: ended.ExitCode, Time: ended.FinishedAt.UTC()}
}
