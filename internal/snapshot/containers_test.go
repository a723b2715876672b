package snapshot_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/visible"
)

func TestContainersAreReadAsKubectlReadsThem(t *testing.T) {
	const (
		looping = `state: {waiting: {reason: CrashLoopBackOff}}`
		killed  = `lastState: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: "2027-01-14T14:00:00Z"}}`
		failed  = `lastState: {terminated: {reason: Error, exitCode: 1, finishedAt: "2027-01-14T13:00:00Z"}}`
		setUp   = `{name: setup, restartCount: 2, state: {terminated: {exitCode: 0}}}`
		proxy   = `{name: proxy, restartCount: 3, started: true, state: {running: {}}, ` + failed + `}`
		waiting = `{name: app, state: {waiting: {reason: PodInitializing}}}`
	)
	type reading struct {
		state        snapshot.PodState
		restarts     int32
		reason, exit string
	}
	for name, c := range map[string]struct {
		init, main, condition string
		want                  reading
	}{
		"an init container in a crash loop": {
			`{name: setup, restartCount: 7, ` + looping + `, ` + failed + `}`, waiting, "PodScheduled",
			reading{snapshot.PodCrashing, 7, "Init:CrashLoopBackOff", "setup Error (exit code 1)"},
		},
		"an init container that has just failed again": {
			`{name: setup, restartCount: 7, state: {terminated: {exitCode: 2}}}`, waiting, "PodScheduled", reading{snapshot.PodCrashing, 7, "Init:ExitCode:2", ""},
		},
		"a sidecar that is starting": {
			setUp + `, {name: proxy, state: {running: {}}}`, waiting, "PodScheduled", reading{snapshot.PodUnready, 2, "Init:1/2", ""},
		},
		"once initialized, only sidecars and main containers count": {
			setUp + `, ` + proxy, `{name: app, restartCount: 1, state: {running: {}}, ` + killed + `}`, "Ready",
			reading{snapshot.PodReady, 4, "", "app OOMKilled (exit code 137)"},
		},
		"a sidecar in a crash loop after initialization": {
			setUp + `, {name: proxy, restartCount: 5, ` + looping + `}`, `{name: app, restartCount: 1, state: {running: {}}}`, "Initialized",
			reading{snapshot.PodCrashing, 6, "Init:CrashLoopBackOff", ""},
		},
		"an image that cannot be pulled": {
			setUp + `, ` + proxy, `{name: app, state: {waiting: {reason: ImagePullBackOff}}}`, "Initialized",
			reading{snapshot.PodUnready, 3, "ImagePullBackOff", "proxy Error (exit code 1)"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			body := fixture.YAML(`{kind: Pod, spec: {nodeName: n1, initContainers: [{name: setup}, {name: proxy, restartPolicy: Always}]}, status: {
				conditions: [{type: ` + c.condition + `, status: "True"}], initContainerStatuses: [` + c.init + `], containerStatuses: [` + c.main + `]}}`)
			whole, err := tree.As[corev1.Pod](visible.InMemory.Object(body)) // with no more than a snapshot file keeps
			if err != nil {
				t.Fatal(err)
			}
			pod := snapshot.TrimPod(&whole)
			got := reading{state: pod.State(), restarts: pod.Restarts, reason: pod.Diagnosis().Reason}
			exit := pod.Diagnosis().LastExit
			if exit != (snapshot.Exit{}) {
				got.exit = exit.Container + " " + exit.String()
			}
			if got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}
