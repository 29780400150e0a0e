package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	securityv1 "github.com/openshift/api/security/v1"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/check"
	"banyan.dev/banyan/internal/sandbox"
	h "banyan.dev/banyan/test/harness"
)

type person struct {
	name   string
	groups []string
}

var (
	chief  = person{"chief", nil}
	lead   = person{"lead", nil}
	dev    = person{"dev", []string{"team"}}
	vendor = person{"vendor", []string{"team", "vendors"}}
	root   = person{"root", []string{"system:masters"}}
)

func (p person) flags() []string {
	flags := []string{"--user", p.name}
	for _, group := range p.groups {
		flags = append(flags, "--group", group)
	}
	return flags
}

func (p person) in(t *testing.T, cluster *sandbox.Cluster) client.Client {
	config, err := cluster.ConfigFor(p.name, p.groups...)
	h.Must(t, err)
	config.QPS, config.WarningHandlerWithContext = -1, warningsOf{}
	c, err := client.New(config, client.Options{Scheme: cluster.Client.Scheme(), Mapper: cluster.Client.RESTMapper()})
	h.Must(t, err)
	return c
}

// warningsOf adds a server's warnings to the answer that the request's context holds.
type warningsOf struct{}

func (warningsOf) HandleWarningHeaderWithContext(ctx context.Context, _ int, _, text string) {
	if a, ok := ctx.Value(warningsOf{}).(*answer); ok {
		a.warnings = append(a.warnings, text)
	}
}

// An answer is a real API server's, to a dry run.
type answer struct {
	refusal  error
	warnings []string
	object   *unstructured.Unstructured
}

// ask sends each object as a creation or, to update, as a patch.
func ask(t *testing.T, c client.Client, all []*unstructured.Unstructured, update bool) []answer {
	answers := make([]answer, len(all))
	var group errgroup.Group
	group.SetLimit(4)
	for i, object := range all {
		group.Go(func() error {
			a := &answers[i]
			ctx, strict := context.WithValue(t.Context(), warningsOf{}, a), client.FieldValidation("Strict")
			if a.object = object.DeepCopy(); !update {
				a.refusal = c.Create(ctx, a.object, client.DryRunAll, strict)
			} else if patch, _ := object.MarshalJSON(); strings.HasSuffix(object.GroupVersionKind().Group, v1alpha1.Group) {
				a.refusal = c.Patch(ctx, a.object, client.RawPatch(types.MergePatchType, patch), client.DryRunAll, strict)
			} else {
				a.refusal = c.Patch(ctx, a.object, client.RawPatch(types.StrategicMergePatchType, patch), client.DryRunAll, strict)
			}
			if a.refusal == nil || meta.IsNoMatchError(a.refusal) {
				return nil
			}
			return h.IsRefusal(a.refusal)
		})
	}
	h.Must(t, group.Wait())
	return answers
}

// disagreement compares a result with a server's answer: the verdict, the reason, policies' warnings and the SCC.
// What controllers would make is no part of a dry run.
func disagreement(result check.Result, a answer) error {
	own := map[admit.Severity][]string{}
	for _, finding := range result.Findings {
		if finding.Of == "" {
			own[finding.Severity] = append(own[finding.Severity], finding.Message)
		}
	}
	says := func(severity admit.Severity, text string) bool {
		return slices.ContainsFunc(own[severity], func(message string) bool {
			first, _, _ := strings.Cut(message, "\n")
			return strings.Contains(text, first)
		})
	}
	if refused := len(own[admit.Refusal]) > 0; refused != (a.refusal != nil) {
		return errors.New("the verdicts differ")
	} else if refused {
		// Some reasons are worded for files and not for a request, and a value of the wrong type hides all others.
		reworded := meta.IsNoMatchError(a.refusal) || apierrors.IsBadRequest(a.refusal) || strings.Contains(own[admit.Refusal][0], "is wanted") ||
			slices.ContainsFunc([]string{"exceeded quota", "budget.banyan.dev", "patch: Invalid value"}, func(part string) bool { return strings.Contains(a.refusal.Error(), part) })
		if !reworded && !says(admit.Refusal, a.refusal.Error()) {
			return errors.New("the server's reason is not among the findings")
		}
		return nil
	}
	if len(own[admit.Unchecked]) > 0 {
		return errors.New("it is unchecked")
	}
	for _, warning := range a.warnings {
		foretold := strings.Contains(warning, "workloads' with binding")
		if strings.HasPrefix(warning, "Validation failed") && !foretold && !says(admit.Warning, warning) {
			return fmt.Errorf("the warning is not among the findings: %s", warning)
		}
	}
	if scc := a.object.GetAnnotations()[securityv1.ValidatedSCCAnnotation]; result.Kind == "Pod" && !result.Update && scc != sccOf(result) {
		return fmt.Errorf("the server chose SCC %q", scc)
	}
	return nil
}

func sccOf(result check.Result) string {
	if result.SCC == nil {
		return ""
	}
	return result.SCC.Name
}

// A tally counts the server's verdicts and SCCs, so that a generator cannot go blunt unnoticed.
type tally struct {
	sync.Mutex
	counts map[string]int
}

