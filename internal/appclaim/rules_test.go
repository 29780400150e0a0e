package appclaim

import (
	"math/rand/v2"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	platformv1 "banyan.dev/banyan/api/platform/v1"
	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/hub"
	"banyan.dev/banyan/internal/tree"
)

func claimOf(replicas, maxReplicas int32) *platformv1.AppClaim {
	return &platformv1.AppClaim{
		Namespace: "shop", Name: "web", UID: "1",
		Spec: platformv1.AppClaimSpec{Tier: platformv1.Gold, Replicas: replicas, MaxReplicas: maxReplicas, Image: "web:2"},
	}
}

func TestNoChangeOfReplicasTouchesThePodsOrOverrulesTheAutoscaler(t *testing.T) {
	random, tier := rand.New(rand.NewPCG(6, 1)), builtInTiers[platformv1.Gold]
	anyClaim := func() *platformv1.AppClaim {
		replicas := 1 + random.Int32N(6)
		return claimOf(replicas, replicas+random.Int32N(6))
	}
	for range 2000 {
		before, after := anyClaim(), anyClaim()
		live, scaled := deployment(before, tier), random.Int32N(14)
		live.Spec.Replicas = new(scaled)
		template := live.Spec.Template.DeepCopy()

		overlay(live, deployment(after, tier), after)

		got, low, high := *live.Spec.Replicas, after.Spec.Replicas, after.Spec.MaxReplicas
		chosen := scaled != before.Spec.Replicas && low <= scaled && scaled <= high
		if got < low || got > high || (chosen && got != scaled) || (scaled == before.Spec.Replicas && got != low) {
			t.Fatalf("from %+v scaled to %d, %+v gives %d", before.Spec, scaled, after.Spec, got)
		}
		if !reflect.DeepEqual(*template, live.Spec.Template) || live.Annotations[floorAnnotation] != strconv.Itoa(int(low)) {
			t.Fatalf("from %+v to %+v the Deployment became %+v", before.Spec, after.Spec, live)
		}
	}
}

