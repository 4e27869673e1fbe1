package config

import (
	"slices"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/netgate/rule"
)

const (
	allowedKey = "allowed_domains"
	revokedKey = "revoked_domains"
)

// SetAllowed allows or revokes a normalised entry for this checkout, in its
// section of the user file. It never edits the project file, which is shared with
// other people. So an entry that is allowed outside the section is not removed
// there, but added to the section's revoked_domains.
func (s Source) SetAllowed(entry string, allowed bool) error {
	err := s.EditRepository(func(section map[string]any) {
		setListed(section, allowedKey, entry, allowed)
		setListed(section, revokedKey, entry, false)
	})
	if err != nil || allowed {
		return err
	}
	// If the settings cannot be read, revoke anyway: they may allow the entry once they are repaired.
	settings, err := s.Load()
	if err == nil && !slices.Contains(settings.AllowedDomains, entry) {
		return nil
	}
	return s.EditRepository(func(section map[string]any) {
		setListed(section, allowedKey, entry, false)
		setListed(section, revokedKey, entry, true)
	})
}

// SetAllowedEverywhere allows or revokes a normalised entry for all checkouts.
// It adds the entry to one list at the top of the user file, and removes it from
// the opposite list there and in every section. Every byte outside those lists
// stays as it is.
func (s Source) SetAllowedEverywhere(entry string, allowed bool) error {
	addTo, removeFrom := allowedKey, revokedKey
	if !allowed {
		addTo, removeFrom = revokedKey, allowedKey
	}
	return s.editUserFile(func(doc *jsondoc.Document) error {
		layers := []*jsondoc.Node{doc.Root}
		if repositories := doc.Root.Member("repositories"); repositories != nil {
			layers = append(layers, repositories.Children...)
		}
		for _, layer := range layers {
			if err := removeEntry(layer, removeFrom, entry); err != nil {
				return err
			}
		}
		return addEntry(doc.Root, addTo, entry)
	})
}

// addEntry adds entry to the list that layer has under key, unless it is there already.
func addEntry(layer *jsondoc.Node, key, entry string) error {
	list := layer.Member(key)
	if list == nil {
		return layer.AddMember(key, []string{entry})
	}
	items, ok := entryList(list).Decode().([]any)
	if !ok {
		return list.MustBe("a list of strings")
	}
	if slices.ContainsFunc(items, sameEntry(entry)) {
		return nil
	}
	return list.SetValue(append(items, entry))
}

// removeEntry removes entry from the list that layer has under key, if it is there.
func removeEntry(layer *jsondoc.Node, key, entry string) error {
	list := layer.Member(key)
	if list == nil {
		return nil
	}
	items, _ := entryList(list).Decode().([]any)
	if !slices.ContainsFunc(items, sameEntry(entry)) {
		return nil
	}
	return list.SetValue(slices.DeleteFunc(items, sameEntry(entry)))
}

// setListed adds entry to the list section[key], or removes it. A list that becomes empty is deleted.
func setListed(section map[string]any, key, entry string, listed bool) {
	var items []any
	switch value := section[key].(type) {
	case nil:
	case []any:
		items = value
	case string:
		for _, item := range rule.SplitList(value) {
			items = append(items, item)
		}
	default:
		return // EditRepository reports the wrong type
	}
	items = slices.DeleteFunc(items, sameEntry(entry))
	if listed {
		items = append(items, entry)
	}
	if len(items) == 0 {
		delete(section, key)
		return
	}
	section[key] = items
}

// sameEntry returns a test for whether a list's item is entry, in any spelling.
func sameEntry(entry string) func(item any) bool {
	return func(item any) bool {
		text, _ := item.(string)
		normalised, _ := rule.Normalize(text)
		return normalised == entry
	}
}
