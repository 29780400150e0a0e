package cli

import (
	"banyan.dev/banyan/internal/access"
	"banyan.dev/banyan/internal/manifest"
	"banyan.dev/banyan/internal/tree"
)

// The commands read and word these as the console does.
var (
	parseSubjects = access.ParseSubjects
	subjectNames  = access.SubjectNames
	grantName     = access.GrantName
	limitsOf      = access.Limits
	parseClusters = tree.ParseClusters
	selectorText  = tree.SelectorText
	manifestOf    = manifest.Of
)
