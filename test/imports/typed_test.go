package imports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The rules in this file are about what code does with its imports, so they
// need its types. They cover every package of the module, without its tests.

// A typedRule returns the nodes of a package that break it.
type typedRule func(*typedPackage) []ast.Node

func TestOnlyPackageLaneChangesALane(t *testing.T) {
	enforce(t, writesToALane, "changes a lane; call or add a method of lane.Lane")
	wantCaught(t, writesToALane, `
		import "`+module+`internal/lane"
		type holder struct{ *lane.Lane }
		func _(l *lane.Lane, h holder, all []lane.Lane, spec lane.Spec) {
			l.Paused = true // caught
			l.Attempts++ // caught
			l.Failures += 2 // caught
			spec.Model, (l.Spec).Brief = "", "" // caught
			l.AgentResult.Reasons[0].Detail = "" // caught
			l.Verdict.Tests.Needed = false // caught
			*l.GuardFrom = 0 // caught
			all[0].Status = lane.Failed // caught
			h.Paused = true // caught
			*l = all[0] // caught
			_ = &l.Spec // caught
			for l.Begun = range 3 {} // caught
			clear(l.Spec.Env[1:]) // caught
			copy(l.Decisions, all[0].Decisions) // caught

			spec = l.Spec
			spec.Brief = l.ID
			all[l.Attempts] = lane.Lane{ID: "a"}
			h.Lane = &all[0]
			l.Reasons()[0].Fix = ""
			l.Pause()
		}`)
}

func TestNoStructEmbedsATypeOfAnotherPackage(t *testing.T) {
	enforce(t, foreignEmbeddings, "embeds a type of another package; give the field a name")
	wantCaught(t, foreignEmbeddings, `
		import ("sync"; "`+module+`internal/lane")
		type alias = lane.Exit
		type own struct{}
		type _ struct {
			*lane.Lane // caught
			lane.Status // caught
			alias // caught
			own
			sync.Mutex
			Spec lane.Spec
		}
		var _ = struct{ lane.Reason }{} // caught`)
}

func TestOnlyFilelockTakesFileLocks(t *testing.T) {
	rule := usedOnlyIn("internal/util/filelock", "github.com/gofrs/flock.New", "github.com/gofrs/flock.NewFlock")
	enforce(t, rule, "makes a file lock; use internal/util/filelock")
	wantCaught(t, rule, `
		import ("errors"; locks "github.com/gofrs/flock")
		var _ = locks.New("file") // caught
		var _ = locks.NewFlock // caught
		var _ = errors.New("another New")`)
}

func TestOnlySandboxStartsContainers(t *testing.T) {
	const client = "(*" + module + "internal/sandbox/engine.Client)."
	rule := usedOnlyIn("internal/sandbox", client+"Create", client+"Start")
	enforce(t, rule, "starts a container without the checks of internal/sandbox")
	wantCaught(t, rule, `
		import ("os/exec"; "`+module+`internal/sandbox/engine")
		func _(c *engine.Client, cmd *exec.Cmd) {
			c.Create(nil, nil) // caught
			_ = c.Start // caught
			c.Stop(nil, "id")
			cmd.Start()
		}`)
}

// writesToALane finds the code outside package lane that assigns to any part of a lane.Lane, or takes that part's
// address. It does not follow a slice or a pointer that was first copied to a variable, as in v := l.Verdict.
func writesToALane(p *typedPackage) (found []ast.Node) {
	if p.path == module+"internal/lane" {
		return nil
	}
	for node := range p.nodes {
		for _, target := range p.writeTargets(node) {
			if p.isPartOfALane(target) {
				found = append(found, target)
			}
		}
	}
	return found
}

// writeTargets returns the expressions that node changes, or takes the address of.
func (p *typedPackage) writeTargets(node ast.Node) []ast.Expr {
	switch node := node.(type) {
	case *ast.AssignStmt:
		return node.Lhs
	case *ast.IncDecStmt:
		return []ast.Expr{node.X}
	case *ast.RangeStmt:
		return []ast.Expr{node.Key, node.Value}
	case *ast.UnaryExpr:
		if node.Op == token.AND {
			return []ast.Expr{node.X}
		}
	case *ast.CallExpr:
		name, _ := node.Fun.(*ast.Ident)
		builtin, _ := p.info.Uses[name].(*types.Builtin)
		if builtin != nil && slices.Contains([]string{"clear", "copy", "delete"}, builtin.Name()) {
			return node.Args[:1]
		}
	}
	return nil
}

// isPartOfALane reports whether e is a field of a lane, something inside such a field, or a whole lane behind a pointer.
func (p *typedPackage) isPartOfALane(e ast.Expr) bool {
	switch e := ast.Unparen(e).(type) {
	case *ast.SelectorExpr:
		return p.laneFields[p.info.Uses[e.Sel]] || p.isPartOfALane(e.X)
	case *ast.StarExpr:
		return types.Identical(p.info.TypeOf(e), p.laneType) || p.isPartOfALane(e.X)
	case *ast.IndexExpr:
		return p.isPartOfALane(e.X)
	case *ast.SliceExpr:
		return p.isPartOfALane(e.X)
	}
	return false
}

