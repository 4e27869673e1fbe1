package config

import (
	"github.com/laneward/laneward/internal/config/jsondoc"
)

// CheckProject returns the error that Load would, if content were the project file and the person had no settings.
func (s Source) CheckProject(content []byte) error {
	doc, err := jsondoc.Parse(ProjectFile, content)
	if err != nil {
		return err
	}
	readDraft := func(l *loader) error {
		l.inProject = true
		return l.readLayer(doc.Root)
	}
	_, err = s.load(readDraft, (*loader).checkServices)
	return err
}
