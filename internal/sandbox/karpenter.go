package sandbox

import (
	"fmt"
	"os"
)

// idleFile grows by a byte for each idle pass. tools/operator writes it.
const idleFile = "idle-passes"

func (s *Sandbox) startKarpenter(program string, args ...string) (err error) {
	if err := os.RemoveAll(s.path(idleFile)); err != nil {
		return err
	}
	var env []string
	if s.Speed > 0 {
		// Nothing reads the metrics, whose controllers would run that much more often too.
		env = []string{fmt.Sprint("SANDBOX_SPEED=", s.Speed), "DISABLE_CLUSTER_STATE_OBSERVABILITY=true"}
	}
	// Karpenter leaves a node alone for two batch windows after choosing it for a pod, which paces every roll.
	s.karpenter, err = s.spawnWith(env, program, append(args, "--batch-max-duration=5s")...)
	return err
}

// KarpenterLog is what Karpenter has logged since its last start.
func (s *Sandbox) KarpenterLog() string { return s.karpenter.Output() }

// IdlePasses counts the times that Karpenter has looked for a node to disrupt and found none. It counts only if it was started with a Speed.
func (s *Sandbox) IdlePasses() int {
	file, err := os.Stat(s.path(idleFile))
	if err != nil {
		return 0
	}
	return int(file.Size())
}
