package pgtest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

// The codes that a client may send in place of a protocol version.
const (
	cancelRequest = 80877102
	sslRequest    = 80877103
	gssRequest    = 80877104
)

var flushMessage = []byte{'H', 0, 0, 0, 4}

// readMessage reads one whole message. Its length follows a type byte (typeSize 1), except in a
// connection's opening messages (typeSize 0).
func readMessage(r io.Reader, typeSize int) ([]byte, error) {
	header := make([]byte, typeSize+4)
	if _, err := io.ReadFull(r, header); err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(header[typeSize:])
	if length < 4 || length > 1<<30 {
		return nil, fmt.Errorf("a message claims to have %d bytes", length)
	}
	message := make([]byte, typeSize+int(length))
	_, err := io.ReadFull(r, message[copy(message, header):])
	return message, err
}

// pipeline is what a client sends before it may wait for the server.
type pipeline struct {
	bytes      []byte
	statements []statement // those it executes, in order
	simple     bool        // it is a simple query, which cannot be split
	synced     bool        // the server answers it with ReadyForQuery
}

type statement struct {
	sql string
	end int // the offset in the pipeline's bytes just past the statement's Execute
}

// find returns the index of the first statement that contains sqlSubstring, or -1.
func (p *pipeline) find(sqlSubstring string) int {
	for i, s := range p.statements {
		if strings.Contains(s.sql, sqlSubstring) {
			return i
		}
	}
	return -1
}

// session knows the SQL behind one connection's statement and portal names.
type session struct{ prepared, portals map[string]string }

func (s session) readPipeline(r io.Reader) (*pipeline, error) {
	p := &pipeline{}
	for {
		message, err := readMessage(r, 1)
		if err != nil {
			return nil, err
		}
		p.bytes = append(p.bytes, message...)
		first, rest, _ := bytes.Cut(message[5:], []byte{0})
		second, _, _ := bytes.Cut(rest, []byte{0})
		switch message[0] {
		case 'P': // Parse
			s.prepared[string(first)] = string(second)
		case 'B': // Bind
			s.portals[string(first)] = s.prepared[string(second)]
		case 'E': // Execute
			p.statements = append(p.statements, statement{s.portals[string(first)], len(p.bytes)})
		case 'D', 'C': // Describe, Close
		case 'Q': // Query
			p.statements = append(p.statements, statement{string(first), len(p.bytes)})
			p.simple, p.synced = true, true
			return p, nil
		case 'S', 'F': // Sync, FunctionCall
			p.synced = true
			return p, nil
		default: // Flush, Terminate, authentication and COPY
			return p, nil
		}
	}
}
