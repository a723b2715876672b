package web_test

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/berth-dev/berth/internal/change"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/history/webhook"
	"github.com/berth-dev/berth/internal/live/removal"
	"github.com/berth-dev/berth/internal/plan"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
	"github.com/berth-dev/berth/internal/snapshot"
	"github.com/berth-dev/berth/internal/snapshot/provider"
	"github.com/berth-dev/berth/internal/store"
	"github.com/berth-dev/berth/internal/visible"
	"github.com/berth-dev/berth/web"
	"github.com/berth-dev/berth/web/metrics"
)

// secret starts every planted value. In the objects below, each @ becomes one, followed by where it is.
const secret = "s3cr3t"

const (
	plantedMetadata = `metadata: {annotations: {note: @note, kubectl.kubernetes.io/last-applied-configuration: '{"a":"@last-applied"}',
		cluster-autoscaler.kubernetes.io/safe-to-evict: @evict, karpenter.sh/do-not-disrupt: @disrupt}}`

	plantedContainer = `workingDir: /@directory, env: [{name: PASSWORD, value: @env}],
		livenessProbe: {httpGet: {port: 80, host: @host, path: /@path, httpHeaders: [{name: Authorization, value: @header}]}},
		readinessProbe: {exec: {command: [check, @probe]}}, startupProbe: {grpc: {port: 80, service: @service}},
		lifecycle: {preStop: {exec: {command: [stop, @hook]}}}`

	plantedPod = `hostname: @hostname, hostAliases: [{ip: 10.0.0.1, hostnames: [@alias]}],
		initContainers: [{name: init, image: init, command: [sh, -c, 'echo @script']}],
		volumes: [{name: a, csi: {driver: a, volumeAttributes: {key: @csi}}}, {name: b, flexVolume: {driver: b, options: {key: @flex}}}]`

	plantedPart = `env: [{name: PASSWORD, value: @env}], annotations: {a: @annotation}, configs: [{name: a, variables: {a: @variable}}],
		systemAccounts: [{name: root, passwordConfig: {seed: @seed}}], services: [{name: a, annotations: {a: @service}}],
		instances: [{name: p, env: [{name: TOKEN, value: @template-env}], annotations: {a: @template-annotation}}, {name: q, replicas: 0, env: {A: @map}}]`

	plantedClass = `role: r, userData: "#!/bin/sh\njoin @user-data", tags: {a: @tag}, context: @context, extras: [{key: @key, value: @extra}, --@word]`
)

var (
	autoscalerRef = plan.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Resource: "deployments", Namespace: "kube-system", Name: "cluster-autoscaler"}
	shopRef       = plan.ObjectRef{APIVersion: "apps/v1", Kind: "Deployment", Resource: "deployments", Namespace: "default", Name: "web"}
	classRef      = plan.ObjectRef{APIVersion: provider.AWS.APIVersion(), Kind: provider.AWS.Kind, Resource: provider.AWS.Resource, Name: "default"}
)

func plant(text, edition string) string { return strings.ReplaceAll(text, "@", secret+"-"+edition+"-") }

