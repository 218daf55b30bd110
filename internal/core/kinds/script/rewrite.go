package script

import (
	"fmt"
	"reflect"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// The interpreter has no memory limit, so the few constructs that can allocate much in one step are made to call these
// hooks. They are locals with names that a script cannot spell.
const (
	chargeHook  = "(charge)"
	reserveHook = "(reserve)"
)

// hooks are the arguments of a metered chunk. Each returns the value that it accounts for.
func (r *run) hooks() []lua.LValue {
	return []lua.LValue{
		r.state.NewFunction(func(state *lua.LState) int {
			r.charge(state.Get(1))
			state.Push(state.Get(1))
			return 1
		}),
		r.state.NewFunction(func(state *lua.LState) int {
			r.reserve(state.Get(1), state.Get(2))
			state.Push(state.Get(2))
			return 1
		}),
	}
}

func metered(chunk []ast.Stmt) []ast.Stmt {
	rewrite(reflect.ValueOf(chunk))
	declare := &ast.LocalAssignStmt{Names: []string{chargeHook, reserveHook}, Exprs: []ast.Expr{&ast.Comma3Expr{}}}
	return append([]ast.Stmt{declare}, chunk...)
}

// rewrite meters every node under value, children first.
func rewrite(value reflect.Value) {
	switch value.Kind() { //nolint:exhaustive // the rest hold no nodes
	case reflect.Slice:
		for i := range value.Len() {
			rewrite(value.Index(i))
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			rewrite(field)
		}
	case reflect.Pointer:
		rewrite(value.Elem())
	case reflect.Interface:
		if !value.IsNil() {
			rewrite(value.Elem())
			value.Set(reflect.ValueOf(meterNode(value.Interface())))
		}
	}
}

func meterNode(node any) any {
	switch node := node.(type) {
	case *ast.StringConcatOpExpr:
		node.Lhs = hook(chargeHook, node.Lhs)
		if _, chained := node.Rhs.(*ast.StringConcatOpExpr); !chained {
			node.Rhs = hook(chargeHook, node.Rhs)
		}
	case *ast.TableExpr:
		for _, field := range node.Fields {
			if mayBeIndex(field.Key) {
				field.Key = hook(reserveHook, &ast.NilExpr{}, field.Key)
			}
		}
		return hook(chargeHook, node)
	case *ast.AssignStmt:
		return meterAssignment(node)
	}
	return node
}

// meterAssignment turns a[b] = c into: do local t = a; local k = reserve(t, b); t[k] = c end.
func meterAssignment(assignment *ast.AssignStmt) ast.Stmt {
	block := &ast.DoBlockStmt{}
	local := func(name string, value ast.Expr) ast.Expr {
		name = fmt.Sprintf("(%s%d)", name, len(block.Stmts))
		block.Stmts = append(block.Stmts, at(assignment, &ast.LocalAssignStmt{Names: []string{name}, Exprs: []ast.Expr{value}}))
		return at(assignment, &ast.IdentExpr{Value: name})
	}
	for _, target := range assignment.Lhs {
		if slot, ok := target.(*ast.AttrGetExpr); ok && mayBeIndex(slot.Key) {
			slot.Object = local("table", slot.Object)
			slot.Key = local("key", hook(reserveHook, slot.Object, slot.Key))
		}
	}
	if len(block.Stmts) == 0 {
		return assignment
	}
	block.Stmts = append(block.Stmts, assignment)
	return at(assignment, block)
}

func mayBeIndex(key ast.Expr) bool {
	_, isName := key.(*ast.StringExpr)
	return key != nil && !isName
}

func hook(name string, args ...ast.Expr) ast.Expr {
	last := args[len(args)-1]
	return at(last, &ast.FuncCallExpr{Func: at(last, &ast.IdentExpr{Value: name}), Args: args, AdjustRet: true})
}

// at gives a new node the lines of an old one, so that errors still point into the user's text.
func at[Node ast.PositionHolder](old ast.PositionHolder, node Node) Node {
	node.SetLine(old.Line())
	node.SetLastLine(old.LastLine())
	return node
}

// dropArgTables turns off Lua 5.0's implicit table of a function's arguments, which no hook would see.
func dropArgTables(code *lua.FunctionProto) {
	code.IsVarArg &^= lua.VarArgNeedsArg
	for _, inner := range code.FunctionPrototypes {
		dropArgTables(inner)
	}
}
