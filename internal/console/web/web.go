// Package web draws the console's pages from embedded templates, and serves their style sheet and script.
// Nothing is parsed until it is first asked for.
package web

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"banyan.dev/banyan/internal/console/signin"
	"banyan.dev/banyan/internal/prose"
)

// AssetsPath is where Assets must be served.
const AssetsPath = "/assets/"

//go:embed assets templates
var files embed.FS

// Page is one answer to a browser.
type Page struct {
	// Template names a file in templates, whose "main" draws Data.
	Template string
	Data     any
	Title    string
	// Section is the entry of the navigation that the page is under.
	Section string
	// Status is zero for 200.
	Status int
	// Refresh is how often the page asks for itself again. It is zero for one that stays as it is.
	Refresh time.Duration

	// Person is nil before signing in.
	Person   *signin.Person
	Personas []signin.Persona
	Notice   Notice
}

// Notice says what the last action did.
type Notice struct {
	Text     string   `json:"text"`
	Warnings []string `json:"warnings,omitempty"`
}

// Write sends the page, or only that it is the same as the one that the browser has.
func (p *Page) Write(w http.ResponseWriter, r *http.Request) {
	var body bytes.Buffer
	if err := templates()[p.Template].ExecuteTemplate(&body, "layout", p); err != nil {
		log.FromContext(r.Context()).Error(err, "The console could not draw a page", "template", p.Template)
		http.Error(w, "The page could not be drawn. The manager's log says why.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if p.Refresh > 0 {
		tag := fmt.Sprintf(`"%.12x"`, sha256.Sum256(body.Bytes()))
		// A proxy that compresses makes the tag a weak one.
		if w.Header().Set("ETag", tag); strings.TrimPrefix(r.Header.Get("If-None-Match"), "W/") == tag {
			w.WriteHeader(http.StatusNotModified)
			return
		}
	}
	w.WriteHeader(cmp.Or(p.Status, http.StatusOK))
	_, _ = body.WriteTo(w)
}

var templates = sync.OnceValue(func() map[string]*template.Template {
	common := template.Must(template.New("").Funcs(template.FuncMap{
		"asset": asset, "icon": icon, "left": left, "ago": ago, "counted": counted, "list": prose.List, "join": strings.Join, "wires": wires, "rule": rule,
		"initial": func(name string) string { return strings.ToUpper(fmt.Sprintf("%.1s", name)) },
	}).ParseFS(files, "templates/common/*.html"))
	pages := map[string]*template.Template{}
	names, _ := fs.Glob(files, "templates/*.html") // The pattern is well formed.
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(common.Clone()).ParseFS(files, name))
	}
	return pages
})

// Assets serves the style sheet, the script and the icons. They tell nothing of the fleet, so they need no session.
func Assets() http.Handler {
	server := http.FileServerFS(files)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == version() {
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		server.ServeHTTP(w, r)
	})
}

// version changes with any asset, so that browsers can keep each for good.
var version = sync.OnceValue(func() string {
	digest := sha256.New()
	names, _ := fs.Glob(files, "assets/*") // The pattern is well formed.
	for _, name := range names {
		content, _ := files.ReadFile(name) // It is embedded.
		digest.Write(content)
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil))
})

func asset(name string) string { return AssetsPath + name + "?" + version() }
