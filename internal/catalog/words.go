package catalog

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxWordBytes is how much of a word counts. With the longest key, it fits in one index row of any store.
const maxWordBytes = 64

func runsOf(text string) iter.Seq[string] {
	return strings.FieldsFuncSeq(norm.NFC.String(text), func(c rune) bool {
		return !unicode.IsLetter(c) && !unicode.IsNumber(c) && !unicode.IsMark(c)
	})
}

func asWord(run string) string {
	return clip(strings.ToLower(clip(run, utf8.UTFMax*maxWordBytes)), maxWordBytes)
}

// clip cuts between characters.
func clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	for maxBytes > 0 && !utf8.RuneStart(text[maxBytes]) {
		maxBytes--
	}
	return text[:maxBytes]
}

// wordsOf yields what a search word may be the start of: each run of letters and digits, in
// lower case, and its rest from each place where a reader would see a new word begin.
// They are stored, so yielding one more for the same text takes a new format.
func wordsOf(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for run := range runsOf(text) {
			var previous rune
			for i, c := range run {
				if (i == 0 || startsWord(previous, run[i:])) && !yield(asWord(run[i:])) {
					return
				}
				previous = c
			}
		}
	}
}

// startsWord finds the parts of "orderId", "HTTPCode" and "sales2024", and each character of a script that has no spaces.
func startsWord(previous rune, rest string) bool {
	c, size := utf8.DecodeRuneInString(rest)
	next, _ := utf8.DecodeRuneInString(rest[size:])
	switch {
	case unicode.IsMark(c):
		return false
	case unicode.IsUpper(c) && (!unicode.IsUpper(previous) || unicode.IsLower(next)):
		return true
	}
	return unicode.IsNumber(c) != unicode.IsNumber(previous) || isUnspaced(c) || isUnspaced(previous)
}

func isUnspaced(c rune) bool {
	return c > unicode.MaxLatin1 && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

func hasWordStarting(text, prefix string) bool {
	for word := range wordsOf(text) {
		if strings.HasPrefix(word, prefix) {
			return true
		}
	}
	return false
}
