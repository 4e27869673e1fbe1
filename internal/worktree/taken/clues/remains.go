package clues

import (
	"bytes"
	"unicode"
)

// Remains reports whether a later version of a file, in which an edit's lines have been edited
// again, still has at least half of that edit. It tells a change that was reformatted or touched
// up from one that was thrown away and written anew.
//
// It goes by the words that the edit added, in any order, spacing and letter case. If there are
// none, it goes by the words that the edit removed, and then by its punctuation in the same way.
func Remains(before, after, later []byte) bool {
	if bytes.IndexByte(after, 0) >= 0 {
		return false // it is not text, so any other version is another file
	}
	for _, count := range []func([]byte) tally{countWords, countPunctuation} {
		was, became, is := count(before), count(after), count(later)
		if added := became.beyond(was); len(added) > 0 {
			return is.beyond(was).coversHalfOf(added)
		}
		if removed := was.beyond(became); len(removed) > 0 {
			return was.beyond(is).coversHalfOf(removed)
		}
	}
	return true // the edit changed only the spacing, the order or the mode
}

// A tally says how often a text has each word or sign.
type tally map[string]int

func isInWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func countWords(text []byte) tally {
	counts := tally{}
	for word := range bytes.FieldsFuncSeq(bytes.ToLower(text), func(r rune) bool { return !isInWord(r) }) {
		counts[string(word)]++
	}
	return counts
}

func countPunctuation(text []byte) tally {
	counts := tally{}
	for _, r := range string(text) {
		if !isInWord(r) && !unicode.IsSpace(r) {
			counts[string(r)]++
		}
	}
	return counts
}

// beyond returns what t has more often than other, and by how much.
func (t tally) beyond(other tally) tally {
	more := tally{}
	for word, count := range t {
		if count > other[word] {
			more[word] = count - other[word]
		}
	}
	return more
}

func (t tally) coversHalfOf(wanted tally) bool {
	total, covered := 0, 0
	for word, count := range wanted {
		total += count
		covered += min(count, t[word])
	}
	return 2*covered >= total
}
