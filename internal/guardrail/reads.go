package guardrail

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/parser"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
)

// A need is what a CEL function asks of a param that it is given.
type need struct {
	name string
	met  func(value any) bool
}

var (
	aNumber     = need{"a number", isNumber}
	aText       = need{"a string", isText}
	aCollection = need{"a list or a map", func(value any) bool { return depth(value) > 0 }}
	aPattern    = need{"a regular expression", func(value any) bool { return isText(value) && parses(value, regexp.Compile) }}

	needs = map[string]need{
		operators.Less: aNumber, operators.LessEquals: aNumber, operators.Greater: aNumber, operators.GreaterEquals: aNumber,
		"startsWith": aText, "endsWith": aText, "matches": aText, "split": aText,
		"int":      {"a whole number", func(value any) bool { return isNumber(value) || parses(value, strconv.Atoi) }},
		"quantity": {"a string such as 500m or 2Gi", func(value any) bool { return parses(value, resource.ParseQuantity) }},
		"duration": {"a string such as 1h30m", func(value any) bool { return parses(value, time.ParseDuration) }},
	}
)

func isText(value any) bool {
	_, ok := value.(string)
	return ok
}

func isNumber(value any) bool {
	_, whole := value.(int64)
	_, fraction := value.(float64)
	return whole || fraction
}

func parses[T any](value any, parse func(string) (T, error)) bool {
	text, _ := value.(string)
	_, err := parse(text)
	return err == nil
}

// checkReads refuses params on which a policy would fail, and so refuse everything: those that lack a field
// which it reads and never tests for, and those with a value that it hands to a function that cannot take it.
func checkReads(stored *Stored, params object) error {
	cel, err := parser.NewParser(parser.Macros(parser.AllMacros...), parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true))
	if err != nil {
		return err
	}
	// A message that fails gives way to a plain one.
	deciding := stored.Spec.DeepCopy()
	for i := range deciding.Validations {
		deciding.Validations[i].MessageExpression = ""
	}
	var nodes []ast.NavigableExpr
	for _, expression := range expressions(deciding) {
		if parsed, issues := cel.Parse(common.NewTextSource(*expression)); len(issues.GetErrors()) == 0 {
			nodes = append(nodes, ast.MatchDescendants(ast.NavigateAST(parsed), ast.AllMatcher())...)
		}
	}

	tested, faults := sets.New[string](), sets.New[string]()
	for _, node := range nodes {
		tested.Insert(strings.Join(testedPath(node), "."))
	}
	for _, node := range nodes {
		path := pathOf(node)
		value, missing := lookUp(params, path)
		name := strings.Join(path, ".")
		if missing != nil && !tested.Has(strings.Join(missing, ".")) {
			faults.Insert(fmt.Sprintf("it reads %s, which is not given", strings.Join(missing, ".")))
		} else if need, ok := needOf(node); ok && path != nil && missing == nil && !need.met(value) {
			faults.Insert(fmt.Sprintf("%s must be %s", name, need.name))
		}
	}
	if len(faults) > 0 {
		return errors.New(strings.Join(sets.List(faults), "; "))
	}
	return nil
}

// pathOf gives params, a and b for params.a.b or params.a["b"], and nil for any other expression.
func pathOf(node ast.Expr) []string {
	switch {
	case node.Kind() == ast.IdentKind && node.AsIdent() == "params":
		return []string{"params"}
	case node.Kind() == ast.SelectKind && !node.AsSelect().IsTestOnly():
		return extend(node.AsSelect().Operand(), node.AsSelect().FieldName())
	case calls(node, operators.Index):
		return extendBy(node.AsCall().Args()[0], node.AsCall().Args()[1])
	default:
		return nil
	}
}

// testedPath is pathOf for has(params.a), params.?a, params[?"a"] and "a" in params.
func testedPath(node ast.Expr) []string {
	switch {
	case node.Kind() == ast.SelectKind && node.AsSelect().IsTestOnly():
		return extend(node.AsSelect().Operand(), node.AsSelect().FieldName())
	case calls(node, operators.OptSelect, operators.OptIndex):
		return extendBy(node.AsCall().Args()[0], node.AsCall().Args()[1])
	case calls(node, operators.In):
		return extendBy(node.AsCall().Args()[1], node.AsCall().Args()[0])
	default:
		return nil
	}
}

func calls(node ast.Expr, functions ...string) bool {
	return node.Kind() == ast.CallKind && slices.Contains(functions, node.AsCall().FunctionName())
}

func extend(operand ast.Expr, field string) []string {
	if path := pathOf(operand); path != nil {
		return append(path, field)
	}
	return nil
}

func extendBy(operand, key ast.Expr) []string {
	if key.Kind() == ast.LiteralKind {
		if field, ok := key.AsLiteral().Value().(string); ok {
			return extend(operand, field)
		}
	}
	return nil
}

// lookUp returns the value at a path, or the shortest part of the path that has none.
func lookUp(params object, path []string) (value any, missing []string) {
	value = object{"params": params}
	for i, field := range path {
		fields, _ := value.(object)
		var given bool
		if value, given = fields[field]; !given {
			return nil, path[:i+1]
		}
	}
	return value, nil
}

func needOf(node ast.NavigableExpr) (need, bool) {
	switch parent, ok := node.Parent(); {
	case !ok:
		return need{}, false
	case parent.Kind() == ast.ComprehensionKind:
		return aCollection, parent.AsComprehension().IterRange().ID() == node.ID()
	case calls(parent, operators.In):
		return aCollection, parent.AsCall().Args()[1].ID() == node.ID()
	case calls(parent, "matches") && parent.AsCall().IsMemberFunction() && parent.AsCall().Target().ID() != node.ID():
		return aPattern, true
	default:
		need, ok := needs[parent.AsCall().FunctionName()]
		return need, ok
	}
}
