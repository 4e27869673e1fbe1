package image

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"
)

// pullShortNames pulls from docker.io the images that r's Containerfile names without a
// registry. Docker assumes that registry, so most Dockerfiles leave it out. Podman
// refuses such a name unless it is configured for it, or has the image already.
func (b *Builder) pullShortNames(ctx context.Context, r Recipe) error {
	text, err := os.ReadFile(r.Containerfile)
	if err != nil {
		return err
	}
	args := map[string]string{"BASE": r.Base}
	maps.Copy(args, r.Args)
	for _, name := range shortNames(string(text), args) {
		if err := b.pull(ctx, name); err != nil {
			return err
		}
	}
	return nil
}

// shortNames returns the images that a Containerfile builds on, and that have no registry in their name.
func shortNames(containerfile string, args map[string]string) (names []string) {
	defaults, stages := map[string]string{}, []string{"scratch"}
	valueOf := func(reference string) string {
		name, fallback, _ := strings.Cut(reference, ":-")
		return cmp.Or(args[name], defaults[name], fallback)
	}
	for line := range strings.Lines(containerfile) {
		words := slices.DeleteFunc(strings.Fields(line), func(word string) bool { return strings.HasPrefix(word, "--") })
		switch {
		case len(words) < 2:
		case strings.EqualFold(words[0], "ARG"):
			name, value, _ := strings.Cut(words[1], "=")
			defaults[name] = cmp.Or(defaults[name], strings.Trim(value, `"'`))
		case strings.EqualFold(words[0], "FROM"):
			name := os.Expand(words[1], valueOf)
			if !slices.Contains(stages, strings.ToLower(name)) && !isLocal(name) && qualified(name) != name {
				names = append(names, name)
			}
			if len(words) == 4 { // FROM IMAGE AS STAGE
				stages = append(stages, strings.ToLower(words[3]))
			}
		}
	}
	return names
}
