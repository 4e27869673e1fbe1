package tools

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/laneward/laneward/internal/tools/job"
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

func runSearch(ctx context.Context, h *Host, args Arguments) (string, error) {
	if strings.TrimSpace(args.text("query")) == "" {
		return "", errors.New("query is empty")
	}
	if h.Search.URL == "" {
		return "", fault.Input("no search server is set up").Hint("a person can set search.url or search.image in their own config.json")
	}
	url, err := h.checkURL(http.MethodGet, h.Search.URL+"/search?"+searchQuery(args).Encode())
	if err != nil {
		return "", err
	}
	if h.Search.Start != nil {
		if err := h.Search.Start(ctx); err != nil {
			return "", h.Search.notWorking(err)
		}
	}
	return h.runJob(ctx, job.Job{
		Request: job.Request{URL: url, Follow: true, Seconds: 30},
		Search:  &job.Search{Start: args.number("start"), Count: args.number("num")},
	})
}

func searchQuery(args Arguments) url.Values {
	kind := args.text("search_type")
	query := url.Values{
		"q": {args.text("query")}, "format": {"json"},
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

// notWorking returns the error for a broken server, with advice on how to repair it.
func (s Search) notWorking(cause error) error {
	advice := "restart_search_engine recreates it, once a person approves"
	if s.Restart == nil {
		advice = "ask a person to check the server at search.url; restart_search_engine recreates only one that Laneward runs from search.image"
	}
	return fault.Host("the search server is not working: %w", cause).Hint("%s", advice)
}