// plantedCluster has an object of every kind that Berth watches, with a secret in each of its free-text fields.
func plantedCluster(edition string) *fixture.Cluster {
	var c fixture.Cluster
	metadata := plant(plantedMetadata, edition)
	add := func(apiVersion, kind, name, members string) {
		namespace, name, _ := strings.Cut(name, "/")
		head := fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: %q, name: %s}, %s}", apiVersion, kind, namespace, name, members)
		c.Add(string(fixture.Patch(fixture.YAML(plant(head, edition)), metadata)))
	}
	app := "containers: [{name: app, image: app, command: [@command], args: [--token=@flag, @argument], " + plantedContainer + "}], " + plantedPod
	template := func(name, pod string) string {
		return fmt.Sprintf("template: {metadata: {labels: {app: %s}, annotations: {a: @pod-annotation}}, spec: {%s}}", name, pod)
	}
	selecting := func(name, pod string) string {
		return fmt.Sprintf("spec: {selector: {matchLabels: {app: %s}}, %s}", name, template(name, pod))
	}

	c.Pool("default", fixture.Class(provider.AWS, "default"), metadata, plant("spec: {template: {metadata: {annotations: {a: @pool}}}}", edition))
	for _, cloud := range provider.All {
		spec := plantedClass
		if cloud.Kind == provider.Kwok.Kind { // Its spec has no free text.
			spec = ""
		}
		add(cloud.APIVersion(), cloud.Kind, "/default", "spec: {"+spec+"}")
	}
	add("apps/v1", "Deployment", "kube-system/cluster-autoscaler", selecting("cluster-autoscaler", plantedPod+`, containers: [{
		name: main, image: "cluster-autoscaler:v1.33.0", command: [./cluster-autoscaler], `+plantedContainer+`,
		args: [--scan-interval=10s, --expander=priority, --token=@flag, --password, @value, --@switch, --max-drain-parallelism=@count]}]`))
	add("apps/v1", "Deployment", "default/web", selecting("web", app))
	add("apps.kubeblocks.io/v1", "Cluster", "default/db", `spec: {services: [{name: a, annotations: {a: @shared}}],
		componentSpecs: [{name: mysql, replicas: 2, `+plantedPart+`}], shardings: [{name: s, shards: 1, template: {replicas: 1, `+plantedPart+`}}]}`)
	add("node.k8s.io/v1", "RuntimeClass", "/kata", "handler: kata")
	add("v1", "ConfigMap", "kube-system/"+snapshot.StatusConfigMap, fmt.Sprintf(`data: {other: @status, status: '{time: %q,
		clusterWide: {health: {status: Healthy}}, nodeGroups: [{name: general, health: {status: Healthy},
		scaleUp: {status: Backoff, backoffInfo: {errorCode: QUOTA, errorMessage: @backoff}}}]}'}`, time.Now().UTC().String()))
	add("v1", "ConfigMap", "kube-system/"+snapshot.PriorityConfigMap, `data: {priorities: '10: ["@pattern("]'}`)
	if edition != "first" { // The rest cannot be edited, and has no history in Berth.
		return &c
	}

	for _, kind := range []string{"StatefulSet", "DaemonSet", "ReplicaSet"} {
		add("apps/v1", kind, "default/other", selecting("other", app))
	}
	job := template("job", "restartPolicy: Never, "+app)
	add("batch/v1", "Job", "default/other", "spec: {"+job+"}")
	add("batch/v1", "CronJob", "default/other", "spec: {schedule: '0 0 * * *', jobTemplate: {spec: {"+job+"}}}")
	add("v1", "ReplicationController", "default/other", "spec: {"+template("old", app)+"}")
	add("policy/v1", "PodDisruptionBudget", "default/web", "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}")
	add("autoscaling/v2", "HorizontalPodAutoscaler", "default/web", "spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}")
	add("storage.k8s.io/v1", "StorageClass", "/standard", "provisioner: test, parameters: {key: @parameter}, mountOptions: [@mount]")
	add("v1", "PersistentVolume", "/data", `spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], mountOptions: [@mount],
		csi: {driver: test, volumeHandle: @handle, volumeAttributes: {key: @attribute}}}`)
	add("v1", "PersistentVolumeClaim", "default/data", "spec: {volumeName: data, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}")
	add("v1", "Event", "default/other", "reason: Other, message: @event, source: {component: karpenter}, involvedObject: {kind: Node, name: a}")
	add("karpenter.sh/v1", "NodeClaim", "/stuck", `spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []},
		status: {conditions: [{type: Launched, status: Unknown, reason: LaunchFailed, message: @launch, lastTransitionTime: "2020-01-01T00:00:00Z"}]}`)
	pod := fixture.Pod{Patch: string(fixture.Patch(fixture.YAML(plant("spec: {"+app+"}", edition)), metadata))}
	node := string(fixture.Patch(fixture.YAML(metadata), plant("spec: {providerID: @provider}", edition)))
	c.Node(fixture.Node{Name: "a", Patch: node, ClaimPatch: metadata}, pod)
	c.Node(fixture.Node{Name: "b", Zone: "b"})
	c.GroupNode("c", "general", 4, pod)
	c.Pod("", pod)
	return &c
}

