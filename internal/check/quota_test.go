package check

import "testing"

func TestAResourceQuotaInTheFilesHolds(t *testing.T) {
	quota := func(spec string) string { return object("v1", "ResourceQuota", "name: q", "spec: {"+spec+"}") }
	web := deployment(1, image, "    resources: {requests: {cpu: 2}}")
	tell(t, map[string]story{
		"a pod that fits":      {files: quota("hard: {requests.cpu: 2}") + web, verdict: Admitted, says: []string{"SCC restricted-v2"}},
		"one that never would": {files: quota("hard: {requests.cpu: 1}") + web, verdict: Refused, says: []string{"exceeded quota: q"}},
		"one with no limit":    {existing: quota("hard: {limits.memory: 1Gi}"), files: web, verdict: Refused, says: []string{"must specify limits.memory"}},
		"one out of its scope": {files: quota("hard: {pods: 0}, scopes: [Terminating]") + web, verdict: Admitted, says: []string{"SCC restricted-v2"}},
		"a budget's, which grows on demand": {
			existing: object("v1", "ResourceQuota", "name: banyan-budget", "spec: {hard: {requests.cpu: 1}}"), files: web, verdict: Admitted, says: []string{"SCC restricted-v2"},
		},
		"a Service": {
			files: quota("hard: {services: 0}") + object("v1", "Service", "name: s", "spec: {clusterIP: None}"), verdict: Refused, says: []string{"exceeded quota: q"},
		},
	})
}
