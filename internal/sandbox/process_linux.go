package sandbox

import "syscall"

// A test that times out runs no cleanup, so the kernel ends the children with their parent.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
