package kube

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
)

var errNoList = errors.New("the server's answer is no list")

// readPage decodes a list one object at a time, as it arrives. One that is cut short is an error.
func readPage(body io.Reader, visit visitor) (page metav1.ListMeta, err error) {
	r := &fieldReader{from: bufio.NewReaderSize(body, readSize), left: math.MaxInt64}
	if start, _ := r.from.Peek(len(magic)); !bytes.Equal(start, magic) { // An error comes again with the next read.
		return readWhole(r.from, visit)
	}
	_, _ = r.from.Discard(len(magic)) // It is buffered.
	typeField, typeMeta := r.field()
	contentField, length := r.header()
	kind, err := kindOf(typeMeta)
	name, isList := strings.CutSuffix(kind.Kind, "List")
	if r.err == nil && (err != nil || !isList || typeField != envelopeType || contentField != envelopeContent) {
		return page, errNoList
	}
	for kind.Kind, r.left = name, length; r.left > 0 && r.err == nil && err == nil; {
		switch number, content := r.field(); {
		case r.err != nil:
		case number == listMeta:
			err = page.Unmarshal(content)
		case number == listItem:
			var object runtime.Object
			object, err = decode(kind, content)
			if err == nil {
				err = visit(object)
			}
		}
	}
	if r.err != nil {
		return page, fmt.Errorf("read a list: %w", r.err)
	}
	return page, err
}

// readWhole is for a server, or a proxy, that answers in JSON.
func readWhole(body io.Reader, visit visitor) (metav1.ListMeta, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return metav1.ListMeta{}, fmt.Errorf("read a list: %w", err)
	}
	list, err := runtime.Decode(scheme.Codecs.UniversalDeserializer(), data)
	if err != nil || !meta.IsListType(list) {
		return metav1.ListMeta{}, errNoList
	}
	return visitList(list, visit)
}

func visitList(list runtime.Object, visit visitor) (metav1.ListMeta, error) {
	page, err := meta.ListAccessor(list)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	// With a copy of each object, what is kept of one does not pin the whole page.
	return metav1.ListMeta{ResourceVersion: page.GetResourceVersion(), Continue: page.GetContinue()}, meta.EachListItemWithAlloc(list, visit)
}

// fieldReader reads the fields of a message in which each has a length. It keeps its first error.
type fieldReader struct {
	from    *bufio.Reader
	left    int64 // bytes of the message
	content bytes.Buffer
	err     error
}

func (r *fieldReader) varint() (n uint64) {
	if r.err == nil {
		n, r.err = binary.ReadUvarint(r.from)
		r.left -= int64(protowire.SizeVarint(n))
	}
	return n
}

func (r *fieldReader) header() (protowire.Number, int64) {
	number, wireType := protowire.DecodeTag(r.varint())
	length := int64(r.varint()) //nolint:gosec // One that overflows is refused below.
	if r.err == nil && (wireType != protowire.BytesType || length < 0 || length > r.left) {
		r.err = errNoList
	}
	return number, length
}

// field returns content that is good until the next call.
func (r *fieldReader) field() (protowire.Number, []byte) {
	number, length := r.header()
	r.content.Reset()
	if r.err == nil {
		_, r.err = io.CopyN(&r.content, r.from, length)
		r.left -= length
	}
	return number, r.content.Bytes()
}
