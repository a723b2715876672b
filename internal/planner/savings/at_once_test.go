package savings

import "testing"

func TestMemoryDoesNotGrowWithTheCores(t *testing.T) {
	for _, c := range []struct{ cores, pods, want int }{{1, 0, 2}, {2, 15_000, 2}, {8, 500, 7}, {64, 15_000, 10}, {64, 150_000, 1}, {64, 400_000, 1}} {
		if got := atOnce(c.cores, c.pods); got != c.want {
			t.Errorf("%d cores, %d pods: got %d, want %d", c.cores, c.pods, got, c.want)
		}
	}
}
