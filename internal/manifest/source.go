package manifest

import "regexp"

var sourceComment = regexp.MustCompile(`(?m)^# Source: (\S.*?)\s*$`)

// Source returns the template that Helm says it rendered the document from, or "".
func (d Document) Source() string {
	if d.node == nil || len(d.node.Content) == 0 {
		return ""
	}
	if match := sourceComment.FindStringSubmatch(d.node.HeadComment + "\n" + d.node.Content[0].HeadComment); match != nil {
		return match[1]
	}
	return ""
}
