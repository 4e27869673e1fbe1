package gittest

// AddSubmodule commits the repository at from as a submodule of dir, and initialises
// those that are nested in it.
func AddSubmodule(t Tester, dir, from, path string) {
	t.Helper()
	Git(t, dir, "-c", "protocol.file.allow=always", "submodule", "add", "--force", "--", from, path)
	Git(t, dir, "-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive", "--", path)
	Git(t, dir, "commit", "-m", "Add a submodule")
}