func TestBelongs(t *testing.T) {
	claim, labelled := claimOf(1, 1), map[string]string{platformv1.ClaimLabel: "web"}
	controlledBy := func(apiVersion, kind, name string) []metav1.OwnerReference {
		return []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, Controller: new(true)}}
	}
	for name, test := range map[string]struct {
		object metav1.ObjectMeta
		want   bool
	}{
		"somebody's own":                {metav1.ObjectMeta{}, false},
		"stripped of its label":         {metav1.ObjectMeta{OwnerReferences: controlledBy("platform.labhub.io/v1", "AppClaim", "web")}, true},
		"left behind":                   {metav1.ObjectMeta{Labels: labelled}, true},
		"pasted from another claim's":   {metav1.ObjectMeta{Labels: map[string]string{platformv1.ClaimLabel: "api"}}, false},
		"labelled, but an operator's":   {metav1.ObjectMeta{Labels: labelled, OwnerReferences: controlledBy("example.com/v1", "Shop", "web")}, false},
		"of another group's same kind ": {metav1.ObjectMeta{OwnerReferences: controlledBy("example.com/v1", "AppClaim", "web")}, false},
	} {
		if got := belongs(&appsv1.Deployment{ObjectMeta: test.object}, claim); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestVerdict(t *testing.T) {
	running := rollout{observed: true, asked: 2, existing: 2, updated: 2, ready: 2, serving: 2}
	starting := rollout{observed: true, asked: 2, existing: 2, updated: 2}
	budget := refusal("a new pod", `pods "web-1-a" is forbidden: exceeded quota: cap, requested: pods=1, used: pods=2, limited: pods=2`)
	stalled := hub.Verdict{Reason: platformv1.ReasonRolloutStalled}
	pull := func(image string) []troubledPod {
		return []troubledPod{{image: image, trouble: hub.Verdict{Reason: platformv1.ReasonImagePullFailed}}}
	}
	for name, test := range map[string]struct {
		scene        scene
		expose       bool
		reason, says string
	}{
		"nothing yet":              {scene{}, false, v1alpha1.ReasonProgressing, ""},
		"running":                  {scene{deployment: child{rollout: running}}, false, v1alpha1.ReasonInForce, ""},
		"counts of an older spec":  {scene{deployment: child{rollout: rollout{existing: 2, updated: 2, serving: 2}}}, false, v1alpha1.ReasonProgressing, ""},
		"old pods serve":           {scene{deployment: child{rollout: rollout{observed: true, existing: 3, updated: 1, serving: 2}}}, false, v1alpha1.ReasonProgressing, "earlier"},
		"over budget":              {scene{deployment: child{rollout: starting, trouble: budget}}, false, platformv1.ReasonOverBudget, "a new pod does not fit in quota cap, requested"},
		"running, but cannot grow": {scene{deployment: child{rollout: running, trouble: budget}}, false, v1alpha1.ReasonInForce, "does not fit"},
		"stalled for a reason":     {scene{deployment: child{rollout: starting, trouble: stalled}, pods: pull("web:2")}, false, platformv1.ReasonImagePullFailed, ""},
		"a replaced image's pod":   {scene{deployment: child{rollout: starting}, pods: pull("web:1")}, false, v1alpha1.ReasonProgressing, ""},
		"no router":                {scene{deployment: child{rollout: running}}, true, v1alpha1.ReasonProgressing, "router"},
		"a URL, but no pods":       {scene{deployment: child{rollout: starting}, route: child{url: "https://a"}}, true, v1alpha1.ReasonProgressing, "pods"},
	} {
		claim := claimOf(2, 4)
		if test.expose {
			claim.Spec.Expose = &platformv1.Expose{}
		}
		if got := test.scene.verdict(claim); got.Reason != test.reason || !strings.Contains(got.Message, test.says) {
			t.Errorf("%s: got %+v, want %s %q", name, got, test.reason, test.says)
		}
	}
}

func TestContainerTrouble(t *testing.T) {
	waiting := func(reason string) corev1.ContainerState {
		return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: "why"}}
	}
	killed := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled", Message: "password=1"}}
	for _, test := range []struct {
		status corev1.ContainerStatus
		want   string
	}{
		{corev1.ContainerStatus{State: waiting("ContainerCreating")}, ""},
		{corev1.ContainerStatus{State: waiting("ErrImagePull")}, "image web:2 cannot be pulled: why"},
		{corev1.ContainerStatus{State: waiting("InvalidImageName")}, "image web:2 cannot be pulled: why"},
		{corev1.ContainerStatus{State: waiting("CreateContainerConfigError")}, "container app cannot start: why"},
		{corev1.ContainerStatus{State: waiting("CrashLoopBackOff"), RestartCount: 3, LastTerminationState: killed}, "container app keeps ending, last with exit code 137 (OOMKilled)"},
		{corev1.ContainerStatus{Ready: true, RestartCount: 3, LastTerminationState: killed}, ""},
	} {
		test.status.Name, test.status.Image = "app", "web:2"
		if got := containerTrouble(test.status).Message; got != test.want {
			t.Errorf("%+v: got %q, want %q", test.status, got, test.want)
		}
	}
}

func TestFenceLeavesThePlatformTeamsOwnRoleAlone(t *testing.T) {
	own := &rbacv1.ClusterRole{Name: AuthorRole}
	for name, test := range map[string]struct {
		tree        *tree.Tree
		local, want bool
	}{
		"none":          {tree.New(time.Now()), false, true},
		"on the hub":    {tree.New(time.Now(), own), false, false},
		"in the member": {tree.New(time.Now()), true, false},
	} {
		got := false
		for _, object := range Fence(test.tree, func(string) ([]rbacv1.PolicyRule, bool) { return nil, test.local }) {
			got = got || object.GetName() == AuthorRole
		}
		if got != test.want {
			t.Errorf("%s: writing the role is %t", name, got)
		}
	}
}
