package words_test

import (
	"testing"
	"time"

	"github.com/berth-dev/berth/internal/words"
)

func TestPhrases(t *testing.T) {
	for _, tc := range []struct{ got, want string }{
		{words.Count(1, "node"), "1 node"},
		{words.Count(0, "node"), "0 nodes"},
		{words.And([]string{"a", "b", "c"}), "a, b and c"},
		{words.And([]string{"a", "b", "c", "d", "e", "f", "g"}), "a, b, c, d, e and 2 more"},
		{words.Or([]string{"a"}), "a"},
		{words.Duration(90 * time.Minute), "1h30m"},
		{words.Duration(10 * time.Hour), "10h"},
		{words.Duration(10 * time.Second), "10s"},
		{words.Roughly(73 * time.Hour), "3 days"},
		{words.Sentence("it waits"), "It waits."},
		{words.Nearest("limts", []string{"labels", "limits"}), "limits"},
		{words.Nearest("colour", []string{"labels", "limits"}), ""},
	} {
		if tc.got != tc.want {
			t.Errorf("got %q, want %q", tc.got, tc.want)
		}
	}
}
