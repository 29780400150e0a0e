package budget

import (
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// wantLasts is longer than the 1,000 seconds that a controller waits at the most before it tries again.
const wantLasts = 20 * time.Minute

// A refusal is a controller's report that the quota refused what it tried to create. It is zero for any other event.
type refusal struct {
	namespace string
	requested amounts
	at        time.Time
}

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
	return refusal{event.Namespace, amountsOf(requested), at}
}
