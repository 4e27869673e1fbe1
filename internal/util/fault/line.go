package fault

// Line puts an error and its hint on one line, with separator between them.
func Line(err error, separator string) string {
	hint := HintOf(err)
	if hint == "" {
		return err.Error()
	}
	return err.Error() + separator + hint
}
