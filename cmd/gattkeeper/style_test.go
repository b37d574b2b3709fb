package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// sourceFiles lists the Go files of the product, without its tests.
func sourceFiles(t *testing.T) (paths []string) {
	for _, root := range []string{"../../cmd", "../../internal"} {
		require.NoError(t, filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go") {
				paths = append(paths, path)
			}
			return err
		}))
	}
	require.NotEmpty(t, paths)
	return paths
}

// A reader skims the header of an if or a switch for its condition, and misses anything else that happens there.
func TestNoSideEffectHidesInAHeader(t *testing.T) {
	positions := token.NewFileSet()
	for _, path := range sourceFiles(t) {
		file, err := parser.ParseFile(positions, path, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			var header ast.Stmt
			var condition ast.Expr
			switch statement := node.(type) {
			case *ast.IfStmt:
				header, condition = statement.Init, statement.Cond
			case *ast.SwitchStmt:
				header = statement.Init
			}
			if header != nil && !declares(header) && !checksOneCall(header, condition) {
				t.Errorf("%s: make this a statement of its own", positions.Position(header.Pos()))
			}
		}
	}
}

func declares(header ast.Stmt) bool {
	assignment, ok := header.(*ast.AssignStmt)
	return ok && assignment.Tok == token.DEFINE
}

// checksOneCall is true of the idiom `if x, err = f(); err != nil`.
func checksOneCall(header ast.Stmt, condition ast.Expr) bool {
	assignment, ok := header.(*ast.AssignStmt)
	comparison, compares := condition.(*ast.BinaryExpr)
	if !ok || !compares || assignment.Tok != token.ASSIGN || len(assignment.Rhs) != 1 {
		return false
	}
	isErr := func(e ast.Expr) bool {
		name, ok := e.(*ast.Ident)
		return ok && name.Name == "err"
	}
	return isErr(comparison.X) && slices.ContainsFunc(assignment.Lhs, isErr)
}
