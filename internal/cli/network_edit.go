package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	apiequality "k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/network"
	"banyan.dev/banyan/internal/prose"
)

// networkEdit gathers the changes of one `banyan network` command.
type networkEdit struct {
	*writer

	drafts map[v1alpha1.Peer]*networkDraft
	// failed is the first error in looking up a party.
	failed error
}

// networkDraft is a Tenant or a NamespaceNetwork, which its party points into.
type networkDraft struct {
	party         network.Party
	before, after v1alpha1.Reporter
}

// peer takes TENANT, NAMESPACE or TENANT/NAMESPACE.
func (e *networkEdit) peer(ctx context.Context, name string) (v1alpha1.Peer, error) {
	v, err := e.view(ctx)
	if err != nil || v.Sees(name) {
		return v1alpha1.Peer(name), err
	}
	found, err := e.findNamespace(ctx, name)
	if errors.As(err, &finding{}) {
		return "", notSeen("tenant or namespace", name)
	} else if err != nil {
		return "", err
	}
	return v1alpha1.Peer(found.tenant.Name + "/" + found.name), nil
}

// findNamespace takes NAMESPACE or TENANT/NAMESPACE.
func (s *session) findNamespace(ctx context.Context, name string) (*target, error) {
	tenant, namespace, qualified := strings.Cut(name, "/")
	if !qualified {
		tenant, namespace = "", name
	}
	return s.find(ctx, []string{string(kindNamespace), namespace}, tenant)
}

func (e *networkEdit) find(ctx context.Context, names ...string) ([]*network.Party, error) {
	parties := make([]*network.Party, len(names))
	for i, name := range names {
		peer, err := e.peer(ctx, name)
		if err != nil {
			return nil, err
		}
		if parties[i] = e.parties(ctx)(peer); parties[i] == nil {
			return nil, cmp.Or(e.failed, notSeen("tenant or namespace", name))
		}
	}
	return parties, nil
}

func (e *networkEdit) parties(ctx context.Context) network.Parties {
	if e.drafts == nil {
		e.drafts = map[v1alpha1.Peer]*networkDraft{}
	}
	return func(peer v1alpha1.Peer) *network.Party {
		if e.drafts[peer] == nil {
			draft, err := e.draft(ctx, peer)
			if e.failed = cmp.Or(e.failed, err); draft == nil {
				return nil
			}
			draft.before, e.drafts[peer] = draft.after.DeepCopyObject().(v1alpha1.Reporter), draft
		}
		return &e.drafts[peer].party
	}
}

// draft returns nil for a party that the caller does not see.
func (e *networkEdit) draft(ctx context.Context, peer v1alpha1.Peer) (*networkDraft, error) {
	name, namespace := peer.Split()
	tenant := e.seen.Get(name).DeepCopy()
	if tenant == nil {
		return nil, nil
	}
	inForce := tenant.Status.Network.Isolation
	if namespace == "" {
		spec := &tenant.Spec.Network
		return &networkDraft{after: tenant, party: network.Party{
			Name: peer, Isolation: &spec.Isolation, AllowFrom: &spec.AllowFrom, Global: cmp.Or(spec.Isolation, inForce) == v1alpha1.IsolationGlobal,
		}}, nil
	}
	own, err := e.namespaceNetwork(ctx, name, namespace)
	if err != nil {
		return nil, err
	}
	return &networkDraft{after: own, party: network.Party{
		Name: peer, Isolation: &own.Spec.Isolation, AllowFrom: &own.Spec.AllowFrom, Global: cmp.Or(own.Spec.Isolation, inForce) == v1alpha1.IsolationGlobal,
	}}, nil
}

// namespaceNetwork returns a copy of a namespace's, or an empty one that is yet to be stored.
func (s *session) namespaceNetwork(ctx context.Context, tenant, namespace string) (*v1alpha1.NamespaceNetwork, error) {
	hub, err := s.hub(ctx)
	if err != nil {
		return nil, err
	}
	own := &v1alpha1.NamespaceNetwork{Namespace: v1alpha1.HomeOf(tenant), Name: namespace}
	return own, client.IgnoreNotFound(hub.Get(ctx, client.ObjectKeyFromObject(own), own))
}

// noteInherited tells of those whom isolating a tenant does not shut out.
func (e *networkEdit) noteInherited(party *network.Party) {
	if tenant, ok := e.drafts[party.Name].before.(*v1alpha1.Tenant); ok {
		inherited := slices.DeleteFunc(slices.Clone(tenant.Status.Network.AllowFrom), func(peer v1alpha1.Peer) bool {
			return slices.Contains(tenant.Spec.Network.AllowFrom, peer)
		})
		if len(inherited) > 0 {
			e.notef("Tenant %s still lets in %s, by an ancestor's allowFrom", tenant.Name, prose.List(network.Names(inherited)))
		}
	}
}

// commit has the hub check every change before it makes any, so that a refusal leaves no join half made.
func (e *networkEdit) commit(ctx context.Context) error {
	var changed []*networkDraft
	for _, peer := range slices.Sorted(maps.Keys(e.drafts)) {
		if draft := e.drafts[peer]; !apiequality.Semantic.DeepEqual(draft.before, draft.after) {
			changed = append(changed, draft)
		}
	}
	if e.failed != nil {
		return e.failed
	}
	if len(changed) == 0 {
		e.sayf("nothing to change")
	}
	for _, draft := range changed {
		trial := draft.after.DeepCopyObject().(client.Object)
		if err := e.send(ctx, func(hub client.Client) error { return draft.store(ctx, client.NewDryRunClient(hub), trial) }); err != nil {
			return fmt.Errorf("nothing was changed, because %s cannot be: %w", draft, err)
		}
	}
	for i, draft := range changed {
		if err := e.send(ctx, func(hub client.Client) error { return draft.store(ctx, hub, draft.after) }); err != nil {
			return fmt.Errorf("%s was not changed: %w", draft, err)
		}
		if i > 0 && e.output == "yaml" {
			fmt.Fprintln(e.Out, "---")
		}
		if err := e.report(draft.after, "%s: %s", draft, draft.state()); err != nil {
			return err
		}
	}
	for _, draft := range changed {
		if err := e.awaitReady(ctx, draft.after, draft.String()); err != nil {
			return err
		}
	}
	return nil
}

func (d *networkDraft) store(ctx context.Context, hub client.Client, object client.Object) error {
	if d.before.GetResourceVersion() == "" {
		return hub.Create(ctx, object)
	}
	return hub.Patch(ctx, object, client.MergeFrom(d.before))
}

func (d *networkDraft) String() string {
	if _, namespace := d.party.Name.Split(); namespace != "" {
		return fmt.Sprintf("namespace %q", d.party.Name)
	}
	return fmt.Sprintf("tenant %q", d.party.Name)
}

func (d *networkDraft) state() string {
	state := fmt.Sprintf("isolation %s, allowFrom %s",
		cmp.Or(*d.party.Isolation, "inherited"), cmp.Or(prose.List(network.Names(*d.party.AllowFrom)), "nobody"))
	if own, ok := d.after.(*v1alpha1.NamespaceNetwork); ok && own.Spec.DefaultDeny {
		state += ", default deny"
	}
	return state
}
