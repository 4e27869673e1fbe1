package convert

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/tools/job"
)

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

// search returns results of a SearXNG server, as a JSON list.
func (w *worker) search(r job.Request, want job.Search) (string, error) {
	// Pages vary in size, so the only way to reach an offset is to read the pages before
	// it.
	start := want.Start
	end := start + want.Count
	hits := []searchResult{}
	seen := map[string]bool{}
	for n := 1; n <= job.MaxSearchPages && len(hits) < end; n++ {
		page, err := w.searchPage(r, n)
		if err != nil {
			return "", err
		}
		if n == 1 && len(page.Results) == 0 && len(page.Unresponsive) > 0 {
			return "", fmt.Errorf("there are no results, and these engines failed: %.500s", job.ReadableJSON(page.Unresponsive, ""))
		}
		before := len(hits)
		for _, found := range page.Results {
			if found.URL != "" && !seen[found.URL] {
				seen[found.URL] = true
				hits = append(hits, searchResult{len(hits) + 1, found.Title, found.URL, found.Content})
			}
		}
		if len(hits) == before {
			break
		}
	}
	hits = hits[min(start, len(hits)):min(end, len(hits))]
	return job.Clip(job.ReadableJSON(hits, "  ")), nil
}

func (w *worker) searchPage(r job.Request, number int) (page searchPage, _ error) {
	r.URL += "&pageno=" + strconv.Itoa(number)
	resp, err := w.fetch(r)
	if _, ok := errors.AsType[unreachableError](err); ok {
		return page, w.serverBroken(err)
	} else if err != nil {
		return page, err
	}
	body := resp.body.Data
	switch {
	case resp.status == http.StatusForbidden:
		return page, w.serverBroken(errors.New("it answered 403, as SearXNG does when json is not among its search.formats"))
	case resp.status == http.StatusBadGateway: // the gate answers 502 when it cannot connect
		return page, w.serverBroken(fmt.Errorf("%.300s", strings.TrimSpace(string(body))))
	case resp.statusError() != nil:
		return page, fmt.Errorf("the search server answered %w: %.300s", resp.statusError(), body)
	case json.Unmarshal(body, &page) != nil || page.Results == nil:
		return page, errors.New("the search server's answer is not SearXNG's JSON")
	}
	return page, nil
}

// serverBroken returns cause, and has the host add its advice on repairing the server.
func (w *worker) serverBroken(cause error) error {
	w.report.ServerBroken = true
	return cause
}
