package registry

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"strings"

	"golang.org/x/net/html"
)

var (
	pipSetting      = regexp.MustCompile(`(?m)^(\S+)='(.*)'\r?$`)
	pipDefaultIndex = regexp.MustCompile(`--index-url <url>[^(]*\(default:?\s+(\S+?)\)`)
)

func (q *query) askPip(ctx context.Context) error {
	out, err := q.output(ctx, "config", "list")
	if err != nil {
		return err
	}
	settings := make(map[string]string)
	for _, m := range pipSetting.FindAllStringSubmatch(out, -1) {
		settings[m[1]] = strings.TrimSpace(strings.ReplaceAll(m[2], `\n`, " ")) // the values are Python literals
	}
	get := func(name string) string {
		return cmp.Or(settings[":env:."+name], settings["install."+name], settings["global."+name])
	}

	index := get("index-url")
	if index == "" { // pip prints its default index only in its help
		help, err := q.output(ctx, "install", "--help")
		if err != nil {
			return err
		}
		if m := pipDefaultIndex.FindStringSubmatch(help); m != nil {
			index = m[1]
		}
	}
	q.setenv("PIP_INDEX_URL", q.allowIndex(ctx, index))
	var extras []string
	for extra := range strings.FieldsSeq(get("extra-index-url")) {
		extras = append(extras, q.allowIndex(ctx, extra))
	}
	q.setenv("PIP_EXTRA_INDEX_URL", strings.Join(extras, " "))
	q.setenv("PIP_TRUSTED_HOST", get("trusted-host"))
	return nil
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

var archiveLink = regexp.MustCompile(`\.(whl|tar\.gz)($|[#?])`)
