package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/berth-dev/berth/internal/sandbox/sandboxtest"
)

var speed = flag.Int("speed", 10, "how many times faster Karpenter's short waits pass in the forecasts' scenarios")

// The files of a scenario's folder.
const (
	beforeFile = "before.json"
	editFile   = "edit.yaml"
	typesFile  = "catalogue.json"
	realFile   = "real.json"
)

// recording is what the real Karpenter made of a scenario.
type recording struct {
	Description string `json:"description"`
	// Args are more flags for berth, when it is run in the scenario's folder.
	Args   []string     `json:"args"`
	Before bill         `json:"before"`
	Speed  int          `json:"speed"`
	Runs   []settledRun `json:"runs"`
}

type settledRun struct {
	bill
	// Seconds is the real time multiplied by the speed. That overstates it, since only the waits were shorter.
	Seconds float64 `json:"seconds"`
}

func (r settledRun) String() string {
	return fmt.Sprintf("{%d at $%.3f in %.0f s}", r.Nodes, r.Hourly, r.Seconds)
}

// record builds the scenario's cluster, makes its edit that many times from the same state, and writes all to dir.
func (s forecastCase) record(t *testing.T, dir string, runs int) {
	Check(t, os.MkdirAll(dir, 0o750))
	Check(t, os.RemoveAll(filepath.Join(dir, realFile))) // An earlier outcome is not that of the new snapshot.
	write := func(name, content string) { Check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)) }
	box := Bare(t)
	snapshot := func() string { return string(snapshotOf(t, box)) }
	s.start(t, box)
	t.Cleanup(func() {
		if t.Failed() {
			write("failed.log", box.KarpenterLog())
		}
	})
	s.build(t, box)

	made, prices := recording{Description: s.String(), Args: []string{}, Speed: *speed}, awsPrices()
	if !s.onAWS() {
		types, err := os.ReadFile(box.CatalogueFile())
		Check(t, err)
		write(typesFile, string(types))
		made.Args, prices = []string{"--catalogue", typesFile}, kwokPrices(t, box)
	}
	made.Before = realBill(t, box, prices)
	edit := s.edited.manifest(s.cloud)
	write(beforeFile, snapshot())
	write(editFile, edit)
	before, err := box.Mark(t.Context())
	Check(t, err)

	for run := range runs {
		suffix := ""
		if run > 0 {
			suffix = fmt.Sprint("-", run+1)
			Check(t, box.Reset(t.Context(), before))
			s.start(t, box)
			Eventually(t, func() error { return Unless(box.IdlePasses() > 0, "Karpenter has not been idle since its start") })
		}
		edited := time.Now()
		box.Put(t, edit)
		took := awaitSettled(t, box, false).Sub(edited) * time.Duration(*speed)
		made.Runs = append(made.Runs, settledRun{realBill(t, box, prices), took.Round(time.Second).Seconds()})
		write("after"+suffix+".json", snapshot())
		write("karpenter"+suffix+".log", box.KarpenterLog())
		content, err := json.MarshalIndent(made, "", "  ")
		Check(t, err)
		write(realFile, string(content)+"\n")
	}
}

func (s forecastCase) start(t *testing.T, box Box) {
	box.Speed = *speed
	if s.onAWS() {
		Check(t, box.StartAWS(t.Context()))
	} else {
		Check(t, box.StartControllers(t.Context()))
	}
}

// build lets the apps arrive batch by batch and scales them down. Only then may the pools consolidate, which saves doing so for each batch.
func (s forecastCase) build(t *testing.T, box Box) {
	limited := s.pools[0].cpuLimit > 0
	base, idlePools, pools := s.base(), "", ""
	for _, p := range s.pools {
		pools += p.manifest(s.cloud)
		p.consolidateAfter = never
		idlePools += p.manifest(s.cloud)
	}
	box.Put(t, base+idlePools)
	Eventually(t, func() error { return allJudged(t, box) })

	batches, scaled := make([]string, 3), ""
	for _, a := range s.apps {
		batches[a.batch] += a.manifest(a.peak)
		scaled += a.manifest(a.replicas)
	}
	for _, step := range slices.DeleteFunc(append(batches, scaled), func(manifest string) bool { return manifest == "" }) {
		box.Put(t, step)
		Eventually(t, func() error {
			Check(t, box.Err())
			_, err := atRest(t, box, limited)
			return err
		})
	}
	box.Put(t, pools)
	awaitSettled(t, box, limited)
	if len(claims(t, box, s.edited.name)) == 0 {
		t.Fatal("the pool to edit has no nodes")
	}
}

func readRecording(t *testing.T, dir string) (r recording) {
	content, err := os.ReadFile(filepath.Join(dir, realFile))
	Check(t, err)
	Check(t, json.Unmarshal(content, &r))
	return r
}
