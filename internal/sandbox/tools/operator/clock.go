package operator

import (
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/utils/clock"
)

// hurried is how much of each wait passes faster. That covers Karpenter's own pauses, and leaves its timeouts and a pool's long waits nearly whole.
const hurried = 30 * time.Second

// fastClock shortens waits. It tells the real time, since Karpenter compares its timestamps with the API server's.
type fastClock struct {
	clock.RealClock
	speed time.Duration
	// validations counts the calls of After, which only the validation of a command makes.
	validations atomic.Int64
}

// shorten returns how long a wait really takes.
func (c *fastClock) shorten(wait time.Duration) time.Duration {
	if wait <= 0 {
		return wait
	}
	head := min(wait, hurried)
	return max(1, head/c.speed) + wait - head // A requeue after zero would be none.
}

// Since is the inverse of shorten.
func (c *fastClock) Since(t time.Time) time.Duration {
	passed := time.Since(t)
	if passed <= 0 || t.IsZero() {
		return passed
	}
	return passed + min(passed, hurried/c.speed)*(c.speed-1)
}

func (c *fastClock) Sleep(wait time.Duration) { time.Sleep(c.shorten(wait)) }

func (c *fastClock) After(wait time.Duration) <-chan time.Time {
	c.validations.Add(1)
	return time.After(c.shorten(wait))
}

func (c *fastClock) NewTimer(wait time.Duration) clock.Timer {
	return fastTimer{Timer: c.RealClock.NewTimer(c.shorten(wait)), clock: c}
}

type fastTimer struct {
	clock.Timer
	clock *fastClock
}

func (t fastTimer) Reset(wait time.Duration) bool { return t.Timer.Reset(t.clock.shorten(wait)) }

// nominatingClock is for the cluster's state, which keeps a node that was chosen for a pod until Now plus a window.
// No flag takes that window below 10 seconds, so this backdates its start.
type nominatingClock struct {
	*fastClock
	window time.Duration
}

func (c nominatingClock) Now() time.Time {
	var callers [1]uintptr
	runtime.Callers(2, callers[:])
	caller, _ := runtime.CallersFrames(callers[:]).Next()
	if strings.HasSuffix(caller.Function, "(*StateNode).Nominate") {
		return time.Now().Add(c.shorten(c.window) - c.window)
	}
	return time.Now()
}
