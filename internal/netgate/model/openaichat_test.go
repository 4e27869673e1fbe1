package model

import "strings"

var chatWays = []wayOut{
	{`{"web_search_options":@}`, `{}`, `null`, "web_search_options"},
	{`{"model":@}`, `"gpt-4o-search-preview"`, `"gpt-4o"`, "model"},
	{inTools, `{"type":"openrouter:web_search"}`, `{"type":"function","function":{"name":"web_search","parameters":{"url":{}}}}`, "tool openrouter"},
	{inTools, `{"type":"mcp"}`, `{"type":"custom"}`, "tool mcp"},
	{`{"tool_choice":{"type":"allowed_tools","allowed_tools":{"tools":[{"type":@}]}}}`, `"mcp"`, `"function"`, "tool mcp"},
	{inContent, `{"type":"image_url","image_url":{"url":` + link + `}}`, `{"type":"image_url","image_url":{"url":"data:image/png;base64,AA"}}`, "url"},
	{inContent, `{"type":"image_url","image_url":` + link + `}`, `{"type":"image_url","image_url":"data:image/png;base64,AA"}`, "image_url"},
	{inContent, `{"type":"file","file":{"file_id":"file-1"}}`, `{"type":"file","file":{"file_data":"data:application/pdf;base64,AA"}}`, "file_id"},
	{inContent, `{"type":"file","file":{"file_data":` + link + `}}`, `{"type":"file","file":{"filename":` + link + `}}`, "file_data"},
	{inContent, `{"input_audio":{"data":` + link + `}}`, `{"input_audio":{"data":"AAAA"}}`, "data"},
	{inContent, `{"file":{"file_data":"https:far.example.test/x"}}`, `{"file":{"file_data":"AAAA"}}`, "file_data"},
	{inContent, `{"file":{"file_data":"` + strings.Repeat(" ", maxWord) + link[1:] + `}}`, `{"file":{"file_data":""}}`, "file_data"},
	{inContent, `{"type":"video","video":[` + link + `]}`, `{"type":"video","video":["data:image/png;base64,AA"]}`, "video"},
	{inContent, `{"type":"image","image":` + link + `}`, `{"audio":{"id":"a"}}`, "image"},
	{`{"stream":true@}`, ``, `,"stream_options":{"include_usage":true}`, "include_usage"},
	{`{"stream":@,"stream_options":{"include_usage":false}}`, `"true"`, `false`, "include_usage"},
}
