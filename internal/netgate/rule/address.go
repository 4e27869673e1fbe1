package rule

// IsAddress reports whether an entry names its host by an IP address.
func IsAddress(entry string) bool {
	r, err := Parse(entry)
	return err == nil && isAddress(r.Host)
}