// foreignEmbeddings finds the struct fields that embed a type from another package of this module.
func foreignEmbeddings(p *typedPackage) (found []ast.Node) {
	for node := range p.nodes {
		structType, ok := node.(*ast.StructType)
		if !ok {
			continue
		}
		for _, field := range structType.Fields.List {
			from := packageOf(p.info.TypeOf(field.Type))
			if field.Names == nil && from != p.path && strings.HasPrefix(from, module) {
				found = append(found, field)
			}
		}
	}
	return found
}

// packageOf returns the path of the package that declares a type, or the type that it points to. It is "" if none does.
func packageOf(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Pointer:
		return packageOf(t.Elem())
	case *types.Named:
		if pkg := t.Obj().Pkg(); pkg != nil {
			return pkg.Path()
		}
	}
	return ""
}

// usedOnlyIn makes the rule that one package alone may mention some functions or
// methods, given by their full names. It does not see a call through an interface.
func usedOnlyIn(allowed string, functions ...string) typedRule {
	return func(p *typedPackage) (found []ast.Node) {
		if p.path == module+allowed {
			return nil
		}
		for name, object := range p.info.Uses {
			if function, ok := object.(*types.Func); ok && slices.Contains(functions, function.FullName()) {
				found = append(found, name)
			}
		}
		return found
	}
}

// enforce reports each place in the module that breaks rule.
func enforce(t *testing.T, rule typedRule, complaint string) {
	t.Helper()
	for _, p := range mustLoad(t).packages {
		for _, node := range rule(p) {
			t.Errorf("%s %s", p.fset.Position(node.Pos()), complaint)
		}
	}
}

// wantCaught checks that rule objects to exactly those lines of a sample package that end in "// caught".
func wantCaught(t *testing.T, rule typedRule, source string) {
	t.Helper()
	source = "package sample" + source
	m := mustLoad(t)
	file, err := parser.ParseFile(m.fset, "sample.go", source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	p, err := m.typeCheck(module+"internal/sample", []*ast.File{file})
	if err != nil {
		t.Fatal(err)
	}
	caught := map[int]bool{}
	for _, node := range rule(p) {
		caught[m.fset.Position(node.Pos()).Line] = true
	}
	for i, line := range strings.Split(source, "\n") {
		if caught[i+1] != strings.HasSuffix(line, "// caught") {
			t.Errorf("caught is %v for the sample line %s", caught[i+1], strings.TrimSpace(line))
		}
	}
}

// typedModule is the module's source. Each package is checked against the compiler's export data for its imports.
type typedModule struct {
	fset       *token.FileSet
	importer   types.Importer
	packages   []*typedPackage
	laneType   types.Type
	laneFields map[types.Object]bool
}

type typedPackage struct {
	*typedModule
	path  string
	files []*ast.File
	info  *types.Info
}

// nodes iterates over the syntax of all the package's files.
func (p *typedPackage) nodes(yield func(ast.Node) bool) {
	for _, file := range p.files {
		for node := range ast.Preorder(file) {
			if !yield(node) {
				return
			}
		}
	}
}

var loadOnce = sync.OnceValues(load)

func mustLoad(t *testing.T) *typedModule {
	t.Helper()
	m, err := loadOnce()
	if err != nil {
		t.Fatal(err)
	}
	if len(m.packages) < len(layers) {
		t.Fatalf("only %d packages were loaded", len(m.packages))
	}
	return m
}

func load() (*typedModule, error) {
	listed, err := listWithExportData()
	if err != nil {
		return nil, err
	}
	m := &typedModule{fset: token.NewFileSet(), laneFields: map[types.Object]bool{}}
	m.importer = importer.ForCompiler(m.fset, "gc", func(path string) (io.ReadCloser, error) { return os.Open(listed[path].Export) })

	lane, err := m.importer.Import(module + "internal/lane")
	if err != nil {
		return nil, err
	}
	m.laneType = lane.Scope().Lookup("Lane").Type()
	for field := range m.laneType.Underlying().(*types.Struct).Fields() {
		m.laneFields[field] = true
	}

	for path, pkg := range listed {
		if !strings.HasPrefix(path, module) {
			continue
		}
		var files []*ast.File
		for _, name := range pkg.GoFiles {
			file, err := parser.ParseFile(m.fset, filepath.Join(pkg.Dir, name), nil, parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			files = append(files, file)
		}
		p, err := m.typeCheck(path, files)
		if err != nil {
			return nil, err
		}
		m.packages = append(m.packages, p)
	}
	return m, nil
}

func (m *typedModule) typeCheck(path string, files []*ast.File) (*typedPackage, error) {
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: m.importer}
	_, err := config.Check(path, m.fset, files, info)
	return &typedPackage{typedModule: m, path: path, files: files, info: info}, err
}

type listedPackage struct {
	ImportPath, Dir, Export string
	GoFiles                 []string
}

// listWithExportData compiles the module's packages and all that they import, and returns them by path.
func listWithExportData() (map[string]listedPackage, error) {
	var stderr bytes.Buffer
	cmd := exec.Command("go", "list", "-buildvcs=false", "-export", "-deps", "-json=ImportPath,Dir,Export,GoFiles", "./...")
	cmd.Dir, cmd.Stderr = "../..", &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &stderr)
	}
	listed := map[string]listedPackage{}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var pkg listedPackage
		if err := decoder.Decode(&pkg); err != nil {
			return nil, err
		}
		listed[pkg.ImportPath] = pkg
	}
	return listed, nil
}
