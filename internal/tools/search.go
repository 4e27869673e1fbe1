package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// Search describes the server that the search_engine tool queries.
type Search struct {
	// URL is the address of a SearXNG server, or "" if there is none.
	URL string
	// Start ensures that the server is running, and Restart recreates it. Both are nil
	// unless Laneward runs the server itself.
	Start, Restart func(context.Context) error
}

// maxPages limits the requests of one search, because SearXNG queries every engine
// again for each page.
const maxPages = 5

func searchEngine() Tool {
	return Tool{
		Name:        "search_engine",
		Description: "Search the web. Returns a JSON list of position, title, link and snippet.",
		Parameters: []Parameter{
			{Name: "query", Type: "string", Required: true, Description: "What to search for."},
			{Name: "num", Type: "integer", defaultValue: 5.0, min: 1, max: 50, Description: "How many results to return."},
			{Name: "start", Type: "integer", defaultValue: 0.0, max: 100, Description: "How many results to skip."},
			{Name: "hl", Type: "string", Description: "A language, such as en."},
			{Name: "gl", Type: "string", Description: "A country, such as us. It counts only beside hl."},
			{Name: "time_period", Type: "string", choices: []string{"past_day", "past_week", "past_month", "past_year"}, Description: "Only recent results."},
			{Name: "search_type", Type: "string", defaultValue: "web", choices: []string{"web", "news", "images", "video"}, Description: "The kind of result."},
		},
		run: runSearch,
	}
}

func restartSearchEngine() Tool {
	return Tool{
		Name:          "restart_search_engine",
		Description:   "Recreate the search server that Laneward runs, when search_engine cannot connect or gets a 403. It runs only after a person approves.",
		Parameters:    []Parameter{},
		NeedsApproval: true,
		validate: func(h *Host, _ Arguments) error {
			if h.Search.Restart == nil {
				return fault.Input("Laneward runs no search server, so it has none to restart").Hint("it runs one when search.image is set in your own config.json")
			}
			return nil
		},
		run: func(ctx context.Context, h *Host, _ Arguments) (string, error) {
			if err := h.Search.Restart(ctx); err != nil {
				return "", err
			}
			return "The search server was recreated, and is ready.", nil
		},
	}
}

type searchResult struct {
	Position int    `json:"position"`
	Title    string `json:"title"`
	Link     string `json:"link"`
	Snippet  string `json:"snippet"`
}

// A searchPage is one JSON reply from SearXNG.
type searchPage struct {
	Results []struct{ Title, URL, Content string }
	// Unresponsive holds pairs of an engine's name and its error.
	Unresponsive [][]string `json:"unresponsive_engines"`
}

func runSearch(ctx context.Context, h *Host, args Arguments) (string, error) {
	if strings.TrimSpace(args.text("query")) == "" {
		return "", errors.New("query is empty")
	}
	if h.Search.URL == "" {
		return "", fault.Input("no search server is set up").Hint("a person can set search.url or search.image in their own config.json")
	}
	if _, err := h.checkURL(h.Search.URL); err != nil {
		return "", err
	}
	if h.Search.Start != nil {
		if err := h.Search.Start(ctx); err != nil {
			return "", h.Search.notWorking(err)
		}
	}
	// Pages vary in size, so the only way to reach an offset is to read the pages before
	// it.
	start := args.number("start")
	end := start + args.number("num")
	hits := []searchResult{}
	seen := map[string]bool{}
	for n := 1; n <= maxPages && len(hits) < end; n++ {
		page, err := h.searchPage(ctx, searchQuery(args, n))
		if err != nil {
			return "", err
		}
		if n == 1 && len(page.Results) == 0 && len(page.Unresponsive) > 0 {
			return "", fmt.Errorf("there are no results, and these engines failed: %.500s", readableJSON(page.Unresponsive, ""))
		}
		before := len(hits)
		for _, r := range page.Results {
			if r.URL != "" && !seen[r.URL] {
				seen[r.URL] = true
				hits = append(hits, searchResult{len(hits) + 1, r.Title, r.URL, r.Content})
			}
		}
		if len(hits) == before {
			break
		}
	}
	return readableJSON(hits[min(start, len(hits)):min(end, len(hits))], "  "), nil
}

func searchQuery(args Arguments, page int) url.Values {
	kind := args.text("search_type")
	query := url.Values{
		"q": {args.text("query")}, "format": {"json"}, "pageno": {strconv.Itoa(page)},
		"categories": {cmp.Or(map[string]string{"web": "general", "video": "videos"}[kind], kind)},
	}
	if language, country, _ := strings.Cut(args.text("hl"), "-"); language != "" {
		country = cmp.Or(args.text("gl"), country)
		locale := strings.ToLower(language) + "-" + strings.ToUpper(country)
		query.Set("language", strings.TrimSuffix(locale, "-"))
	}
	if period, ok := strings.CutPrefix(args.text("time_period"), "past_"); ok {
		query.Set("time_range", period)
	}
	return query
}

func (h *Host) searchPage(ctx context.Context, query url.Values) (page searchPage, _ error) {
	resp, err := h.fetch(ctx, request{url: h.Search.URL + "/search?" + query.Encode(), follow: true, seconds: 30})
	if _, ok := errors.AsType[unreachableError](err); ok {
		return page, h.Search.notWorking(err)
	} else if err != nil {
		return page, err
	}
	body := resp.body.data
	switch {
	case resp.status == http.StatusForbidden:
		return page, h.Search.notWorking(errors.New("it answered 403, as SearXNG does when json is not among its search.formats"))
	case resp.status == http.StatusBadGateway: // the gate answers 502 when it cannot connect
		return page, h.Search.notWorking(fmt.Errorf("%.300s", strings.TrimSpace(string(body))))
	case resp.statusError() != nil:
		return page, fmt.Errorf("the search server answered %w: %.300s", resp.statusError(), body)
	case json.Unmarshal(body, &page) != nil || page.Results == nil:
		return page, errors.New("the search server's answer is not SearXNG's JSON")
	}
	return page, nil
}

// notWorking returns the error for a broken server, with advice on how to repair it.
func (s Search) notWorking(cause error) error {
	advice := "restart_search_engine recreates it, once a person approves"
	if s.Restart == nil {
		advice = "ask a person to check the server at search.url; restart_search_engine recreates only one that Laneward runs from search.image"
	}
	return fault.Host("the search server is not working: %w", cause).Hint("%s", advice)
}
