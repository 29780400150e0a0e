package guardrail

import admissionv1 "k8s.io/api/admissionregistration/v1"

// TypeChecked returns a policy, and its stand-in if it needs one, as a hub holds them once they have been type-checked.
func TypeChecked(policy *Stored, check func(*Stored) *admissionv1.TypeChecking) []*Stored {
	stored := policy.DeepCopy()
	stored.UID, stored.Generation = "offline", 0
	all := []*Stored{stored}
	if needsStandIn(stored) {
		all = append(all, standIn(stored))
	}
	for _, each := range all {
		each.Status.TypeChecking = check(each)
	}
	return all
}
