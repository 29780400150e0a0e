package budget

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// wantLasts is longer than the 1,000 seconds that a controller waits at the most before it tries again.
const wantLasts = 20 * time.Minute

// maxPrompted bounds the writes after one raise. Events outlast the ReplicaSets that they tell of.
const maxPrompted = 8

// A refusal is a controller's report that the quota refused what it tried to create. It is zero for any other event.
type refusal struct {
	namespace string
	requested amounts
	at        time.Time
	// replicaSet names the one that was refused, if it was one.
	replicaSet string
}

func (r refusal) stands(now time.Time) bool { return now.Sub(r.at) < wantLasts }

var (
	exceededQuota = regexp.MustCompile(`exceeded quota: ` + QuotaName + `, requested: (\S+), used`)
	// Tenants can write events, and some exponents take minutes to parse.
	plainQuantity = regexp.MustCompile(`^[0-9]{1,19}([a-zA-Z]{0,2}|e[0-9]{1,2})$`)
)

func refusalOf(object client.Object) refusal {
	event := object.(*corev1.Event)
	match := exceededQuota.FindStringSubmatch(event.Message)
	if match == nil {
		return refusal{}
	}
	requested := corev1.ResourceList{}
	for pair := range strings.SplitSeq(match[1], ",") {
		if name, value, _ := strings.Cut(pair, "="); plainQuantity.MatchString(value) {
			if quantity, err := resource.ParseQuantity(value); err == nil {
				requested[corev1.ResourceName(name)] = quantity
			}
		}
	}
	at := event.LastTimestamp.Time
	if now := time.Now(); at.IsZero() {
		at = event.CreationTimestamp.Time
	} else if at.After(now) {
		at = now
	}
	r := refusal{namespace: event.Namespace, requested: amountsOf(requested), at: at}
	if event.InvolvedObject.Kind == "ReplicaSet" {
		r.replicaSet = event.InvolvedObject.Name
	}
	return r
}

// prompt has the ReplicaSets that were refused try again, once a raise has made room for them. Their controller
// doubles its delay with each refusal, which after a few loans is minutes. It does look at one whose status changes,
// and the one condition there is the refusal, which no longer holds.
func (st *stake) prompt() {
	a, s := st.account, st.site
	if a.prompted == a.raised || !a.hasQuota() || !a.admits(nil) {
		return
	}
	a.prompted = a.raised
	names := sets.New[string]()
	slices.SortFunc(st.refusals, func(a, b refusal) int { return b.at.Compare(a.at) })
	for _, r := range st.refusals {
		if r.replicaSet != "" && len(names) < maxPrompted && a.admits(r.requested) {
			names.Insert(r.replicaSet)
		}
	}
	if len(names) == 0 {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(s.ctx, writeTimeout)
		defer cancel()
		for name := range names {
			set := &appsv1.ReplicaSet{Namespace: st.namespace.Name, Name: name}
			err := s.member.Client.Status().Patch(ctx, set, client.RawPatch(types.MergePatchType, []byte(`{"status":{"conditions":null}}`)))
			if client.IgnoreNotFound(err) != nil {
				log.FromContext(ctx).Error(err, "A ReplicaSet is left to try again by itself", "object", client.ObjectKeyFromObject(set))
			}
		}
	}()
}
