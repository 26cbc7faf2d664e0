package manifest

import "encoding/binary"

// A cursor steps over Avro's binary encoding. The first failure sticks, and leaves nothing more to read.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) fail() { c.rest, c.failed = nil, true }

func (c *cursor) long() int64 {
	value, n := binary.Varint(c.rest) // Go's zigzag encoding is Avro's.
	if n <= 0 {
		c.fail()
		return 0
	}
	c.rest = c.rest[n:]
	return value
}

func (c *cursor) take(n int64) []byte {
	if n < 0 || n > int64(len(c.rest)) {
		c.fail()
		return nil
	}
	taken := c.rest[:n:n]
	c.rest = c.rest[n:]
	return taken
}

func (c *cursor) bytes() []byte { return c.take(c.long()) }

// each calls item for the elements of an array or a map. It must take at least one byte.
func (c *cursor) each(item func()) {
	for count := c.long(); count != 0; count = c.long() {
		if count < 0 {
			count = -count
			c.long() // The block's size in bytes.
		}
		if count < 0 || count > int64(len(c.rest)) {
			c.fail()
		}
		for ; count > 0 && !c.failed; count-- {
			item()
		}
	}
}

// branch reads which of a union's types follows.
func (c *cursor) branch(union *shape) *shape {
	i := c.long()
	if c.failed || i < 0 || i >= int64(len(union.parts)) {
		c.fail()
		return &shape{kind: "null"}
	}
	return union.parts[i]
}

// value steps over one value, and returns its bytes.
func (c *cursor) value(s *shape) []byte {
	from := c.rest
	c.skip(s)
	return from[:len(from)-len(c.rest)]
}

func (c *cursor) skip(s *shape) {
	switch s.kind {
	case "int", "long", "enum":
		c.long()
	case "string", "bytes":
		c.bytes()
	case "union":
		c.skip(c.branch(s))
	case "record":
		for i := 0; i < len(s.parts) && !c.failed; i++ {
			c.skip(s.parts[i])
		}
	case "array":
		c.each(func() {
			if c.skip(s.parts[0]); s.parts[0].empty() { // Any number of them would fit in a few bytes.
				c.fail()
			}
		})
	case "map":
		c.each(func() { c.bytes(); c.skip(s.parts[0]) })
	default:
		c.take(int64(s.size))
	}
}
