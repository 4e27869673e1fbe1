package e2e

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/laneward/laneward/internal/tools/job"
	"github.com/laneward/laneward/internal/util/poll"
)

func TestToolsParseInTheirContainer(t *testing.T) {
	w := newWorld(t)
	arrived, release := make(chan struct{}), make(chan struct{})
	site := w.origin(func(rw http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/at-once" {
			arrived <- struct{}{}
			<-release
		}
		switch r.URL.Path {
		case "/page":
			_, _ = io.WriteString(rw, "<html><h2>Heading</h2>")
		default:
			_, _ = io.WriteString(rw, `{"results": [{"url": "found"}]}`)
		}
	})
	w.configureWith(map[string]any{
		"allowed_domains": []string{"origin.example.test"}, "map_hosts": []string{site.mapping()}, "search": map[string]any{"url": toolSite},
	})
	w.saveTool("tamper", "sh", "-c", "cd /run/laneward/program && ls laneward && rm -f laneward")
	w.saveTool("namespace", "readlink", "/proc/self/ns/pid")
	c := w.toolClient()
	w.contains(c.fails("tamper", nil), "Read-only file system")
	namespace := strings.TrimSpace(c.works("namespace", nil))
	if own, err := os.Readlink("/proc/self/ns/pid"); err != nil || own == namespace {
		t.Fatalf("the tools run in %s, and the test in %s: %v", namespace, own, err)
	}

	// While the origin holds back its reply, the process that waits for it is in the container.
	for _, call := range []struct {
		tool string
		args toolArgs
		want string
	}{
		{"read_url", toolArgs{"url": toolSite + "/page"}, "## Heading"},
		{"curl_request", toolArgs{"url": toolSite, "pipe": ".results[0].url"}, `"found"`},
		{"search_engine", toolArgs{"query": "x", "num": 1}, `"link": "found"`},
	} {
		result := make(chan string, 1)
		go func() {
			text, _ := c.try(call.tool, call.args)
			result <- text
		}()
		select {
		case <-arrived:
		case text := <-result:
			t.Fatalf("%s made no request: %s", call.tool, text)
		}
		inside := convertersIn(namespace)
		release <- struct{}{}
		if len(inside) != 1 {
			t.Errorf("%s has the converters %v in its container", call.tool, inside)
		}
		w.contains(<-result, call.want)
	}

	// An endless filter keeps that process busy, until the call is cancelled.
	endless := toolArgs{"url": toolSite + "/at-once", "pipe": "until(false; .)"}
	running, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		_, _ = c.CallTool(running, &mcp.CallToolParams{Name: "curl_request", Arguments: endless})
	}()
	for !isBusy(convertersIn(namespace)) {
		if poll.Pause(running, poll.Interval) != nil {
			t.Fatal("the filter kept nothing busy in the container")
		}
	}
	cancel()

	// Neither that nor a filter that uses up its memory costs the container.
	w.contains(c.fails("curl_request", toolArgs{"url": toolSite + "/at-once", "pipe": `"x" * 2000000000`}), "pipe failed: it was stopped at 1 GiB of memory")
	w.contains(c.works("curl_request", toolArgs{"url": toolSite + "/at-once", "pipe": ".results | length"}), "1")
	w.contains(c.works("namespace", nil), namespace)
}

// convertersIn lists the processes of a PID namespace that do a tool's job.
func convertersIn(namespace string) (pids []int) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range all {
		its, _ := os.Readlink(dir + "/ns/pid") // errors are those of others' processes, or of ended ones
		command, _ := os.ReadFile(dir + "/cmdline")
		if its == namespace && strings.HasSuffix(string(command), job.Command+"\x00") {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			pids = append(pids, pid)
		}
	}
	return pids
}

// isBusy reports whether pids holds one process, which has computed for half a second.
// That is far more than it needs to start.
func isBusy(pids []int) bool {
	if len(pids) != 1 {
		return false
	}
	const userTime = 13 // the field that counts it, in hundredths of a second
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pids[0]))
	fields := strings.Fields(string(stat))
	if len(fields) <= userTime {
		return false
	}
	ticks, _ := strconv.Atoi(fields[userTime])
	return ticks >= 50
}

// Under root, the container's account must be able to run the program that is mounted in it.
func TestRootAndOthersReadAPage(t *testing.T) {
	w := newWorld(t)
	site := w.origin(hello)
	w.configureWith(map[string]any{"allowed_domains": []string{"origin.example.test"}, "map_hosts": []string{site.mapping()}})
	w.contains(w.ok("tool", "read_url", "url="+toolSite), "hello from the origin")
}
