package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"time"

	"banyan.dev/banyan/internal/console/signin"
)

func TestSigningInLeadsOnlyToTheConsolesOwnPages(t *testing.T) {
	for next, want := range map[string]string{
		"/tenants/retail?all": "/tenants/retail?all", "": "/", "https://other.invalid": "/", "//other.invalid": "/",
		`/\other.invalid`: "/", "/\t/other.invalid": "/", `/./\other.invalid`: "/", "tenants": "/", "/#/../\t/other.invalid": "/",
	} {
		if got := nextOf(httptest.NewRequestWithContext(t.Context(), http.MethodGet, signInPath+"?next="+url.QueryEscape(next), nil)); got != want {
			t.Errorf("%q leads to %q, want %q", next, got, want)
		}
	}
}

func TestTheAddressIsASchemeAndAHost(t *testing.T) {
	for address, valid := range map[string]bool{
		"": true, "https://banyan.example.com": true, "http://localhost:8080/": true,
		"banyan.example.com": false, "https://example.com/banyan": false, "https://example.com?x": false, "ftp://example.com": false, "https://": false,
	} {
		if _, err := (&Options{URL: address}).address(); (err == nil) != valid {
			t.Errorf("%q: got %v, want valid=%t", address, err, valid)
		}
	}
}

func TestWithoutAnAddressOnlyLoopbackIsServedAndAStandbyServesNobody(t *testing.T) {
	for host, want := range map[string]int{
		"127.0.0.1:8080": http.StatusServiceUnavailable, "localhost": http.StatusServiceUnavailable, "[::1]:80": http.StatusServiceUnavailable,
		"banyan.example.com": http.StatusMisdirectedRequest, "localhost.example.com": http.StatusMisdirectedRequest,
	} {
		answer := httptest.NewRecorder()
		(&console{}).guard(http.NotFoundHandler()).ServeHTTP(answer, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+host+"/", nil))
		if answer.Code != want {
			t.Errorf("%s: got %d, want %d", host, answer.Code, want)
		}
	}
}

func TestRoutineEventsCrowdOutNoRefusal(t *testing.T) {
	now := time.Now()
	all := []happening{{At: now.Add(-time.Hour), What: "Failed create", weight: refused}}
	for i := range 100 {
		all = append(all, happening{At: now.Add(-time.Duration(i) * time.Second), What: fmt.Sprint("Scheduled ", i%20)})
	}
	if shown := latest(all); len(shown) != eventsShown || shown[0].What != "Failed create" || shown[1].What != "Scheduled 0" || shown[1].Alike != 4 {
		t.Errorf("got %+v", shown)
	}
}

func TestARefusalIsKeptForWhoeverMetIt(t *testing.T) {
	var refusals refusalLog
	for i := range 2 * refusalsKept {
		refusals.add("lead", "payments", "Move", fmt.Errorf("no %d", i))
	}
	of := func(tenant, name string, admin bool) int {
		return len(refusals.of(tenant, signin.Rights{Name: name, Admin: admin}))
	}
	got := []int{of("payments", "lead", false), of("payments", "admin", true), of("payments", "dev", false), of("data", "lead", false)}
	if want := []int{refusalsKept, refusalsKept, 0, 0}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
