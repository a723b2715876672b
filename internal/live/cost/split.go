package cost

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/berth-dev/berth/internal/snapshot"
)

// A cloud prices a whole machine, so the price of each resource is a convention.
const (
	gibibytesPerCPU = 8
	cpusPerGPU      = 30
)

// Method says how a node's price is shared out.
var Method = fmt.Sprintf("A node's price is split over its allocatable CPU, memory and GPUs, with a vCPU worth %d GiB and a GPU worth %d vCPUs. "+
	"A pod pays for what it requests of each, and the rest is idle.", gibibytesPerCPU, cpusPerGPU)

// The resources that have a price.
const (
	cpu = iota // in millicores
	memory
	gpu
	resources
)

// worth is that of one unit of each, in vCPUs.
var worth = [resources]float64{cpu: 1.0 / 1000, memory: 1.0 / (gibibytesPerCPU << 30), gpu: cpusPerGPU}

type quantities [resources]int64

func quantitiesOf(r snapshot.Resources) quantities {
	// An API server refuses a negative one, but a snapshot file can have anything.
	return quantities{cpu: max(0, r[corev1.ResourceCPU]), memory: max(0, r[corev1.ResourceMemory]), gpu: max(0, r[snapshot.GPU]+r["amd.com/gpu"])}
}

// split is a node's price, shared out. Its figures are for an hour.
type split struct {
	// rates are the prices of one unit of each resource.
	rates [resources]float64
	idle  float64
}

func splitOf(hourly float64, node *snapshot.Node) (s split) {
	allocatable, requested := quantitiesOf(node.Allocatable), quantitiesOf(node.Requested)
	whole := 0.0
	for r, amount := range allocatable {
		whole += worth[r] * float64(amount)
	}
	if whole == 0 {
		return split{idle: hourly}
	}
	for r, amount := range allocatable {
		if amount == 0 {
			continue
		}
		part := hourly * worth[r] * float64(amount) / whole
		// Pods that request more than the node has share its price, and pay no more than that together.
		s.rates[r] = part / float64(max(amount, requested[r]))
		s.idle += s.rates[r] * float64(max(0, amount-requested[r]))
	}
	return s
}

func (s split) charge(requests quantities) (hourly float64) {
	for r, amount := range requests {
		hourly += s.rates[r] * float64(amount)
	}
	return hourly
}
