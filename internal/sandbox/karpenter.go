package sandbox

import (
	"fmt"
	"os"
	"strings"
)

// idleFile grows by a byte for each idle pass. tools/operator writes it.
const idleFile = "idle-passes"

func (s *Sandbox) startKarpenter(command ...string) error {
	s.karpenterCommand = command
	return s.ResumeKarpenter()
}

// SuspendKarpenter ends its process.
func (s *Sandbox) SuspendKarpenter() { s.kill(s.karpenter) }

// ResumeKarpenter starts it again. It finds its instances on their Nodes.
func (s *Sandbox) ResumeKarpenter() (err error) {
	if err := os.RemoveAll(s.path(idleFile)); err != nil {
		return err
	}
	env := []string{"SANDBOX_OUTAGE=" + strings.Join(s.Outage, " ")}
	if s.Speed > 0 {
		// Nothing reads the metrics, whose controllers would run that much more often too.
		env = append(env, fmt.Sprint("SANDBOX_SPEED=", s.Speed), "DISABLE_CLUSTER_STATE_OBSERVABILITY=true")
	}
	// Karpenter leaves a node alone for two batch windows after choosing it for a pod, which paces every roll.
	s.karpenter, err = s.spawnWith(env, s.karpenterCommand[0], append(s.karpenterCommand[1:], "--batch-max-duration=5s")...)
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
