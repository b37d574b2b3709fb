package profile

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const maxExpressionLength = 2000

// The variables that a profile does not name itself.
const (
	levelVariable   = "level"
	modeVariable    = "mode"
	productVariable = "product_id"
)

var (
	operators = []string{"+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "and", "or", "not", "&&", "||", "!", "in"}
	functions = []string{"floor", "abs", "min", "max", "bitand", "bitor", "bitxor", "bitshl", "bitshr"}
)

// variables holds an int, a float64 or a []byte for each name.
type variables = map[string]any

// expression is arithmetic with no loop, range or string, so its length bounds its cost.
type expression struct {
	source string
	uses   []string
	// program is nil for a lone variable, which most expressions are.
	program *vm.Program
}

func (e *expression) UnmarshalText(text []byte) error {
	*e = expression{source: strings.TrimSpace(string(text))}
	if identifierSyntax().MatchString(e.source) {
		e.uses = []string{e.source}
		return nil
	}
	if len(text) > maxExpressionLength {
		return yamlfile.Invalid("the expression is longer than %d characters", maxExpressionLength)
	}
	tree, err := parser.Parse(e.source)
	if err != nil {
		return e.failure(err)
	}
	var seen survey
	if ast.Walk(&tree.Node, &seen); seen.refused != nil {
		return yamlfile.Invalid("%s is not allowed in an expression", ble.Quote(seen.refused.String())).
			WithHint("Use numbers, arithmetic, comparisons, a ? b : c, [a, b][i] and the functions %s.", strings.Join(functions, ", "))
	}
	e.uses = seen.variables
	if e.program, err = expr.Compile(e.source, expr.Patch(forwardIndexes{}), expr.Function(checkIndexName, checkIndex)); err != nil {
		return e.failure(err)
	}
	return nil
}

func (e *expression) failure(err error) error {
	problem, _, _ := strings.Cut(err.Error(), "\n")
	return yamlfile.Invalid("cannot work out %s: %s", ble.Quote(e.source), ble.CleanText(problem)).WithHint("Correct that expression in the profile.")
}

// survey collects an expression's variables, and a part that is not allowed.
type survey struct {
	variables []string
	refused   ast.Node
}

func (s *survey) Visit(node *ast.Node) {
	allowed := true
	switch n := (*node).(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.ConditionalNode, *ast.ArrayNode, *ast.MemberNode:
	case *ast.IdentifierNode:
		s.variables = append(s.variables, n.Value)
	case *ast.UnaryNode:
		allowed = slices.Contains(operators, n.Operator)
	case *ast.BinaryNode:
		allowed = slices.Contains(operators, n.Operator)
	case *ast.BuiltinNode:
		allowed = slices.Contains(functions, n.Name)
	default:
		allowed = false
	}
	if !allowed {
		s.refused = *node
	}
}

// forwardIndexes makes a negative or fractional index an error.
// expr would count a negative one from the end, where a table's highest values are.
type forwardIndexes struct{}

func (forwardIndexes) Visit(node *ast.Node) {
	if lookup, ok := (*node).(*ast.MemberNode); ok {
		lookup.Property = &ast.CallNode{Callee: &ast.IdentifierNode{Value: checkIndexName}, Arguments: []ast.Node{lookup.Property}}
	}
}

// checkIndexName has a capital, so no variable can hide it.
const checkIndexName = "checkIndex"

func checkIndex(params ...any) (any, error) {
	if n, ok := params[0].(float64); ok && n == math.Trunc(n) && math.Abs(n) <= maxExpressionLength {
		params[0] = int(n)
	}
	if n, ok := params[0].(int); ok && n >= 0 {
		return n, nil
	}
	return nil, fmt.Errorf("%v is not an index", params[0])
}

// whole evaluates e. True and false are 1 and 0. A fraction is an error, since
// which way it should round is the profile's to say.
func (e *expression) whole(values variables) (int64, error) {
	result := values[e.source]
	if e.program != nil {
		var err error
		if result, err = expr.Run(e.program, values); err != nil {
			return 0, e.failure(err)
		}
	}
	switch n := result.(type) {
	case int:
		return int64(n), nil
	case bool:
		if n {
			return 1, nil
		}
		return 0, nil
	case float64:
		if n == math.Trunc(n) && math.Abs(n) < 1<<53 {
			return int64(n), nil
		}
	}
	return 0, yamlfile.Invalid("%s gives %v, which is not a whole number", ble.Quote(e.source), result).WithHint("Put floor() around it in the profile.")
}
