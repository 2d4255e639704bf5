package formats

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/nlpodyssey/gopickle/pickle"
	"github.com/nlpodyssey/gopickle/types"
)

// maxPickleBytes bounds the part of a PyTorch file that describes its tensors. Their values lie outside it.
const maxPickleBytes = 16 << 20

// A class stands for any Python class or function that a pickle names. Calling it only notes the arguments.
type class struct{ name string }

// A call is what a class gives.
type call struct {
	name string
	args []any
}

// A persistent is a reference to something stored outside the pickle.
type persistent struct{ id any }

func (c class) Call(args ...any) (any, error)  { return &call{c.name, args}, nil }
func (c class) PyNew(args ...any) (any, error) { return c.Call(args...) }

// An object accepts its state and its items, and drops them.
func (*call) PySetState(any) error { return nil }
func (*call) Set(_, _ any)         {}
func (*call) Append(any)           {}

// unpickle decodes the pickle at the start of data, in which each persistent is passed to note. It returns the rest.
func unpickle(data []byte, note func(persistent)) (value any, after []byte, err error) {
	length, err := pickleLength(data)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("is damaged: %.80v", cause)
		}
	}()
	u := pickle.NewUnpickler(bytes.NewReader(data[:length]))
	u.FindClass = func(module, name string) (any, error) { return class{module + "." + name}, nil }
	u.PersistentLoad = func(id any) (any, error) {
		note(persistent{id})
		return persistent{id}, nil
	}
	if value, err = u.Load(); err != nil {
		return nil, nil, fmt.Errorf("is damaged: %.80q", err.Error())
	}
	return value, data[length:], nil
}

// The opcodes that have an argument: a number of n bytes, a length of n bytes and then as many, or n lines.
var (
	fixedArgument   = map[int]string{1: "Khq\x80\x82", 2: "M\x83", 4: "Jjr\x84", 8: "G"}
	countedArgument = map[int]string{1: "CU\x8a\x8c", 4: "BTX", 8: "\x8d\x8e\x96"}
	lineArgument    = map[int]string{1: "FIPSVgp", 2: "ci"}
)

func byOpcode(opcodes map[int]string) (table [256]int) {
	for n, list := range opcodes {
		for _, opcode := range []byte(list) {
			table[opcode] = n
		}
	}
	return table
}

// pickleLength returns the length of the pickle at the start of data. It checks each length that the pickle declares,
// which the unpickler would allocate unseen.
func pickleLength(data []byte) (int, error) {
	const stop, frame, decimalInteger, hugeInteger = '.', 0x95, 'L', 0x8b
	fixed, counted, lines := byOpcode(fixedArgument), byOpcode(countedArgument), byOpcode(lineArgument)
	counted[frame] = 8
	for at := 0; at < len(data); {
		opcode := data[at]
		at += 1 + fixed[opcode]
		switch width := counted[opcode]; {
		case opcode == stop:
			return at, nil
		case opcode == decimalInteger || opcode == hugeInteger: // these take quadratic time, and no tensor needs them
			return 0, fmt.Errorf("holds an integer in the pickle form %q, which torch.save does not write by default",
				opcode)
		case width > 0:
			var count [8]byte
			copy(count[:width], data[at:])
			length := binary.LittleEndian.Uint64(count[:])
			at += width
			if at > len(data) || length > uint64(len(data)-at) {
				at = len(data)
			} else if opcode != frame { // a frame holds more opcodes
				at += int(length)
			}
		}
		for range lines[opcode] {
			line, _, _ := bytes.Cut(data[min(at, len(data)):], []byte("\n"))
			at += len(line) + 1
		}
	}
	if len(data) >= maxPickleBytes {
		return 0, fmt.Errorf("has more than %d bytes of Python objects, which is the limit; save tensors alone",
			maxPickleBytes)
	}
	return 0, io.ErrUnexpectedEOF
}

// items returns the content of a tuple or a list.
func items(value any) []any {
	switch v := value.(type) {
	case *types.Tuple:
		return *v
	case *types.List:
		return *v
	}
	return nil
}

// walkPickle visits each object within dicts, lists and tuples, with the keys and positions that lead to it.
func walkPickle(root any, visit func(key string, object *call)) error {
	const maxKeyBytes = 255
	visited := 0
	var walk func(value any, keys []string) error
	walk = func(value any, keys []string) error {
		visited += len(items(value))
		if visited > maxEntries || len(keys) > maxNesting {
			return errTooNested
		}
		var children types.Dict
		switch v := value.(type) {
		case *types.Dict:
			children = *v
		case *types.OrderedDict:
			for e := v.List.Front(); e != nil; e = e.Next() {
				entry := e.Value.(*types.OrderedDictEntry)
				children.Set(entry.Key, entry.Value)
			}
		case *call:
			visit(strings.Join(keys, "/"), v)
		}
		visited += len(children)
		for i, item := range items(value) {
			children.Set(strconv.Itoa(i), item)
		}
		for _, child := range children {
			key, isNamed := child.Key.(string)
			if number, ok := child.Key.(int); ok {
				key, isNamed = strconv.Itoa(number), true
			}
			if isNamed && len(key) <= maxKeyBytes {
				if err := walk(child.Value, append(keys, key)); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return walk(root, nil)
}
