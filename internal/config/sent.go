package config

import (
	"encoding/json"
	"os"

	"github.com/laneward/laneward/internal/home"
)

// A pod has no checkout and none of the person's files. It is sent the settings as they were
// loaded at home, and keeps them in Dirs.SentSettings. Its own config file has only the presets.

// WriteSent stores the settings that a pod was sent.
func WriteSent(dirs home.Dirs, settings Settings) error {
	text, err := json.Marshal(settings)
	if err != nil {
		return err
	}
	return os.WriteFile(dirs.SentSettings, text, 0o600)
}

func loadSent(dirs home.Dirs) (settings Settings, err error) {
	text, err := os.ReadFile(dirs.SentSettings)
	if err != nil {
		return Settings{}, err
	}
	if err := json.Unmarshal(text, &settings); err != nil {
		return Settings{}, err
	}
	settings.Agents, err = Agents(dirs)
	return settings, err
}
