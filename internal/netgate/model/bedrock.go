package model

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// bedrock is Amazon Bedrock's way to Anthropic's models: the Messages API's body, with the model in the path.
var bedrock = &API{
	kind: "bedrock",
	routes: []route{
		{method: "POST", path: "/model/{id}/invoke", id: bedrockModel},
		{method: "POST", path: "/model/{id}/invoke-with-response-stream", id: bedrockModel},
		{method: "POST", path: "/model/{id}/count-tokens", id: bedrockModel, unwrap: countedTurn},
		{method: "GET", path: "/inference-profiles"},
		{method: "GET", path: "/inference-profiles/{id}", id: bedrockModel},
	},
	tools:        anthropic.tools,
	searchTools:  anthropic.searchTools,
	sources:      anthropic.sources,
	refusedTypes: anthropic.refusedTypes,
	quotingTypes: anthropic.quotingTypes,
	fields: index(anthropicFields, map[role][]string{
		forbidden: {"s3Location", "toolConfig"}, // the models of other makers take these
		noted:     {"anthropic_version"},
	}),
	check: checkIsForAnthropic,
}

// bedrockModel matches a model's id, or the ARN of a model that AWS itself runs. Another
// ARN may name a stored prompt, or someone's own server.
var bedrockModel = lazyregexp.New(`^(arn:aws[a-z-]*:bedrock:[a-z0-9-]*:\d*:` +
	`(foundation-model|inference-profile|application-inference-profile|provisioned-model)/)?` +
	`[A-Za-z0-9][A-Za-z0-9._-]*(:\d[A-Za-z0-9]*)*$`)

// checkIsForAnthropic refuses the bodies of other makers' models, which these rules do not describe.
func checkIsForAnthropic(top object) error {
	if !slices.ContainsFunc(top.noted, func(s setting) bool { return s.name == "anthropic_version" }) {
		return denied("only Anthropic's models take turns at Bedrock, and the request has no anthropic_version")
	}
	return nil
}

// countedTurn returns the turn in {"input": {"invokeModel": {"body": BASE64}}}, and refuses any other text.
func countedTurn(body []byte) ([]byte, error) {
	const encoded = "BASE64"
	malformed := unreadable("a count of tokens must hold only input.invokeModel.body")
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	var turn []byte
	for _, want := range []string{"{", "input", "{", "invokeModel", "{", "body", encoded, "}", "}", "}"} {
		token, err := decoder.ReadToken()
		if err != nil || want != encoded && token.String() != want {
			return nil, malformed
		}
		if want == encoded {
			if turn, err = base64.StdEncoding.DecodeString(token.String()); err != nil {
				return nil, malformed
			}
		}
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, malformed
	}
	return turn, nil
}
