package bundle

import (
	"os"
	"path"
	"slices"
)

// RecipeFile is a file of a Containerfile's build context. The Recipe part is a list of them.
type RecipeFile struct {
	Path       string `json:"path"`
	Executable bool   `json:"executable,omitempty"`
	Data       []byte `json:"data"`
}

const maxRecipeFiles = 2000

// WriteContext creates dir, and writes the files of the Recipe part into it. They must
// include containerfile.
func (d Dir) WriteContext(dir, containerfile string) error {
	var files []RecipeFile
	if d.Has(Recipe) {
		if err := d.decode(Recipe, &files); err != nil {
			return err
		}
	}
	var names []string
	for _, f := range files {
		names = append(names, f.Path)
	}
	if !slices.Contains(names, containerfile) || len(names) > maxRecipeFiles {
		return Invalid("its build context lacks %.80q, or has more than %d files", containerfile, maxRecipeFiles)
	}
	if err := checkPaths(names); err != nil {
		return Invalid("%w", err)
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range files {
		mode := os.FileMode(0o644)
		if f.Executable {
			mode = 0o755
		}
		if err := root.MkdirAll(path.Dir(f.Path), 0o755); err != nil {
			return err
		}
		if err := root.WriteFile(f.Path, f.Data, mode); err != nil {
			return err
		}
	}
	return nil
}
