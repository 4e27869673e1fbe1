package config

import (
	"slices"

	"github.com/laneward/laneward/internal/netgate/rule"
)

// SetAllowed allows or revokes a normalised entry for this repository, in the
// person's file. The repository's own file is shared with others, so an entry
// that is listed elsewhere is revoked by name and not removed.
func (s Source) SetAllowed(entry string, allowed bool) error {
	edit := func(listIn string) error {
		return s.EditRepository(func(section map[string]any) {
			for _, key := range []string{"allowed_domains", "revoked_domains"} {
				setListed(section, key, entry, key == listIn)
			}
		})
	}
	if allowed {
		return edit("allowed_domains")
	}
	if err := edit(""); err != nil {
		return err
	}
	// A file that cannot be read may list the entry once it is mended.
	if settings, err := s.Load(); err == nil && !slices.Contains(settings.AllowedDomains, entry) {
		return nil
	}
	return edit("revoked_domains")
}

func setListed(section map[string]any, key, entry string, listed bool) {
	var list []any
	switch value := section[key].(type) {
	case nil:
	case []any:
		list = value
	case string:
		for _, item := range splitCommas(value) {
			list = append(list, item)
		}
	default:
		return // EditRepository reports it
	}
	list = slices.DeleteFunc(list, func(item any) bool {
		text, _ := item.(string)
		normal, _ := rule.Normalize(text)
		return normal == entry
	})
	if listed {
		list = append(list, entry)
	}
	if section[key] = list; len(list) == 0 {
		delete(section, key)
	}
}
