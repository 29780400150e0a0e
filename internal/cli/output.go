package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"banyan.dev/banyan/api/v1alpha1"
	"banyan.dev/banyan/internal/view"
)

// plain keeps users' text from moving the cursor, starting a line or reordering its neighbours.
func plain(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return text
	}
	return strconv.QuoteToGraphic(text)
}

// notef writes a line for people that is no part of the output.
func (s *session) notef(format string, args ...any) {
	fmt.Fprintln(s.ErrOut, plain(fmt.Sprintf(format, args...)))
}

// format is the value of -o. It is empty for text.
type format string

// addFlag adds -o, which takes json, yaml, and the formats that the command prints by itself.
func (f *format) addFlag(command *cobra.Command, own ...string) {
	flag := formatFlag{f, append([]string{"json", "yaml"}, own...)}
	command.Flags().VarP(flag, "output", "o", "Print "+flag.choices())
	completeFlag(command, "output", oneOf(flag.allowed...))
}

type formatFlag struct {
	value   *format
	allowed []string
}

func (f formatFlag) String() string { return string(*f.value) }

func (f formatFlag) Type() string { return "format" }

func (f formatFlag) Set(value string) error {
	if !slices.Contains(f.allowed, value) {
		return errors.New("it is " + f.choices())
	}
	*f.value = format(value)
	return nil
}

func (f formatFlag) choices() string {
	last := len(f.allowed) - 1
	return strings.Join(f.allowed[:last], ", ") + " or " + f.allowed[last]
}

// printable is data that has a form for people too. Its JSON is the form for programs.
type printable interface{ print(p *page) }

// print writes data in this format.
func (f *format) print(out io.Writer, data printable) error {
	if *f != "" {
		return f.encode(out, data)
	}
	p := newPage(out)
	data.print(p)
	return p.columns.Flush()
}

func (f *format) encode(out io.Writer, data any) error {
	if *f == "json" {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(data)
	}
	text, err := yaml.Marshal(data)
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

// newList returns an empty List, which holds manifests of any kind.
func newList() *unstructured.UnstructuredList {
	return &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
}

// page lays text out in columns. Whatever goes through it is safe for a terminal.
type page struct {
	columns *tabwriter.Writer
	indent  string
}

func newPage(out io.Writer) *page { return &page{columns: tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)} }

// row writes one line of a table. A row of one cell is free text, and ends the table above it.
func (p *page) row(cells ...string) {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = plain(cell)
	}
	fmt.Fprintln(p.columns, p.indent+strings.Join(escaped, "\t"))
}

// field writes "Name: value", or nothing if there is no value.
func (p *page) field(name, value string) {
	if value != "" {
		p.row(name+":", value)
	}
}

// heading begins a block, whose rows are indented.
func (p *page) heading(title string) {
	p.indent = ""
	p.row()
	p.row(title + ":")
	p.indent = "  "
}

type readiness view.Readiness

func readinessOf(object v1alpha1.Reporter) readiness { return readiness(view.ReadinessOf(object)) }

func (r readiness) word() string { return view.Readiness(r).Word() }

func (r readiness) sentence() string { return r.word() + ": " + r.Message }

func timestamp(at time.Time) string { return at.UTC().Format(time.RFC3339) }
