package backend_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/arm"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/berth-dev/berth/internal/backend/aks"
	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/kind/autoscaler"
	"github.com/berth-dev/berth/internal/sandbox/fixture"
)

const resourceID = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/g/providers/Microsoft.ContainerService/managedClusters/prod"

// localARM follows the documented protocol for one managed cluster: eTags, asynchronous updates and throttling.
type localARM struct {
	*httptest.Server
	mu      sync.Mutex
	cluster tree.Value
	version int
	puts    []tree.Value // those that were accepted
	polls   int
	// result is the operation's answer, once it has one.
	result string
	// onPut, if set, may answer a PUT in the server's place. It runs under the lock.
	onPut func(w http.ResponseWriter) (answered bool)
}

func newARM(t *testing.T, cluster tree.Value) *localARM {
	a := &localARM{}
	a.set(cluster)
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+resourceID, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, a.cluster) })
	mux.HandleFunc("PUT "+resourceID, a.put)
	mux.HandleFunc("GET /operations/1", func(w http.ResponseWriter, _ *http.Request) {
		a.polls++
		w.Header().Set("Retry-After", "1")
		if a.result == "" {
			fmt.Fprint(w, `{"status": "InProgress"}`)
		} else {
			fmt.Fprint(w, a.result)
		}
	})
	a.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer local" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		a.with(func() { mux.ServeHTTP(w, r) })
	}))
	t.Cleanup(a.Close)
	return a
}

func (a *localARM) with(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
}

func (a *localARM) set(cluster tree.Value, patches ...string) {
	a.version++
	a.cluster = fixture.Patch(cluster, append(patches, fmt.Sprintf("eTag: v%d", a.version))...)
}

func (a *localARM) patch(patch string) { a.with(func() { a.set(a.cluster, patch) }) }

func (a *localARM) put(w http.ResponseWriter, r *http.Request) {
	if a.onPut != nil && a.onPut(w) {
		return
	}
	if r.Header.Get("If-Match") != a.cluster.At("eTag").Text() {
		refuse(w, http.StatusPreconditionFailed, "PreconditionFailed")
		return
	}
	content, _ := io.ReadAll(r.Body)
	body, _ := tree.Parse(content)
	a.puts, a.result = append(a.puts, body), ""
	a.set(body, "properties: {provisioningState: Updating}")
	w.Header().Set("Azure-AsyncOperation", a.URL+"/operations/1")
	fmt.Fprint(w, a.cluster)
}

func refuse(w http.ResponseWriter, status int, code string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error": {"code": %q, "message": "refused"}}`, code)
}

func (a *localARM) finish(state, result string) {
	a.with(func() {
		a.set(a.cluster, "properties: {provisioningState: "+state+"}")
		a.result = result
	})
}

type localToken struct{}

func (localToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: "local", ExpiresOn: time.Now().Add(time.Hour)}, nil
}

// client reaches this server alone, and looks up no credential.
func (a *localARM) client() *aks.Client {
	return aks.New(func() (azcore.TokenCredential, error) { return localToken{}, nil }, arm.ClientOptions{ClientOptions: policy.ClientOptions{
		Transport: a.Client(),
		Cloud: cloud.Configuration{Services: map[cloud.ServiceName]cloud.ServiceConfiguration{
			cloud.ResourceManager: {Endpoint: a.URL, Audience: a.URL},
		}},
	}}, autoscaler.AKSDefaults())
}
