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
	var total adder
	for _, r := range reports {
		f.Clusters = append(f.Clusters, r.Summary)
		total.add(r.Sum)
		if !r.Counted() {
			f.Uncounted = append(f.Uncounted, r.Cluster)
		}
	}
	if total.nodes > 0 || len(f.Uncounted) == 0 {
		f.Sum = total.sum()
	}
	return f
}
