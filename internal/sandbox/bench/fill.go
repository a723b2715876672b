package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	karpv1 "sigs.k8s.io/karpenter/pkg/apis/v1"

	"github.com/berth-dev/berth/internal/sandbox"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
	"github.com/berth-dev/berth/internal/snapshot/provider"
)

// fill writes past the API server, which would take an hour to admit so many objects, and has it load them.
func (t *trial) fill(ctx context.Context, dir string) error {
	filled := filepath.Join(dir, "filled")
	if _, err := os.Stat(filled); err == nil {
		return t.reset(ctx)
	}
	if err := t.box.InstallAWSCRDs(ctx); err != nil {
		return err
	}
	if err := t.box.Apply(ctx, settings().Manifest()); err != nil {
		return err
	}
	log.Printf("filling the cluster with %d nodes and %d pods", t.nodes, t.pods())
	t.box.KillAPIServer()
	if err := putInEtcd(ctx, t.box, t.objects()); err != nil {
		return err
	}
	return errors.Join(t.box.StartAPIServer(ctx), os.WriteFile(filled, nil, 0o600))
}

type put struct {
	Request struct {
		Key   []byte `json:"key"`
		Value []byte `json:"value"`
	} `json:"requestPut"`
}

var asProtobuf = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

// stored encodes an object as the API server keeps it.
func stored(object runtime.Object) (p put, err error) {
	names, err := apimeta.Accessor(object)
	if err != nil {
		return p, err
	}
	if _, custom := object.(*karpv1.NodeClaim); custom {
		p.Request.Key = []byte("/registry/karpenter.sh/nodeclaims/" + names.GetName())
		p.Request.Value, err = json.Marshal(object)
		return p, err
	}
	kinds, _, err := scheme.Scheme.ObjectKinds(object)
	if err != nil {
		return p, err
	}
	object.GetObjectKind().SetGroupVersionKind(kinds[0])
	resource := strings.Replace(strings.ToLower(kinds[0].Kind)+"s", "nodes", "minions", 1)
	p.Request.Key = []byte(path.Join("/registry", resource, names.GetNamespace(), names.GetName()))
	p.Request.Value, err = runtime.Encode(asProtobuf, object)
	return p, err
}

func putInEtcd(ctx context.Context, box *sandbox.Sandbox, objects iter.Seq[runtime.Object]) error {
	const mostInATransaction = 128
	var batch []put
	for object := range objects {
		p, err := stored(object)
		batch = append(batch, p)
		if err == nil && len(batch) == mostInATransaction {
			batch, err = nil, commit(ctx, box, batch)
		}
		if err != nil {
			return err
		}
	}
	return commit(ctx, box, batch)
}

func commit(ctx context.Context, box *sandbox.Sandbox, puts []put) error {
	body, err := json.Marshal(map[string][]put{"success": puts})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, box.EtcdURL()+"/v3/kv/txn", bytes.NewReader(body))
	if err != nil {
		return err
	}
	return send(http.DefaultClient, request, io.Discard)
}

// send copies a reply's body.
func send(client *http.Client, request *http.Request, to io.Writer) error {
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(io.LimitReader(response.Body, 300)) // The status is the news.
		return fmt.Errorf("%s: %s: %s", request.URL.Path, response.Status, text)
	}
	_, err = io.Copy(to, response.Body)
	return err
}

// churn restarts 200 pods a second, all over the cluster, until ctx ends.
func (t *trial) churn(ctx context.Context) error {
	const perTick = 20
	for turn, tick := 0, time.Tick(100*time.Millisecond); ; {
		var batch []runtime.Object
		for range perTick {
			turn++
			pod := t.replica(turn*7919%t.nodes, turn/t.nodes%replicas)
			if pod.Spec.NodeName != "" {
				pod.Status.ContainerStatuses[0].RestartCount, pod.Status.Conditions[0].Status = int32(time.Now().Unix()), corev1.ConditionFalse
			}
			batch = append(batch, pod)
		}
		if err := putInEtcd(ctx, t.box, slices.Values(batch)); err != nil && ctx.Err() == nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

// markDrifted does what Karpenter would after an edit of the first pool's template.
func (t *trial) markDrifted(ctx context.Context) error {
	var claims []runtime.Object
	for n := 0; n < t.nodes; n += 10 {
		claim := claimOf(t.node(n))
		claim.StatusConditions().SetTrueWithReason(karpv1.ConditionTypeDrifted, "NodePoolDrifted", "")
		claims = append(claims, claim)
	}
	return putInEtcd(ctx, t.box, slices.Values(claims))
}

// reset takes a kept cluster back to before the last run's rollout.
func (t *trial) reset(ctx context.Context) error {
	var claims []runtime.Object
	for n := 0; n < t.nodes; n += 10 {
		claims = append(claims, claimOf(t.node(n)))
	}
	patch := t.box.Client.RESTClient().Patch("application/merge-patch+json").AbsPath("/apis/karpenter.sh/v1/nodepools/pool-0")
	return errors.Join(putInEtcd(ctx, t.box, slices.Values(claims)), patch.Body([]byte(`{"spec":{"template":{"metadata":null}}}`)).Do(ctx).Error())
}

func settings() *fixture.Cluster {
	var objects fixture.Cluster
	objects.Add(`{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, metadata: {name: default}, spec: {role: node,
		amiSelectorTerms: [{alias: al2023@latest}], subnetSelectorTerms: [{tags: {use: nodes}}], securityGroupSelectorTerms: [{name: nodes}]}}`)
	objects.Add(fixture.Autoscaler("cluster-autoscaler:v1.34.0", []string{"./cluster-autoscaler"}, nil))
	for n := range pools {
		requirements := []string{fixture.In(karpv1.CapacityTypeLabelKey, "spot", "on-demand")}
		if n > 0 { // The first has every type to roll on to, and the others leave savings to be found.
			requirements = append(requirements, fixture.In(provider.AWS.FamilyKey, "m6i"))
		}
		objects.Pool(poolName(n), fixture.Class(provider.AWS, "default"), fixture.Requirements(requirements...))
	}
	return &objects
}

// templateHash is that of every pool.
var templateHash = sync.OnceValue(func() string { return settings().Snapshot().Pools[0].Hash() })
