// Command banyan works with the tree of tenants, and runs the manager.
package main

import "banyan.dev/banyan/internal/cli"

func main() { cli.Main() }
