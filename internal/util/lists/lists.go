// Package lists has what package slices lacks.
package lists

import (
	"cmp"
	"slices"
)

// AppendNew appends the items that list does not have yet. It never writes to list's array, which may be shared.
func AppendNew[T comparable](list []T, more ...T) []T {
	list = slices.Clip(list)
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// SortedSet returns a sorted copy of list without duplicates.
func SortedSet[T cmp.Ordered](list []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(list)))
}

// Set returns a map in which each of items is true.
func Set[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}
