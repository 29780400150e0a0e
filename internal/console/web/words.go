package web

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"

	"banyan.dev/banyan/internal/console/sight"
)

// icon is the one function that gives markup. Only the templates' own constants are passed to it.
func icon(name string) template.HTML {
	return template.HTML(`<svg class="i" aria-hidden="true"><use href="` + asset("icons.svg") + "#" + template.HTMLEscapeString(name) + `"/></svg>`)
}

// span rounds down to what people care for, which also keeps a page from changing every second.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return "under a minute"
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < day:
		return fmt.Sprintf("%dh %dm", d/time.Hour, d%time.Hour/time.Minute)
	default:
		return fmt.Sprintf("%dd %dh", d/day, d%day/time.Hour)
	}
}

func left(until time.Time) string {
	if time.Now().After(until) {
		return "expired"
	}
	return span(time.Until(until)) + " left"
}

func ago(at time.Time) string {
	if time.Since(at) < time.Minute {
		return "just now"
	}
	return span(time.Since(at)) + " ago"
}

// counted gives "1 tenant" or "2 tenants".
func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}

// wires returns an SVG path, in a box of 100 by 100, from each of some rows at the left to the middle of the right.
func wires(rows int) string {
	var path strings.Builder
	for row := range rows {
		fmt.Fprintf(&path, "M0 %.1f C55 %[1]f 45 50 100 50", (float64(row)+0.5)*100/float64(rows))
	}
	return path.String()
}

// rule turns a field such as allow.storageClasses into "Allowed storage classes".
func rule(field string) string {
	return sight.Spaced(strings.NewReplacer("allow.", "Allowed ", "nodes.", "Node ").Replace(field))
}
