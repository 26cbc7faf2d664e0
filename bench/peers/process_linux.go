package peers

import "syscall"

// dieWithParent keeps a peer from outlasting the program that started it, however that ends.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
