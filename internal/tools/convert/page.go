package convert

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf8"

	"codeberg.org/readeck/go-readability/v2"
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/laneward/laneward/internal/util/textfile"
)

// A source says where a page came from, and whether to keep its links.
type source struct {
	URL, ContentType string
	Links            bool
}

// A document is the text of a page or a filter, in UTF-8.
type document struct {
	Title, Text string
	// Cut says that the text was too long to keep whole.
	Cut bool
}

// read returns the readable part of an HTML page as Markdown, and any other text as it is.
func (s source) read(body []byte) (document, error) {
	if strings.Contains(s.ContentType, "json") { // JSON is always UTF-8, and declares no character set
		return document{Text: textfile.TrimBOM(string(body))}, nil
	}
	encoding, _, _ := charset.DetermineEncoding(body, s.ContentType)
	// DetermineEncoding reads only the first 1,024 bytes, and defaults to Windows-1252.
	if encoding == charmap.Windows1252 && utf8.Valid(body) {
		encoding = unicode.UTF8
	}
	text, err := encoding.NewDecoder().Bytes(body)
	if err != nil {
		return document{}, err
	}
	text = textfile.TrimBOM(text)
	sniffed := http.DetectContentType(text)
	switch kind := strings.ToLower(cmp.Or(s.ContentType, sniffed)); {
	case strings.Contains(kind, "html"):
		return s.markdown(text)
	case strings.HasPrefix(kind, "text/") || strings.HasPrefix(http.DetectContentType(body), "text/"):
		return document{Text: string(text)}, nil
	default:
		return document{}, fmt.Errorf("it is %.80s, not text", kind)
	}
}

func (s source) markdown(text []byte) (document, error) {
	page, err := html.Parse(bytes.NewReader(text))
	if err != nil {
		return document{}, err
	}
	address, err := url.Parse(s.URL)
	if err != nil {
		return document{}, err
	}
	parser := readability.NewParser()
	parser.KeepClasses = true // a class names the language of a code block
	article, err := parser.ParseDocument(page, address)
	if err == nil && article.Node != nil { // otherwise the whole page is better than nothing
		page = article.Node
	}
	c := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin()))
	if !s.Links {
		c.Register.TagType("img", converter.TagTypeRemove, converter.PriorityEarly)
		c.Register.RendererFor("a", converter.TagTypeInline, func(ctx converter.Context, w converter.Writer, n *html.Node) converter.RenderStatus {
			ctx.RenderChildNodes(ctx, w, n)
			return converter.RenderSuccess
		}, converter.PriorityEarly)
	}
	markdown, err := c.ConvertNode(page, converter.WithDomain(s.URL))
	return document{Title: strings.Join(strings.Fields(article.Title()), " "), Text: string(markdown)}, err
}
