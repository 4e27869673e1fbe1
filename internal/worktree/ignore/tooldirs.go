package ignore

// ToolDirNames are the names of dependency and cache directories, which a tool can
// recreate.
var ToolDirNames = []string{
	"node_modules", "bower_components", ".pnpm-store", "__pycache__", "site-packages",
	".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".gradle", ".terraform",
}
