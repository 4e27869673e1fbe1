package tools

import (
	"context"
	"encoding/json"
	"errors"
	"io"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ServeMCP offers the tools to one client, until it hangs up or ctx ends. It closes stream.
func (s *Set) ServeMCP(ctx context.Context, stream io.ReadWriteCloser) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "laneward", Version: "1"},
		&mcp.ServerOptions{Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}}) // the list never changes
	for _, t := range s.tools {
		server.AddTool(&mcp.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema()},
			func(call context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				call, cancel := context.WithCancel(call)
				defer cancel()
				defer context.AfterFunc(ctx, cancel)()
				result := s.callJSON(call, t.Name, req.Params.Arguments)
				return &mcp.CallToolResult{IsError: !result.Success, Content: []mcp.Content{&mcp.TextContent{Text: result.Text()}}}, nil
			})
	}
	conn := newTransport(stream)
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })() // unblocks a write to a client that does not read
	return server.Run(ctx, conn)
}

func (s *Set) callJSON(ctx context.Context, name string, data json.RawMessage) Result {
	var args Arguments
	if len(data) > 0 && json.Unmarshal(data, &args) != nil {
		return errorResult(name, errors.New("the arguments must be a JSON object"))
	}
	return s.Call(ctx, name, args)
}
