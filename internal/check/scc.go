package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	securityv1 "github.com/openshift/api/security/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/admit"
	"banyan.dev/banyan/internal/podsecurity"
)

// Choice is the SCC that a pod gets. The compiled policy makes it; this only puts it in words.
type Choice struct {
	Name string `json:"name"`
	Why  string `json:"why"`
	// PassedOver holds those that come before it, in their order.
	PassedOver []PassedOver `json:"passedOver,omitempty"`
}

// PassedOver is an SCC that a pod does not get.
type PassedOver struct {
	Name string `json:"name"`
	// Usable is true if the pod may use it, and so does not fit it.
	Usable bool   `json:"usable"`
	Why    string `json:"why"`
}

func (c *Choice) lines() []string {
	lines := []string{fmt.Sprintf("SCC %s: %s", c.Name, c.Why)}
	var unusable []string
	for _, passed := range c.PassedOver {
		if passed.Usable {
			lines = append(lines, fmt.Sprintf("  not %s: %s", passed.Name, passed.Why))
		} else {
			unusable = append(unusable, passed.Name)
		}
	}
	if len(unusable) > 0 {
		lines = append(lines, fmt.Sprintf("  not %s: %s", strings.Join(unusable, ", "), notUsable))
	}
	return lines
}

const notUsable = "the pod has no right to it"

// choice returns nil for anything but an admitted pod that was given an SCC.
func (s state) choice(ctx context.Context, response admit.Response, requester user.Info) *Choice {
	pod, isPod := response.Object.(*corev1.Pod)
	if !isPod || response.Findings.Has(admit.Refusal) || s.site.Labels[v1alpha1.TenantLabel] == "" || s.site.Labels[v1alpha1.EnforceLabel] == v1alpha1.EnforceWarn {
		return nil
	}
	sccs := s.sccs()
	at := slices.IndexFunc(sccs, func(scc *podsecurity.SCC) bool { return scc.Name == pod.Annotations[securityv1.ValidatedSCCAnnotation] })
	if at < 0 {
		return nil
	}
	account := &user.DefaultInfo{Name: serviceaccount.MakeUsername(pod.Namespace, pod.Spec.ServiceAccountName), Groups: serviceaccount.MakeGroupNames(pod.Namespace)}
	whoMayUse := func(scc *podsecurity.SCC) string {
		if podsecurity.ForEveryone(scc) {
			return "everyone may use it"
		}
		if how := s.mayUse(ctx, scc, account); how != "" {
			return fmt.Sprintf("ServiceAccount %s may use it (%s)", pod.Spec.ServiceAccountName, how)
		}
		// A controller lends nothing to the pods that it makes.
		if how := s.mayUse(ctx, scc, requester); how != "" && (scc == sccs[at] || len(pod.OwnerReferences) == 0) {
			return fmt.Sprintf("%s may use it (%s)", requester.GetName(), how)
		}
		return ""
	}

	choice := &Choice{Name: sccs[at].Name}
	if pod.Annotations[securityv1.RequiredSCCAnnotation] != "" {
		choice.Why = fmt.Sprintf("the annotation %s asks for it, the pod fits it, and %s", securityv1.RequiredSCCAnnotation, whoMayUse(sccs[at]))
		return choice
	}
	for _, earlier := range sccs[:at] {
		passed := PassedOver{Name: earlier.Name, Why: notUsable}
		if whoMayUse(earlier) != "" {
			passed.Usable, passed.Why = true, "the pod does not fit it"
		}
		choice.PassedOver = append(choice.PassedOver, passed)
	}
	choice.Why = "the first that the pod fits and has a right to; " + whoMayUse(sccs[at])
	return choice
}

// mayUse says by what someone may use an SCC in the site, or is empty.
func (s state) mayUse(ctx context.Context, scc *podsecurity.SCC, who user.Info) string {
	users, groups := podsecurity.Subjects(scc, s.spec.Name)
	if slices.Contains(users, who.GetName()) || slices.ContainsFunc(who.GetGroups(), func(group string) bool { return slices.Contains(groups, group) }) {
		return "by the SCC's users and groups"
	}
	decision, reason, _ := s.server.Authorizer(s).Authorize(ctx, authorizer.AttributesRecord{
		User: who, ResourceRequest: true, Verb: "use", APIGroup: podsecurity.Resource.Group, Resource: podsecurity.Resource.Resource,
		Namespace: s.site.Name, Name: scc.Name,
	})
	if decision != authorizer.DecisionAllow {
		return ""
	}
	if binding, ok := strings.CutPrefix(reason, "RBAC: allowed "); ok {
		binding, _, _ = strings.Cut(binding, " of ")
		return binding
	}
	return "as a platform admin"
}

// explain says what keeps a pod from each SCC that it may use and does not get, by having the pod ask for that one.
func (s state) explain(ctx context.Context, choice *Choice, request admit.Request) {
	for i, passed := range choice.PassedOver {
		if !passed.Usable {
			continue
		}
		pod := request.Object.(*corev1.Pod).DeepCopy()
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, securityv1.RequiredSCCAnnotation, passed.Name)
		request.Object = pod
		for _, finding := range s.server.Admit(ctx, request).Findings {
			if _, faults, ok := strings.Cut(finding.Message, "provider "+passed.Name+": "); ok {
				choice.PassedOver[i].Why, _, _ = strings.Cut(faults, ". Its annotation")
			}
		}
	}
}
