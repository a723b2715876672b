package cost

// Fleet is what all the clusters cost together.
type Fleet struct {
	Sum
	Clusters []Summary `json:"clusters"`
	// Uncounted names the clusters whose nodes Berth has not seen. The total leaves them out.
	Uncounted []string `json:"uncounted,omitempty"`
}

// FleetOf counts a cluster that is out of reach as it last was.
func FleetOf(reports []*Report) (f Fleet) {
	var sums []Sum
	for _, r := range reports {
		f.Clusters = append(f.Clusters, r.Summary)
		sums = append(sums, r.Sum)
		if !r.Counted() {
			f.Uncounted = append(f.Uncounted, r.Cluster)
		}
	}
	if all := total(sums); all.Nodes > 0 || len(f.Uncounted) == 0 {
		f.Sum = all
	}
	return f
}
