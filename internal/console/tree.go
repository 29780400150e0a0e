package console

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"banyan.dev/banyan/internal/console/sight"
	"banyan.dev/banyan/internal/console/web"
)

const (
	// Pages ask for themselves again this often. Those that ask a cluster do so less often.
	refreshFromMemory  = 2 * time.Second
	refreshFromCluster = 5 * time.Second

	// maxFolds is how many of a person's foldings a page remembers.
	maxFolds = 100
)

type treeData struct {
	sight.Query

	Outline  sight.Outline
	Clusters []sight.Cluster
	// Only is the tenant in which to offer something new, if the person has just one top.
	Only string
	Can  sight.Can
}

// queryOf reads the tree's form. Each show is TENANT:ROWS, and the last for a tenant counts.
func queryOf(values url.Values) sight.Query {
	query := sight.Query{Root: values.Get("root"), Text: strings.TrimSpace(values.Get("q")), Troubled: values.Has("troubled"), Shown: map[string]int{}}
	folds := values["show"]
	for _, fold := range folds[max(0, len(folds)-maxFolds):] {
		tenant, text, _ := strings.Cut(fold, ":")
		if rows, err := strconv.Atoi(text); err == nil && len(tenant) <= validation.DNS1123LabelMaxLength {
			query.Shown[tenant] = rows
		}
	}
	return query
}

func treePage(r *request) (*web.Page, error) {
	data := r.look(func(s sight.Sight) treeData {
		data := treeData{Query: queryOf(r.URL.Query()), Clusters: s.Clusters()}
		data.Outline = s.Outline(data.Query)
		if tops := s.Tops(); len(tops) == 1 || data.Root != "" {
			if only := cmp.Or(append([]string{data.Root}, tops...)...); s.Sees(only) {
				data.Only, data.Can = only, s.Can(only)
			}
		}
		return data
	})
	if data.Root != "" && data.Only == "" {
		return nil, notFound("tenant")
	}
	return &web.Page{Template: "tree", Title: "Tree", Section: "tree", Refresh: refreshFromMemory, Data: data}, nil
}

func tenantPage(r *request) (*web.Page, error) {
	tenant := r.look(func(s sight.Sight) *sight.Tenant { return s.Tenant(r.PathValue("tenant"), r.most()) })
	if tenant == nil {
		return nil, notFound("tenant")
	}
	return &web.Page{Template: "tenant", Title: tenant.Title, Section: "tree", Refresh: refreshFromMemory, Data: tenant}, nil
}
