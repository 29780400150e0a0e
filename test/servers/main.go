// Command servers is the control plane that tests start. It links none of Banyan's rules, so the go command
// builds it once and keeps it.
package main

import "banyan.dev/banyan/internal/sandbox/servers"

func main() { servers.Serve() }
