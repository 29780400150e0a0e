//go:build browser

// Package browser uses the console in headless Chromium, which it finds on the PATH.
package browser

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"html"
	"net/http"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdplog "github.com/chromedp/cdproto/log"
	cdpnetwork "github.com/chromedp/cdproto/network"
	cdpruntime "github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	h "banyan.dev/banyan/test/harness"
)

// stepTimeout is long enough for a busy machine.
const stepTimeout = 90 * time.Second

func TestMain(m *testing.M) { h.Main(m, 1) }

// tab is one person's browser. The test fails if a page throws, or breaks its content security policy.
type tab struct {
	t       *testing.T
	ctx     context.Context
	console *h.Console
}

func newTab(t *testing.T, console *h.Console) *tab {
	t.Helper()
	program, err := exec.LookPath("chromium")
	h.Must(t, err)
	provider := sha256.Sum256(console.Provider.Certificate().RawSubjectPublicKeyInfo)
	// As root, chromedp turns Chromium's own sandbox off.
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1360, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("ignore-certificate-errors-spki-list", base64.StdEncoding.EncodeToString(provider[:])))...)
	ctx, _ := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}))
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		stop()
	})
	h.Must(t, chromedp.Listen(ctx, func(event any) {
		switch event := event.(type) {
		case *cdpruntime.EventExceptionThrown:
			t.Errorf("a page threw: %v", event.ExceptionDetails)
		case *cdplog.EventEntryAdded:
			if event.Entry.Source == cdplog.EntrySourceSecurity {
				t.Errorf("a page broke its policy: %s", event.Entry.Text)
			}
		}
	}))
	return &tab{t, ctx, console}
}

// A step is an action that returns nothing.
type step = chromedp.Action[chromedp.Void]

func command[P, R any](name cdp.Command[P, R], params P) step {
	return chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, name, params)
		return err
	})
}

func (b *tab) try[T any](action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func (b *tab) run(steps ...step) {
	b.t.Helper()
	if _, err := b.try(chromedp.Steps(steps...)); err != nil {
		b.t.Fatalf("%v, on the page: %s", err, b.text())
	}
}

// navigate does something that leads to another page, and returns that page's status once it has loaded.
func (b *tab) navigate(action step) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, action)
	if err != nil {
		b.t.Fatalf("%v, on the page: %s", err, b.text())
	}
	return int(response.Status)
}

func (b *tab) open(path string) int {
	b.t.Helper()
	return b.navigate(chromedp.Navigate(b.console.URL + path))
}

func (b *tab) follow(selector string) int {
	b.t.Helper()
	return b.navigate(chromedp.Click(chromedp.CSS(selector)))
}

// fill types into fields, given in pairs of a name and a text.
func (b *tab) fill(fields ...string) {
	b.t.Helper()
	for pair := range slices.Chunk(fields, 2) {
		field := fmt.Sprintf("[name=%q]", pair[0])
		b.run(chromedp.Evaluate[chromedp.Void](fmt.Sprintf("document.querySelector(%q).select()", field)), chromedp.SendKeys(chromedp.CSS(field), pair[1]))
	}
}

// signIn goes from a page of the console through the provider, and back.
func (b *tab) signIn(path, user, groups string) {
	b.t.Helper()
	// An API server takes a moment to fetch the provider's keys.
	h.Eventually(b.t, func() error {
		b.open(path)
		b.follow("#oidc")
		b.fill("user", user, "groups", groups)
		if status := b.follow("#login"); status != http.StatusOK {
			return errors.New(b.text())
		}
		return nil
	})
	b.awaits(h.OIDCPrefix + user)
}

func (b *tab) text() string {
	text, _ := b.try(chromedp.Evaluate[string](`document.body.innerText.replace(/\s+/g, " ")`))
	return text
}

// awaits waits, with no reloading, until the page says all these parts but those that begin with "!".
func (b *tab) awaits(parts ...string) {
	b.t.Helper()
	h.Eventually(b.t, func() error { return h.Reply{HTML: html.EscapeString(b.text())}.Is(0, parts...) })
}

// holds waits until an expression is true in the page.
func (b *tab) holds(expression string) {
	b.t.Helper()
	h.Eventually(b.t, func() error {
		if holds, err := b.try(chromedp.Evaluate[bool](expression)); err != nil || !holds {
			return errors.Join(fmt.Errorf("%s is false, on the page: %s", expression, b.text()), err)
		}
		return nil
	})
}

// sends adds headers to every request from now on.
func (b *tab) sends(headers cdpnetwork.Headers) {
	b.t.Helper()
	b.run(command(cdpnetwork.SetExtraHTTPHeaders, cdpnetwork.SetExtraHTTPHeadersParams{Headers: headers}))
}