// releasedHistory is a halted change as the release with schema 4 stored it: unmarked, and with the flags of its deny-list.
var releasedHistory = []struct{ event, body string }{
	{"change.intended", `{reason: old, via: token, waves: [[CLUSTER], [locked]], steps: {CLUSTER: [{
		ledger: {object: {kind: EC2NodeClass, name: old}}, before: {spec: {userData: @before}}, after: {spec: {userData: @after}}}]},
		plan: {summary: Old., documents: [{kind: ZoneTemplates, name: old, spec: {templates: [{name: p, annotations: {a: @document}}]}}], targets: [{
			cluster: CLUSTER,
			changes: [{object: EC2NodeClass/old, path: /spec/userData, before: @before, after: @after},
				{object: EC2NodeClass/old, path: /spec/extras, entry: @key, before: null, after: "{value: 1}"}],
			exports: [{object: EC2NodeClass/old, format: manifest, text: "spec: {userData: @export}"}],
			accepts: ["spec.componentSpecs[a].instances of Cluster/a/b stays [{annotations: {a: @accepted}}], not nothing"],
			findings: [{severity: warning, code: outside-edit,
				message: "spec.componentSpecs[a].instances of Cluster/a/b was changed outside Berth, to [{annotations: {a: @finding}}]."}]
		}, {cluster: locked}]}}`},
	{"change.started", "{clusters: [CLUSTER]}"},
	{"change.written", `{cluster: CLUSTER, status: partial, written: [EC2NodeClass/old], error: "The API server of prod refuses it: patch: @error"}`},
	{"change.staged", `{stage: halted, why: "The plan for locked is stale: locked cannot be reached. (the credential plugin aws failed: @why)"}`},
}

// transcript is what a log or a webhook has been sent.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (r *transcript) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.Write(text)
}

func (r *transcript) String() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.text.String()
}

// plantedSite has the planted cluster, and one named locked whose credential plugin fails.
type plantedSite struct {
	*site
	log, hook transcript
}

func newPlantedSite(t *testing.T) *plantedSite {
	box := Start(t)
	Check(t, box.InstallDatabaseCRD(t.Context()))
	for _, cloud := range provider.All {
		if cloud.Kind != provider.Kwok.Kind {
			box.Put(t, ClassCRD(cloud))
		}
	}
	s := &plantedSite{site: newSite(t, box)}
	s.Fill(t, s.cluster, plantedCluster("first"))
	Await(t, s.cluster, "every kind", func(c *snapshot.Snapshot) bool {
		return len(c.Databases)*len(c.Autoscalers)*len(c.RuntimeClasses)*len(c.Pending) == 1 && len(c.Workloads(snapshot.WorkloadKinds...)) == 8
	})

	locked := rest.AnonymousClientConfig(box.Config)
	locked.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command: "sh", Args: []string{"-c", plant("echo @plugin >&2; exit 1", "first")},
	}
	db, log := s.changes.Store, slog.New(slog.NewTextHandler(&s.log, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: visible.LogAttr}))
	s.changes.Backends = append(s.changes.Backends, Connect(t, "locked", locked))
	s.changes.Announce, s.changes.Log, s.Log = true, log, log
	s.Changes = change.New(s.changes)
	s.Removals, s.Metrics = removal.NewLog(db, s.Changes, time.Now), metrics.New("test", s.Changes, db)
	server := httptest.NewServer(web.New(s.Config))
	t.Cleanup(server.Close)
	s.url = server.URL

	for _, e := range releasedHistory {
		body := fixture.YAML(strings.ReplaceAll(plant(e.body, "old"), "CLUSTER", string(tree.Of(clusterName))))
		Check(t, s.Changes.History.RecordNow(t.Context(), store.Event{Type: e.event, Actor: "berth", Change: 1, Body: body}))
	}
	hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&s.hook, r.Body) }))
	t.Cleanup(hook.Close)
	Background(t, webhook.Sender{URL: hook.URL, Secret: "key", Store: db, Log: log}.Run)
	Background(t, s.Changes.Run)
	return s
}
