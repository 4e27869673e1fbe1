package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/tools/job"
	"github.com/laneward/laneward/internal/util/textfile"
)

const createToolName = "create_tool"

// createTool returns the tool with which a model saves a new tool.
func createTool() Tool {
	text := object{"type": "string"}
	return Tool{
		Name:        createToolName,
		Description: "Save a new tool, which runs one program in the tool container. It is saved only after a person approves, and offered from the next start.",
		Parameters: []Parameter{
			{Name: "name", Type: "string", Required: true, Description: "Lower-case letters, digits and underscores."},
			{Name: "description", Type: "string", Required: true, Description: "What the tool does, for the model that calls it."},
			{Name: "parameters", Type: "array", Description: "The tool's arguments.", elementSchema: object{
				"type": "object", "required": []string{"name", "type"}, "additionalProperties": false,
				"properties": object{"name": text, "type": object{"type": "string", "enum": scalarTypes}, "description": text, "required": object{"type": "boolean"}},
			}},
			{Name: "command", Type: "array", Required: true, elementSchema: text, Description: "A program and its arguments, with no shell. " +
				`{NAME} stands for a parameter, as in ["curl", "-fsS", "https://api.example.test/weather?city={city}"].`},
		},
		NeedsApproval: true,
		validate:      validateCreate,
		run:           runCreate,
	}
}

func validateCreate(h *Host, args Arguments) error {
	if len(Approval{Arguments: args}.Question()) > maxQuestionBytes {
		return fmt.Errorf("the arguments are over %d bytes, too many for a person to review", maxQuestionBytes)
	}
	d, err := parseDefinition([]byte(job.ReadableJSON(args, "")))
	if err != nil {
		return err
	}
	if _, err := os.Lstat(d.path(h.Dir)); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("a tool named %s exists already", d.Name)
	}
	return nil
}

func runCreate(_ context.Context, h *Host, args Arguments) (string, error) {
	d := definition{Name: args.text("name")}
	if err := writeNew(d.path(h.Dir), job.ReadableJSON(args, "  ")+"\n"); err != nil {
		return "", err
	}
	return fmt.Sprintf("Saved %s as %s, beside config.json. It is offered from the next start.", d.Name, d.path(filepath.Base(h.Dir))), nil
}

// writeNew creates a file atomically, and fails if it exists. It links a temporary
// file into place, because a rename would replace an existing one.
func writeNew(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	if _, err := f.WriteString(text); err != nil {
		f.Close()
		return err
	}
	if err := f.Close(); err != nil {
		return err
	}
	return os.Link(f.Name(), path)
}

// loadSavedTools reads the tools that create_tool saved in dir. It calls warn for each
// that it has to skip.
func loadSavedTools(dir string, warn func(error)) (tools []Tool) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		warn(err)
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".json") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		d, err := readDefinition(dir, path)
		if err != nil {
			warn(fmt.Errorf("the tool in %s is left out: %w", path, err))
			continue
		}
		tools = append(tools, Tool{Name: d.Name, Description: d.Description, Parameters: d.Parameters, run: d.run})
	}
	return tools
}

// readDefinition reads the saved tool at path, a file in dir.
func readDefinition(dir, path string) (definition, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return definition{}, err
	}
	d, err := parseDefinition(data)
	if err != nil {
		return definition{}, err
	}
	if d.path(dir) != path {
		return definition{}, fmt.Errorf("its file must be named %s.json", d.Name)
	}
	return d, nil
}

func parseDefinition(data []byte) (definition, error) {
	d := definition{Parameters: []Parameter{}}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&d)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return d, fmt.Errorf("%s cannot hold a JSON %s there", mismatch.Field, mismatch.Value)
	} else if err != nil {
		return d, err
	}
	return d, d.validate()
}