func (c *tally) compare(t *testing.T, r *check.Report, all []*unstructured.Unstructured, answers []answer) {
	t.Helper()
	c.Lock()
	defer c.Unlock()
	for i, a := range answers {
		if err := disagreement(r.Results[i], a); err != nil {
			t.Errorf("%v\nobject: %s\nserver: %v\ncheck: %s", err, flow(t, all[i].Object), a.refusal, strings.Join(r.Results[i].Details(), "\n"))
		}
		c.counts["cases"]++
		c.counts[map[bool]string{true: "admitted", false: "refused"}[a.refusal == nil]]++
		if scc := sccOf(r.Results[i]); scc != "" && r.Results[i].Kind == "Pod" {
			c.counts[scc]++
		}
	}
}

// expect runs once the parallel subtests have ended.
func (c *tally) expect(t *testing.T, least map[string]int) {
	c.counts = map[string]int{}
	t.Cleanup(func() {
		t.Log(c.counts)
		for what, count := range least {
			if c.counts[what] < count {
				t.Errorf("%s: got %d, want at least %d", what, c.counts[what], count)
			}
		}
	})
}

func times(n int, generate func() string) string {
	var all strings.Builder
	for range n {
		all.WriteString(generate())
	}
	return all.String()
}

func TestCreationsGetTheServersVerdict(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	var total tally
	total.expect(t, map[string]int{"cases": 1500, "admitted": 400, "refused": 400, "restricted-v2": 10, "nonroot-v2": 3, "anyuid": 3, "vendor": 3, "privileged": 3})
	for seed, p := range []person{chief, lead, dev, vendor, root} {
		g := newGenerator(p.name, uint64(seed))
		for cluster, text := range map[*sandbox.Cluster]string{
			w.East: times(240, func() string { return g.inNamespace(g.pick(namespaces...)) }),
			w.Hub:  times(map[bool]int{true: 30, false: 130}[slices.Contains(p.groups, "team")], g.onHub),
		} {
			t.Run(p.name+" in "+cluster.Name, func(t *testing.T) {
				t.Parallel()
				all := objects(t, text)
				r := report(t, offline(t), slices.Concat(w.existing(t, cluster.Name), p.flags(), []string{"-f", write(t, text)})...)
				total.compare(t, r, all, ask(t, p.in(t, cluster), all, false))
			})
		}
	}
}

func TestUpdatesGetTheServersVerdict(t *testing.T) {
	t.Parallel()
	w := sharedWorld(t)
	var total tally
	total.expect(t, map[string]int{"cases": 300, "admitted": 80, "refused": 80})

	// Each has a first manifest, and a way to write a second one that only adds and changes fields.
	const image = "registry.example.com/payments/api:1"
	g := newGenerator("update", 9)
	var east, hub []func(changed bool) string
	for range 12 {
		namespace := g.pick("checkout", "lake", "bench")
		metadata := func(name string, changed bool) string {
			if changed {
				return "name: " + name + ", namespace: " + namespace + g.seldom(3, ", labels: {colour: blue}", ", labels: {colour: green}")
			}
			return "name: " + name + ", namespace: " + namespace
		}
		or := func(changed bool, first string, others ...string) string {
			if changed {
				return g.pick(append(others, first)...)
			}
			return first
		}
		name := g.name()
		east = append(east, func(changed bool) string {
			return object("v1", "Pod", metadata(name, changed), "spec: "+fields(
				"containers: [{name: a, image: '"+or(changed, image, g.image())+"'}]", or(changed, "", "", "", "activeDeadlineSeconds: 600", "hostname: other")))
		}, func(changed bool) string {
			app := or(changed, "a", "a", "a", "b")
			return object("apps/v1", "Deployment", metadata(name, changed), fmt.Sprintf(
				"spec: {replicas: %s, selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: a, image: '%s'}]}}}", or(changed, "0", "3", "9"), app, image))
		}, func(changed bool) string {
			return object("v1", "Service", metadata(name, changed), "spec: "+fields("ports: [{port: 80}]", or(changed, "", "type: NodePort", "type: LoadBalancer", "externalIPs: [192.0.2.1]")))
		})
		for _, parent := range []string{"parent: payments", "parent: data"} {
			name := g.name()
			hub = append(hub, func(changed bool) string {
				return own("Tenant", "name: "+name, or(changed, "{"+parent+"}", g.tenantSpec(parent), g.tenantSpec(parent), g.tenantSpec("parent: "+g.pick("acme", "labs", name))))
			})
		}
	}

	for _, cluster := range []*sandbox.Cluster{w.East, w.Hub} {
		writers := map[*sandbox.Cluster][]func(bool) string{w.East: east, w.Hub: hub}[cluster]
		all := func(changed bool) string {
			i := -1
			return times(len(writers), func() string { i++; return writers[i](changed) })
		}
		first := all(false)
		for _, object := range objects(t, first) {
			h.Create(t, map[bool]person{true: root, false: dev}[cluster == w.Hub].in(t, cluster), object)
			if cluster == w.Hub {
				tenant := &v1alpha1.Tenant{}
				tenant.Name = object.GetName()
				w.Ready(t, tenant)
			}
		}
		for _, p := range []person{chief, lead, dev, chief, root} {
			text := all(true)
			t.Run(p.name+" in "+cluster.Name, func(t *testing.T) {
				t.Parallel()
				all := objects(t, text)
				r := report(t, offline(t), slices.Concat(w.existing(t, cluster.Name), p.flags(), []string{"--existing", write(t, first), "-f", write(t, text)})...)
				total.compare(t, r, all, ask(t, p.in(t, cluster), all, true))
			})
		}
	}
}
