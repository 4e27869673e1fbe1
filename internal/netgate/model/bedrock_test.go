package model

import (
	"encoding/base64"
	"strings"
	"testing"
)

const forBedrock = `{"anthropic_version":"bedrock-2023-05-31",`

var bedrockWays = []wayOut{
	{forBedrock + inTools[1:], `{"type":"web_fetch_20250910"}`, `{"type":"bash_20250124"}`, "web_fetch"},
	{forBedrock + inContent[1:], `{"type":"image","source":{"type":"s3"}}`, `{"type":"image","source":` + inline + `}`, "source s3"},
	{forBedrock + inContent[1:], `{"video":{"s3Location":{"bucketOwner":"1"}}}`, `{"type":"text","text":"s3://a/b"}`, "s3location"},
	{forBedrock + `"toolConfig":@}`, `{"tools":[{"systemTool":{}}]}`, `null`, "toolconfig"},
	{`{@:"1"}`, `"schemaVersion"`, `"anthropic_version"`, "anthropic_version"},
}

func TestBedrockTakesOnlyModelsThatAWSRuns(t *testing.T) {
	const arn = "POST /model/arn%3Aaws%3Abedrock%3Aus-east-1%3A123456789012%3A"
	checkLines(t, Terms{API: bedrock}, forBedrock+`"messages":[]}`, map[string]string{
		"POST /model/us.anthropic.claude-sonnet-4-5-20250929-v1:0/invoke-with-response-stream": "",
		"POST /model/anthropic.claude-v2%3A1/invoke":                                           "",
		arn + "application-inference-profile%2Fabc/invoke":                                     "",
		arn + "prompt%2FABC/invoke":                                                            "only model turns",
		arn + "inference-profile%2F..%2F..%2Fx/invoke":                                         "only model turns",
		"POST /model/arn:aws:sagemaker:us-east-1:123456789012:endpoint%2Fmine/invoke":          "only model turns",
		"POST /model/a/b/invoke":                                                               "only model turns",
		"POST /model/m/converse":                                                               "only model turns",
		"POST /async-invoke":                                                                   "only model turns",
	})
}

func TestBedrockJudgesTheTurnInACount(t *testing.T) {
	count := func(turn string) string {
		return `{"input": {"invokeModel": {"body": "` + base64.StdEncoding.EncodeToString([]byte(turn)) + `"}}}`
	}
	good := count(forBedrock + `"messages":[]}`)
	for body, because := range map[string]string{
		good:                            "",
		count(forBedrock + harmful[1:]): "web_fetch",
		strings.Replace(good, "}}}", `},"converse":{}}}`, 1): "only input",
		good + "{}":                 "only input",
		`{"input":{"converse":{}}}`: "only input",
	} {
		checkLines(t, Terms{API: bedrock}, body, map[string]string{"POST /model/m/count-tokens": because})
	}
}
