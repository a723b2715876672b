package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/berth-dev/berth/internal/store"
)

var (
	diskFull = prometheus.NewDesc("berth_disk_full", "1 while there is no room to write in the data directory.", nil, nil)
	diskFree = prometheus.NewDesc("berth_disk_free_bytes", "The space left on the data directory's disk.", nil, nil)
)

func collectDisk(db *store.Store, out chan<- prometheus.Metric) {
	full := 0
	if db.Full() {
		full = 1
	}
	out <- gauge(diskFull, full)
	free, err := db.FreeBytes()
	if err != nil {
		out <- prometheus.NewInvalidMetric(diskFree, err)
		return
	}
	out <- prometheus.MustNewConstMetric(diskFree, prometheus.GaugeValue, float64(free))
}
