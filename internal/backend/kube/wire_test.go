package kube

import (
	"reflect"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/randfill"

	"github.com/berth-dev/berth/internal/snapshot"
)

func newFiller() *randfill.Filler {
	return randfill.NewWithSeed(1).NilChance(0.1).NumElements(1, 2).Funcs(
		func(q *resource.Quantity, c randfill.Continue) {
			*q = *resource.NewQuantity(c.Int63n(100), resource.DecimalSI)
		},
		func(f *metav1.FieldsV1, _ randfill.Continue) { f.SetRawString("{}") })
}

func encode(t testing.TB, object runtime.Object, mediaType string) []byte {
	t.Helper()
	kinds, _, _ := scheme.Scheme.ObjectKinds(object)
	object.GetObjectKind().SetGroupVersionKind(kinds[0])
	stock, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	data, err := runtime.Encode(stock.Serializer, object)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// With every field filled, this fails as soon as a Trim function reads one that is sifted out.
func TestSiftingChangesNoSnapshot(t *testing.T) {
	filler := newFiller()
	for range 50 {
		siftsAlike(t, filler, snapshot.TrimPod)
		siftsAlike(t, filler, snapshot.TrimNode)
		siftsAlike(t, filler, func(set *appsv1.ReplicaSet) any { return snapshot.TrimController(set) })
	}
}

func siftsAlike[T, Trimmed any](t *testing.T, filler *randfill.Filler, trim func(*T) Trimmed) {
	t.Helper()
	filled := new(T)
	filler.Fill(filled)
	data := encode(t, any(filled).(runtime.Object), runtime.ContentTypeProtobuf)
	stock, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), runtime.ContentTypeProtobuf)
	var decoded [2]*T
	for i, decoder := range []runtime.Decoder{stock.Serializer, siftingDecoder{stock.Serializer}} {
		object, err := runtime.Decode(decoder, data)
		if err != nil {
			t.Fatal(err)
		}
		decoded[i] = any(object).(*T)
	}
	if whole, sifted := trim(decoded[0]), trim(decoded[1]); !reflect.DeepEqual(whole, sifted) {
		t.Fatalf("whole:  %+v\nsifted: %+v", whole, sifted)
	}
	if pod, ok := any(decoded[1]).(*corev1.Pod); ok && (pod.ManagedFields != nil || len(pod.Spec.Containers) > 0 && pod.Spec.Containers[0].Env != nil) {
		t.Fatal("nothing was sifted out")
	}
}
