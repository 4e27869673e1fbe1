// Package nonnil keeps null out of JSON lists, so that scripts can always loop over them.
package nonnil

// List returns a copy of items that is never nil.
func List[T any](items []T) []T { return append([]T{}, items...) }
