package rule

// IsAddress reports whether a normalised entry is an IP address, with or without a port.
func IsAddress(entry string) bool {
	if t, err := ParseTarget(entry); err == nil {
		return isAddress(t.Host)
	}
	host, _ := Host(entry) // "" for a wildcard or a preset
	return isAddress(host)
}
