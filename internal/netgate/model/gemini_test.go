package model

import "testing"

const (
	inGeminiTools = `{"tools":[{"functionDeclarations":[{"name":"a"}]},@]}`
	inParts       = `{"contents":[{"role":"user","parts":[{"text":"hi"},@]}]}`
	inlineData    = `{"inlineData":{"mimeType":"image/png","data":"AAAA"}}`
)

var geminiWays = []wayOut{
	{inGeminiTools, `{"urlContext":{}}`, `{"googleSearch":{}}`, "tool urlcontext"},
	{inGeminiTools, `{"url_context":{}}`, `{"google_search":{}}`, "tool url_context"},
	{inGeminiTools, `{"codeExecution":{}}`, `{"computerUse":{}}`, "tool codeexecution"},
	{inGeminiTools, `{"fileSearch":{}}`, `{"function_declarations":[]}`, "tool filesearch"},
	{inGeminiTools, `{"googleMaps":{}}`, `{}`, "tool googlemaps"},
	{inGeminiTools, `{"mcpServers":[{"name":"a"}]}`, `{}`, "tool mcpservers"},
	{inGeminiTools, `{"functionDeclarations":[],"newTool":{}}`, `{"functionDeclarations":[]}`, "tool newtool"},
	{inGeminiTools, `{"googleSearch":{},"url\u0043ontext":{}}`, `{"googleSearch":{}}`, "tool urlcontext"},
	{`{"tools":@}`, `{"urlContext":{}}`, `{"functionDeclarations":{"name":"urlContext"}}`, "tool urlcontext"},
	{`{"generateContentRequest":{"tools":[@]}}`, `{"urlContext":{}}`, `{}`, "tool urlcontext"},
	{inParts, `{"fileData":{"fileUri":` + link + `}}`, inlineData, "filedata"},
	{`{"system_instruction":{"parts":@}}`, `{"file_data":{"file_uri":` + link + `}}`, `{"text":` + link + `}`, "file_data"},
	{inParts, `{"FileData":{}}`, `{"fileData":null}`, "spells"},
	{`{"contents":{"parts":{"functionResponse":{@:[{"fileData":{}}]}}}}`, `"parts"`, `"response"`, "filedata"},
	{`{"contents":[{"parts":[{"functionCall":{@:{"url":` + link + `}}}]}]}`, `"other"`, `"args"`, "url"},
	{`{"tools":[{"functionDeclarations":[{@:{"properties":{"url":{}}}}]}]}`, `"other"`, `"parametersJsonSchema"`, "url"},
	{`{"cachedContent":@}`, `"cachedContents/a"`, `null`, "cachedcontent"},
	{`{"cached_content":@}`, `"cachedContents/a"`, `null`, "cached_content"},
}

func TestGeminiTakesOnlyTurns(t *testing.T) {
	checkLines(t, Terms{API: gemini}, `{}`, map[string]string{
		"POST /v1beta/models/gemini-2.5-pro:generateContent":            "",
		"POST /v1/models/gemini-2.5-pro:streamGenerateContent?alt=sse":  "",
		"POST /v1beta/models/m:countTokens":                             "",
		"POST /v1beta/models/m:streamGenerateContent":                   "alt",
		"POST /v1beta/models/m:streamGenerateContent?alt=sse&key=other": "alt",
		"POST /v1beta/models/m:generateContent?key=other":               "query",
		"POST /v1beta/models/m:generateContent?cachedContent=a":         "query",
		"POST /v1beta/models/m:batchGenerateContent":                    "only model turns",
		"POST /v1beta/models/m:predict:generateContent":                 "only model turns",
		"POST /v1beta/models/..%2FtunedModels%2Fm:generateContent":      "only model turns",
		"POST /v1beta/tunedModels/m:generateContent":                    "only model turns",
		"POST /v1beta/cachedContents":                                   "only model turns",
		"POST /upload/v1beta/files":                                     "only model turns",
		"GET /v1beta/models?pageSize=5":                                 "",
		"GET /v1beta/models/m":                                          "",
		"GET /v1beta/models/m?key=other":                                "query",
		"GET /v1beta/models/m:generateContent":                          "only model turns",
	})
}
