package kube

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// magic comes before the envelope that the API server puts around an object in protobuf.
var magic = []byte("k8s\x00")

// The fields of that envelope, of a list, and of a watch event and its object.
const (
	envelopeType, envelopeContent = 1, 2
	listMeta, listItem            = 1, 2
	eventType, eventObject        = 1, 2
	objectRaw                     = 1
)

const readSize = 64 << 10

// fieldOf returns one field of a message, without copying it. It is nil if that cannot be read.
func fieldOf(message []byte, wanted protowire.Number) []byte {
	for {
		number, wireType, length := protowire.ConsumeField(message)
		if length < 0 {
			return nil
		}
		if number == wanted && wireType == protowire.BytesType {
			content, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			return content
		}
		message = message[length:]
	}
}

func kindOf(typeMeta []byte) (schema.GroupVersionKind, error) {
	var t runtime.TypeMeta
	err := t.Unmarshal(typeMeta)
	return t.GroupVersionKind(), err
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// decode returns an object without what its kind's sieve drops. It shares no memory with the message.
func decode(kind schema.GroupVersionKind, message []byte) (runtime.Object, error) {
	object, err := scheme.Scheme.New(kind)
	generated, ok := object.(interface{ Unmarshal([]byte) error })
	if !ok {
		return nil, fmt.Errorf("the server sent a %s as protobuf: %w", kind.Kind, err)
	}
	if s := sieves[kind.Kind]; s != nil {
		buffer := buffers.Get().(*[]byte)
		defer buffers.Put(buffer)
		*buffer = s.sift((*buffer)[:0], message)
		message = *buffer
	}
	return object, generated.Unmarshal(message)
}

// sifting is client-go's serializer, with leaner decoders for a watch in protobuf.
type sifting struct{ runtime.NegotiatedSerializer }

func newSifting() sifting { return sifting{scheme.Codecs.WithoutConversion()} }

func (s sifting) SupportedMediaTypes() []runtime.SerializerInfo {
	infos := slices.Clone(s.NegotiatedSerializer.SupportedMediaTypes())
	for i, info := range infos {
		if info.MediaType == runtime.ContentTypeProtobuf {
			stream := *info.StreamSerializer
			stream.Serializer, stream.Framer = eventDecoder{stream.Serializer}, bufferedFramer{stream.Framer}
			infos[i].Serializer, infos[i].StreamSerializer = siftingDecoder{info.Serializer}, &stream
		}
	}
	return infos
}

// siftingDecoder leaves to client-go whatever has no sieve or looks wrong.
type siftingDecoder struct{ runtime.Serializer }

func (d siftingDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	envelope, isProtobuf := bytes.CutPrefix(data, magic)
	kind, err := kindOf(fieldOf(envelope, envelopeType))
	content := fieldOf(envelope, envelopeContent)
	if !isProtobuf || err != nil || content == nil || sieves[kind.Kind] == nil || into != nil {
		return d.Serializer.Decode(data, defaults, into)
	}
	object, err := decode(kind, content)
	return object, &kind, err
}

// eventDecoder does not copy an event's object out of the stream's buffer: a watch decodes that before it reads on.
type eventDecoder struct{ runtime.Serializer }

func (d eventDecoder) Decode(data []byte, defaults *schema.GroupVersionKind, into runtime.Object) (runtime.Object, *schema.GroupVersionKind, error) {
	event, isEvent := into.(*metav1.WatchEvent)
	raw := fieldOf(fieldOf(data, eventObject), objectRaw)
	if !isEvent || raw == nil {
		return d.Serializer.Decode(data, defaults, into)
	}
	event.Type, event.Object.Raw = string(fieldOf(data, eventType)), raw
	return event, defaults, nil
}

// bufferedFramer reads many events at once. HTTP/2 answers each read of a few kilobytes with a frame of its own.
type bufferedFramer struct{ runtime.Framer }

func (f bufferedFramer) NewFrameReader(body io.ReadCloser) io.ReadCloser {
	return f.Framer.NewFrameReader(struct {
		io.Reader
		io.Closer
	}{bufio.NewReaderSize(body, readSize), body})
}
