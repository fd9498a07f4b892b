package spec

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"
)

// decodeText undoes what editors and clipboards do to a file. Every character
// keeps its line and column.
func (r *report) decodeText(start position, source []byte) (string, bool) {
	if len(source) > maxFileBytes {
		r.fail(start, "the file is larger than %d MiB; check that it is a sweep file, or split it", maxFileBytes>>20)
		return "", false
	}
	enc := encodingOf(source)
	decoded, err := enc.NewDecoder().Bytes(source)
	if err != nil {
		r.fail(start, "cannot decode the file: %v; save it as UTF-8", err)
		return "", false
	}
	text := strings.TrimLeft(string(decoded), "\ufeff")
	text = strings.TrimRight(text, "\x1a") // the end-of-file mark of DOS
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	guessed := enc == charmap.Windows1252
	for i, line := range lines {
		if j := strings.IndexFunc(line, forbidden); j >= 0 {
			c, _ := utf8.DecodeRuneInString(line[j:])
			r.fail(start.moved(i+1, columnOf(line, j)), "control character %U; remove it, and save the file as UTF-8 text", c)
			return "", false
		}
		content, _, _ := strings.Cut(line, "#")
		if j := strings.IndexFunc(content, func(c rune) bool { return c > unicode.MaxASCII }); guessed && j >= 0 {
			r.warn(start.moved(i+1, columnOf(line, j)), "the file is not UTF-8 and was read as Windows-1252; save it as UTF-8")
			guessed = false
		}
		lines[i] = plainSpaces(line)
	}
	return strings.Join(lines, "\n"), true
}

// encodingOf knows UTF-16 by its mark, or by the zero half of an ASCII character.
func encodingOf(b []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(b, []byte{0xff, 0xfe}), len(b) > 1 && b[0] != 0 && b[1] == 0:
		return utf.UTF16(utf.LittleEndian, utf.IgnoreBOM)
	case bytes.HasPrefix(b, []byte{0xfe, 0xff}), len(b) > 1 && b[0] == 0 && b[1] != 0:
		return utf.UTF16(utf.BigEndian, utf.IgnoreBOM)
	case utf8.Valid(b), bytes.HasPrefix(b, []byte("\ufeff")):
		return utf.UTF8
	}
	return charmap.Windows1252
}

// forbidden covers what YAML refuses, and what it alone takes for a line break.
func forbidden(c rune) bool {
	return unicode.IsControl(c) && c != '\t' || strings.ContainsRune("\u2028\u2029\ufffe\uffff", c)
}

// plainSpaces replaces the no-break spaces of text copied from a web page,
// unless quotes protect them, and the tabs before a comment or on a blank line.
func plainSpaces(line string) string {
	rest := strings.TrimLeft(line, " \t\u00a0")
	if rest == "" || rest[0] == '#' {
		return strings.Repeat(" ", columnOf(line, len(line)-len(rest))-1) + rest
	}
	end := strings.IndexAny(line, `"'`)
	if end < 0 {
		end = len(line)
	}
	return strings.ReplaceAll(line[:end], "\u00a0", " ") + line[end:]
}

func columnOf(line string, offset int) int { return utf8.RuneCountInString(line[:offset]) + 1 }
