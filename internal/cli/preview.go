package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"banyan.dev/banyan/internal/plan"
	"banyan.dev/banyan/internal/plan/live"
)

// previewPatience is the least time that a plan gets, however short the wait for the change.
const previewPatience = 30 * time.Second

// previewer is a writer that shows a plan before it acts. The plan goes to standard error, and neither what it finds
// nor a failure to make it stops the command, so that a script sees the same with it and without.
type previewer struct {
	*writer

	show, confirm bool
	contexts      memberContexts
}

func (p *previewer) addFlags(command *cobra.Command) {
	p.writer.addFlags(command)
	command.Flags().BoolVar(&p.show, "plan", true, "Show on standard error what the change would do, before making it")
	p.addConfirmFlag(command)
}

func (p *previewer) addConfirmFlag(command *cobra.Command) {
	command.Flags().BoolVar(&p.confirm, "confirm", false, "Ask, after the plan, whether to go on")
	p.contexts.addFlag(command)
}

// preview returns an error only if the caller, when asked, says no.
func (p *previewer) preview(ctx context.Context, makePlan func(context.Context, *live.Hub) (*plan.Plan, error)) error {
	if p.show {
		planning, cancel := context.WithTimeout(ctx, max(p.timeout, previewPatience))
		defer cancel()
		var made *plan.Plan
		hub, err := p.openHub(planning, p.contexts)
		if err == nil {
			made, err = makePlan(planning, hub)
		}
		if err == nil {
			err = new(format).printPlan(p.ErrOut, made)
			fmt.Fprintln(p.ErrOut)
		}
		if err != nil {
			p.notef("Warning: no plan could be made: %v", err)
		}
	}
	return p.ask(ctx)
}

func (p *previewer) ask(ctx context.Context) error {
	if !p.confirm || p.dryRun != "" {
		return nil
	}
	fmt.Fprint(p.ErrOut, "Go on? [y/N] ")
	answered := make(chan string, 1)
	go func() {
		answer, _ := bufio.NewReader(p.In).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(answer))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answered:
		if answer != "y" && answer != "yes" {
			return findingf("nothing was changed")
		}
		return nil
	}
}
