package registry

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"golang.org/x/net/html"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

var (
	pipSetting      = lazyregexp.New(`(?m)^(\S+)='(.*)'\r?$`)
	pipDefaultIndex = lazyregexp.New(`--index-url <url>[^(]*\(default:?\s+(\S+?)\)`)
)

// pythonIndexes are the URLs that one of Python's installers installs from.
type pythonIndexes struct {
	main         string
	extras       []string
	trustedHosts []string // whose certificates are not checked
}

// isDefault reports whether the installer has not been given any index.
func (p pythonIndexes) isDefault() bool { return hostOf(p.main) == "pypi.org" && len(p.extras) == 0 }

// askPip points pip, uv and Poetry at the person's indexes.
func (q *query) askPip(ctx context.Context) error {
	found, err := q.pythonIndexes(ctx)
	if err != nil {
		return err
	}
	lane := pythonIndexes{main: q.allowIndex(ctx, found.main), trustedHosts: found.trustedHosts}
	for _, extra := range found.extras {
		if index := q.allowIndex(ctx, extra); index != "" {
			lane.extras = append(lane.extras, index)
		}
	}
	q.setenv("PIP_INDEX_URL", lane.main)
	q.setenv("PIP_EXTRA_INDEX_URL", strings.Join(lane.extras, " "))
	q.setenv("PIP_TRUSTED_HOST", strings.Join(lane.trustedHosts, " "))
	// Poetry has no setting for a mirror of PyPI. It asks for /pypi/ there as well as /simple/.
	if root, ok := strings.CutSuffix(strings.TrimSuffix(lane.main, "/"), "/simple"); ok {
		q.mirror(root, "pypi.org")
	}
	uvConfig, err := lane.uvConfig()
	q.Files = map[string]string{".config/uv/uv.toml": uvConfig}
	return err
}

// pythonIndexes returns pip's indexes, or uv's if the person has configured only those.
func (q *query) pythonIndexes(ctx context.Context) (pythonIndexes, error) {
	if q.program == "uv" {
		return q.uvIndexes(ctx)
	}
	found, err := q.pipIndexes(ctx)
	if err != nil || !found.isDefault() || q.InImage {
		return found, err
	}
	if ofUV, err := q.uvIndexes(ctx); err == nil && ofUV.main != "" {
		return ofUV, nil
	}
	return found, nil
}

func (q *query) pipIndexes(ctx context.Context) (pythonIndexes, error) {
	out, err := q.output(ctx, "config", "list")
	if err != nil {
		return pythonIndexes{}, err
	}
	settings := make(map[string]string)
	for _, m := range pipSetting.FindAllStringSubmatch(out, -1) {
		settings[m[1]] = strings.TrimSpace(strings.ReplaceAll(m[2], `\n`, " ")) // the values are Python literals
	}
	get := func(name string) string {
		return cmp.Or(settings[":env:."+name], settings["install."+name], settings["global."+name])
	}

	found := pythonIndexes{get("index-url"), strings.Fields(get("extra-index-url")), strings.Fields(get("trusted-host"))}
	if found.main == "" { // pip prints its default index only in its help
		help, err := q.output(ctx, "install", "--help")
		if err != nil {
			return pythonIndexes{}, err
		}
		if m := pipDefaultIndex.FindStringSubmatch(help); m != nil {
			found.main = m[1]
		}
	}
	return found, nil
}

// allowIndex is allow for a package index. It also allows the host that serves the
// index's files, which it learns from the last archive link on the index's page for
// the package "pip".
func (q *query) allowIndex(ctx context.Context, index string) string {
	index = q.allow(index)
	if index == "" {
		return ""
	}
	page, location := q.fetch(ctx, strings.TrimSuffix(index, "/")+"/pip/")
	doc, err := html.Parse(bytes.NewReader(page))
	if location == nil || err != nil {
		return index
	}
	var file string
	for n := range doc.Descendants() {
		for _, attr := range n.Attr {
			if n.Data == "a" && attr.Key == "href" && archiveLink.MatchString(attr.Val) {
				file = attr.Val
			}
		}
	}
	if u, err := location.Parse(file); err == nil && file != "" {
		q.allow(location.String())
		q.allow(u.String())
	}
	return index
}

var archiveLink = lazyregexp.New(`\.(whl|tar\.gz)($|[#?])`)
