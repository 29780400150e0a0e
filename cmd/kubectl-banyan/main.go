// Command kubectl-banyan is banyan under the name by which kubectl finds it as `kubectl banyan`.
package main

import "banyan.dev/banyan/internal/cli"

func main() { cli.Main() }
