package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/berth-dev/berth/internal/store"
)

var (
	diskFull = prometheus.NewDesc("berth_disk_full", "1 while there is no room to write in the data directory.", nil, nil)
	diskFree = prometheus.NewDesc("berth_disk_free_bytes", "The space left on the data directory's disk.", nil, nil)
)

type disk struct{ db *store.Store }

func (disk) Describe(out chan<- *prometheus.Desc) {
	out <- diskFull
	out <- diskFree
}

func (d disk) Collect(out chan<- prometheus.Metric) {
	full := 0
	if d.db.Full() {
		full = 1
	}
	out <- gauge(diskFull, full)
	free, err := d.db.FreeBytes()
	if err != nil {
		out <- prometheus.NewInvalidMetric(diskFree, err)
		return
	}
	out <- prometheus.MustNewConstMetric(diskFree, prometheus.GaugeValue, float64(free))
}
