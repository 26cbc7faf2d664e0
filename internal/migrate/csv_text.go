package migrate

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// decodeText turns a file as a spreadsheet saves it into UTF-8 with LF line ends. It does
// not guess at a code page: a wrong guess would give a table another name.
func decodeText(content []byte) (string, error) {
	starts := func(prefix string) bool { return bytes.HasPrefix(content, []byte(prefix)) }
	wide := true
	order := unicode.LittleEndian
	switch {
	case starts("PK\x03\x04"), starts("\xd0\xcf\x11\xe0"):
		return "", errors.New("this is a workbook or an archive; save the sheet as CSV")
	case starts("\x1f\x8b"):
		return "", errors.New("this is compressed with gzip; unpack it")
	case starts("\xfe\xff"), len(content) > 1 && content[0] == 0 && content[1] != 0:
		order = unicode.BigEndian
	default:
		wide = starts("\xff\xfe") || len(content) > 1 && content[1] == 0
	}
	if wide {
		var err error
		if content, err = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(content); err != nil {
			return "", err
		}
	}
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(content), "\ufeff"))
	if at := strings.IndexAny(text, "\x00"+string(utf8.RuneError)); at >= 0 && text[at] == 0 {
		return "", fmt.Errorf("line %d holds a NUL character, which no name or location can", 1+strings.Count(text[:at], "\n"))
	} else if at >= 0 {
		return "", fmt.Errorf(`line %d is neither UTF-8 nor UTF-16 text; save the file as "CSV UTF-8"`, 1+strings.Count(text[:at], "\n"))
	}
	return strings.TrimRight(text, "\x1a"), nil // DOS marks a file's end so.
}
