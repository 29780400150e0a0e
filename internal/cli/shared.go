package cli

import "banyan.dev/banyan/internal/access"

var parseSubjects = access.ParseSubjects
