// Package expression parses and evaluates the arithmetic in a profile, such as `floor(255 * level / 7)`. It allows only
// a small part of the expr language.
package expression

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"

	"github.com/gattkeeper/gattkeeper/internal/ble"
	"github.com/gattkeeper/gattkeeper/internal/format/profile/scalar"
	"github.com/gattkeeper/gattkeeper/internal/support/yamlfile"
)

const maxLength = 2000

var (
	operators = []string{
		"+", "-", "*", "**", "/", "%", "==", "!=", "<", "<=", ">", ">=", "and", "or", "not", "&&", "||", "!", "in",
	}
	functions = []string{"floor", "abs", "min", "max", "bitand", "bitor", "bitxor", "bitshl", "bitshr", "len"}
)

// Variables holds the value of each variable, by name. A value is an int, a float64 or a []byte.
type Variables = map[string]any

// Expr is a parsed expression. It cannot contain a loop, a range or a string, so its length bounds the cost of
// evaluating it.
type Expr struct {
	source string
	uses   []string
	// program is nil if the expression is only a variable, as most are.
	program *vm.Program
}

// String returns the expression as it was written.
func (e *Expr) String() string { return e.source }

// Uses lists the variables that the expression reads.
func (e *Expr) Uses() []string { return e.uses }

// UnmarshalText implements encoding.TextUnmarshaler.
func (e *Expr) UnmarshalText(text []byte) error {
	*e = Expr{source: strings.TrimSpace(string(text))}
	if scalar.IsIdentifier(e.source) {
		e.uses = []string{e.source}
		return nil
	}
	if len(text) > maxLength {
		return yamlfile.Invalid("the expression is longer than %d characters", maxLength)
	}
	tree, err := parser.Parse(e.source)
	if err != nil {
		return e.failure(err)
	}
	var found inspector
	ast.Walk(&tree.Node, &found)
	if found.refused != nil {
		return yamlfile.Invalid("%s is not allowed in an expression", ble.Quote(found.refused.String())).
			WithHint("Use numbers, arithmetic, comparisons, a ? b : c, [a, b][i] and the functions %s.",
				strings.Join(functions, ", "))
	}
	e.uses = found.variables
	e.program, err = expr.Compile(e.source, optionsFor(e.uses)...)
	if err != nil {
		return e.failure(err)
	}
	return nil
}

// optionsFor returns how an expression is compiled. A variable may have the name of one of expr's many functions, such
// as count or duration, and must not be taken for it.
func optionsFor(variables []string) []expr.Option {
	options := []expr.Option{
		// Unless it is told that the variables are in a map, expr fetches each one by reflection.
		expr.Env(Variables{}), expr.AllowUndefinedVariables(),
		expr.Patch(indexChecker{}), expr.Function(checkIndexName, checkIndex),
	}
	for _, name := range variables {
		if !slices.Contains(functions, name) {
			options = append(options, expr.DisableBuiltin(name))
		}
	}
	return options
}

func (e *Expr) failure(err error) error {
	problem, _, _ := strings.Cut(err.Error(), "\n")
	return yamlfile.Invalid("cannot work out %s: %s", ble.Quote(e.source), ble.CleanText(problem)).
		WithHint("Correct that expression in the profile.")
}

// inspector walks an expression. It collects the variables, and notes a node that is not allowed if there is one.
type inspector struct {
	variables []string
	refused   ast.Node
}

func (s *inspector) Visit(node *ast.Node) {
	allowed := true
	switch n := (*node).(type) {
	case *ast.IntegerNode, *ast.FloatNode, *ast.ConditionalNode, *ast.ArrayNode, *ast.MemberNode:
	case *ast.IdentifierNode:
		if !slices.Contains(s.variables, n.Value) {
			s.variables = append(s.variables, n.Value)
		}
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

// indexChecker wraps each list index in a call to checkIndex, which makes a negative or fractional index an error.
// Otherwise expr would count a negative index from the end of the list, where a table's highest values are.
type indexChecker struct{}

func (indexChecker) Visit(node *ast.Node) {
	if lookup, ok := (*node).(*ast.MemberNode); ok {
		lookup.Property = &ast.CallNode{
			Callee:    &ast.IdentifierNode{Value: checkIndexName},
			Arguments: []ast.Node{lookup.Property},
		}
	}
}

// checkIndexName contains a capital letter, so no variable of a profile can have the same name and hide the function.
const checkIndexName = "checkIndex"

func checkIndex(params ...any) (any, error) {
	if n, ok := params[0].(float64); ok && n == math.Trunc(n) && math.Abs(n) <= maxLength {
		params[0] = int(n)
	}
	if n, ok := params[0].(byte); ok {
		params[0] = int(n)
	}
	if n, ok := params[0].(int); ok && n >= 0 {
		return n, nil
	}
	return nil, fmt.Errorf("%v is not an index", params[0])
}

// Eval returns the value of the expression as a whole number. True is 1 and false is 0. A fraction is an error, because
// the profile must say which way it rounds.
func (e *Expr) Eval(values Variables) (int64, error) {
	result, err := e.run(values)
	if err != nil {
		return 0, err
	}
	switch n := result.(type) {
	case int:
		return int64(n), nil
	case byte:
		return int64(n), nil
	case float64:
		if n == math.Trunc(n) && math.Abs(n) < 1<<53 {
			return int64(n), nil
		}
	}
	return 0, yamlfile.Invalid("%s gives %v, which is not a whole number", ble.Quote(e.source), result).
		WithHint("Put floor() around it in the profile.")
}

// Float is Eval for a result that may be a fraction. It may also be NaN or infinite.
func (e *Expr) Float(values Variables) (float64, error) {
	result, err := e.run(values)
	if err != nil {
		return 0, err
	}
	switch n := result.(type) {
	case int:
		return float64(n), nil
	case float64:
		return n, nil
	}
	return 0, e.failure(errors.New("it is not a number"))
}

// machines keeps evaluators for reuse. A scan works out thousands of expressions, and making one costs more than that.
var machines = sync.Pool{New: func() any { return &vm.VM{} }}

// run evaluates the expression, and turns true and false into 1 and 0.
func (e *Expr) run(values Variables) (result any, err error) {
	if e.program == nil {
		result = values[e.source]
	} else {
		machine := machines.Get().(*vm.VM)
		defer machines.Put(machine)
		if result, err = machine.Run(e.program, values); err != nil {
			return nil, e.failure(err)
		}
	}
	switch holds, isBoolean := result.(bool); {
	case holds:
		return 1, nil
	case isBoolean:
		return 0, nil
	}
	return result, nil
}
