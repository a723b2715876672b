package file

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-dev/berth/internal/document/tree"
	"github.com/berth-dev/berth/internal/snapshot"
)

// The List that Write makes starts and ends with a ConfigMap of Berth's own, a kind that every tool can read.
const (
	headerName  = "berth-snapshot-start"
	trailerName = "berth-snapshot-end"
	typesName   = "berth-snapshot-types"
	recordKey   = "snapshot.json"
)

type header struct {
	Context string    `json:"context"`
	Taken   time.Time `json:"taken"`
	Salt    []byte    `json:"salt"`
}

// trailer tells "none" from "not read". A resource that Berth was not allowed to list is in neither map.
type trailer struct {
	Counts map[string]int `json:"counts"`
	// Unserved says of a resource why the cluster does not have it.
	Unserved map[string]string `json:"unserved"`
}

// listings are the instance types that the cluster's plans went by.
type listings struct {
	File    *snapshot.Listing `json:"file,omitempty"`
	Metrics *snapshot.Listing `json:"metrics,omitempty"`
}

func recordOf[T header | trailer | listings](name string, record T) tree.Value {
	return tree.Of(corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Data:       map[string]string{recordKey: string(tree.Of(record))},
	})
}

func (l *loader) addRecord(name string, text []byte) error {
	var configMap corev1.ConfigMap
	earlier, into := l.header.Salt, map[string]any{headerName: &l.header, trailerName: &l.trailer, typesName: &l.listings}
	err := json.Unmarshal(text, &configMap)
	err = errors.Join(err, json.Unmarshal([]byte(configMap.Data[recordKey]), into[name]))
	unsized := func(t snapshot.ListedType) bool { return t.Name == "" || t.Resources.Memory().IsZero() }
	if name != typesName {
		l.awaitsTrailer = l.trailer.Counts == nil
	} else if file := l.listings.File; err == nil && file != nil && slices.ContainsFunc(file.Types, unsized) {
		err = errors.New("an instance type has no name or no memory")
	}
	switch {
	case err != nil:
		return fmt.Errorf("its ConfigMap %s is damaged (%w). Take the snapshot again", name, err)
	case earlier != nil && !bytes.Equal(earlier, l.header.Salt):
		return errors.New("it is a second snapshot. Give one at a time")
	default:
		return nil
	}
}
