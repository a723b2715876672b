package kube

import (
	"bytes"
	"errors"
	"reflect"
	"testing"
	"testing/iotest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/berth-dev/berth/internal/snapshot"
)

func podsOf(data []byte) (pods []*snapshot.Pod, page metav1.ListMeta, err error) {
	page, err = readPage(iotest.HalfReader(bytes.NewReader(data)), func(object runtime.Object) error {
		pods = append(pods, snapshot.TrimPod(object.(*corev1.Pod)))
		return nil
	})
	return pods, page, err
}

func twoPods() *corev1.PodList {
	return &corev1.PodList{
		ListMeta: metav1.ListMeta{ResourceVersion: "7", Continue: "more"},
		Items:    []corev1.Pod{{ObjectMeta: metav1.ObjectMeta{Name: "a"}}, {ObjectMeta: metav1.ObjectMeta{Name: "b"}, Spec: corev1.PodSpec{NodeName: "n"}}},
	}
}

func TestAPageIsReadWhole(t *testing.T) {
	filled := twoPods()
	filled.Items = append(filled.Items, make([]corev1.Pod, 20)...)
	for filler, i := newFiller(), 2; i < len(filled.Items); i++ {
		filler.Fill(&filled.Items[i])
	}
	for name, c := range map[string]struct {
		list      *corev1.PodList
		mediaType string
	}{
		"protobuf": {filled, runtime.ContentTypeProtobuf},
		"empty":    {&corev1.PodList{ListMeta: filled.ListMeta}, runtime.ContentTypeProtobuf},
		"JSON":     {twoPods(), runtime.ContentTypeJSON},
	} {
		pods, page, err := podsOf(encode(t, c.list, c.mediaType))
		if err != nil || page != c.list.ListMeta || len(pods) != len(c.list.Items) {
			t.Fatalf("%s: %d pods, %+v, %v", name, len(pods), page, err)
		}
		for i, pod := range pods {
			if want := snapshot.TrimPod(&c.list.Items[i]); !reflect.DeepEqual(pod, want) {
				t.Errorf("%s: want %+v; got %+v", name, want, pod)
			}
		}
	}
}

// Half a list taken for the whole would have previews miss pods.
func TestAPageThatIsCutShortIsAnError(t *testing.T) {
	for _, mediaType := range []string{runtime.ContentTypeProtobuf, runtime.ContentTypeJSON} {
		data := encode(t, twoPods(), mediaType)
		for length := range data {
			if pods, _, err := podsOf(data[:length]); err == nil && len(pods) != 2 {
				t.Errorf("%s: %d of %d bytes pass for a list of %d", mediaType, length, len(data), len(pods))
			}
		}
		if _, _, err := podsOf(encode(t, &metav1.Status{Message: "no"}, mediaType)); !errors.Is(err, errNoList) {
			t.Errorf("%s: a Status gives %v", mediaType, err)
		}
	}
}

func FuzzPage(f *testing.F) {
	f.Add(encode(f, twoPods(), runtime.ContentTypeProtobuf))
	f.Fuzz(func(t *testing.T, data []byte) {
		if pods, _, err := podsOf(data); err == nil && 2*len(pods) > len(data) {
			t.Errorf("%d pods out of %d bytes", len(pods), len(data))
		}
	})
}
