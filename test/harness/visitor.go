package harness

import (
	"context"
	"fmt"
	"html"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Visitor uses the console as a browser with no script does.
type Visitor struct {
	Client *http.Client
	URL    string

	tb testing.TB
}

// Reply is the page that a request ended on.
type Reply struct {
	Status int
	URL    string
	Header http.Header
	HTML   string
}

// NewVisitor returns one who is not signed in.
func NewVisitor(tb testing.TB, address string) *Visitor {
	jar, _ := cookiejar.New(nil) // It never fails.
	return &Visitor{&http.Client{Jar: jar}, address, tb}
}

func pairs(fields []string) url.Values {
	values := url.Values{}
	for pair := range slices.Chunk(fields, 2) {
		values.Add(pair[0], pair[1])
	}
	return values
}

func (v *Visitor) try(method, address string, form url.Values, header http.Header) (Reply, error) {
	// Cleanups make requests too, after the test's own context has ended.
	request, err := http.NewRequestWithContext(context.Background(), method, address, strings.NewReader(form.Encode()))
	if err != nil {
		return Reply{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	maps.Copy(request.Header, header)
	response, err := v.Client.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return Reply{response.StatusCode, response.Request.URL.String(), response.Header, string(body)}, err
}

// Send makes any request, and follows its redirects.
func (v *Visitor) Send(method, address string, form url.Values, header http.Header) Reply {
	v.tb.Helper()
	reply, err := v.try(method, address, form, header)
	Must(v.tb, err)
	return reply
}

// Get opens a page.
func (v *Visitor) Get(path string) Reply {
	v.tb.Helper()
	return v.Send(http.MethodGet, v.URL+path, nil, nil)
}

// Await opens a page until it says all these parts.
func (v *Visitor) Await(path string, parts ...string) (reply Reply) {
	v.tb.Helper()
	Eventually(v.tb, func() (err error) {
		if reply, err = v.try(http.MethodGet, v.URL+path, nil, nil); err != nil {
			return err
		}
		return reply.Is(http.StatusOK, parts...)
	})
	return reply
}

// Form returns fields, given in pairs, with the mark that the console's own forms carry.
func (v *Visitor) Form(fields ...string) url.Values {
	v.tb.Helper()
	return pairs(append(fields, "session", v.Get("/").Find(`name="session" value="(\w+)"`)))
}

// Post sends a form.
func (v *Visitor) Post(path string, fields ...string) Reply {
	v.tb.Helper()
	return v.Send(http.MethodPost, v.URL+path, v.Form(fields...), nil)
}

// Do sends a form, confirms its plan if one is shown, and ends the test unless the change is made.
func (v *Visitor) Do(path string, fields ...string) Reply {
	v.tb.Helper()
	reply := v.Post(path, fields...)
	if digest := reply.Plan(); digest != "" {
		reply = v.Post(path, append(fields, "confirmed", digest)...)
	}
	if !strings.Contains(reply.HTML, `id="notice"`) {
		v.tb.Fatalf("%s was not done: %d %s", path, reply.Status, reply.Text())
	}
	return reply
}

var markup = regexp.MustCompile(`(\s|<[^>]*>)+`)

// Text is what the page says, with one space in place of any markup.
func (r Reply) Text() string { return html.UnescapeString(markup.ReplaceAllString(r.HTML, " ")) }

// Find returns the first group of a pattern in the page's HTML, or "".
func (r Reply) Find(pattern string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(r.HTML); match != nil {
		return html.UnescapeString(match[1])
	}
	return ""
}

// Plan returns what confirms the page's plan, or "" if it shows none.
func (r Reply) Plan() string { return r.Find(`name="confirmed" value="(\w+)"`) }

// Refusal returns what stands beside a field.
func (r Reply) Refusal(field string) string {
	return r.Find(`id="about-` + regexp.QuoteMeta(field) + `"><p class="error".*?<span>(.*?)</span>`)
}

// Is is nil if the page has this status and says all these parts, but for those that begin with "!", which it must not.
func (r Reply) Is(status int, parts ...string) error {
	text := r.Text()
	for _, part := range parts {
		if words, banned := strings.CutPrefix(part, "!"); strings.Contains(text, words) == banned || (banned && strings.Contains(r.HTML, words)) {
			return fmt.Errorf("%s: want %q, got %d: %s", r.URL, part, r.Status, text)
		}
	}
	if r.Status != status {
		return fmt.Errorf("%s: want status %d, got %d: %s", r.URL, status, r.Status, text)
	}
	return nil
}
