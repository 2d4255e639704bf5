package formats

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strings"

	"github.com/nlpodyssey/gopickle/types"

	"fnmflow/artifacts/importer/array"
)

// torchElements holds the element of each class of storage, and of each dtype that has none.
var torchElements = map[string]array.Element{
	"torch.BoolStorage": {Kind: array.Bool, Bytes: 1}, "torch.ByteStorage": {Kind: array.Uint, Bytes: 1},
	"torch.CharStorage": {Kind: array.Int, Bytes: 1}, "torch.ShortStorage": {Kind: array.Int, Bytes: 2},
	"torch.IntStorage": {Kind: array.Int, Bytes: 4}, "torch.LongStorage": {Kind: array.Int, Bytes: 8},
	"torch.HalfStorage": {Kind: array.Float, Bytes: 2}, "torch.BFloat16Storage": {Kind: array.BFloat, Bytes: 2},
	"torch.FloatStorage": {Kind: array.Float, Bytes: 4}, "torch.DoubleStorage": {Kind: array.Float, Bytes: 8},
	"torch.uint16": {Kind: array.Uint, Bytes: 2}, "torch.uint32": {Kind: array.Uint, Bytes: 4},
	"torch.uint64": {Kind: array.Uint, Bytes: 8},
}

// A torchFile gives the bytes of each storage, by key. Tensors are views of them.
type torchFile struct {
	storage   func(key string) (*io.SectionReader, error)
	bigEndian bool
}

// torchEntries lists the zip archive that torch.save writes. member opens a file in its folder.
func torchEntries(member func(name string) (*io.SectionReader, error), statesOrder bool) (entries, error) {
	read := func(name string) ([]byte, error) {
		data, err := member(name)
		if err != nil {
			return nil, err
		}
		return io.ReadAll(io.LimitReader(data, maxPickleBytes))
	}
	file := torchFile{storage: func(key string) (*io.SectionReader, error) { return member("data/" + key) }}
	if statesOrder {
		order, err := read("byteorder")
		if err != nil {
			return nil, err
		}
		file.bigEndian = string(order) == "big"
	}
	description, err := read("data.pkl")
	if err != nil {
		return nil, err
	}
	root, _, err := unpickle(description, func(persistent) {})
	if err != nil {
		return nil, err
	}
	return file.list(root)
}

// oldTorchEntries lists the format from before PyTorch 1.6: five pickles (a magic number, a version, facts about the
// machine, the object, the keys of the storages), and then each storage after its number of elements.
func oldTorchEntries(data *io.SectionReader) (entries, error) {
	const magic = "1950a86a20f9469cfc6c"
	start, err := io.ReadAll(io.NewSectionReader(data, 0, maxPickleBytes))
	if err != nil {
		return nil, err
	}
	var pickles [5]any
	classes, after := map[string]string{}, start
	for i := range pickles {
		pickles[i], after, err = unpickle(after, func(p persistent) {
			name, key := p.storage()
			classes[key] = name
		})
		if number, ok := pickles[0].(*big.Int); !ok || number.Text(16) != magic {
			return nil, errors.New("is a Python pickle, which cannot be read; save it with torch.save or numpy.save")
		}
		if err != nil {
			return nil, err
		}
	}
	storages, at := map[string]*io.SectionReader{}, int64(len(start)-len(after))
	for _, item := range items(pickles[4]) {
		key, _ := item.(string)
		element, known := torchElements[classes[key]]
		if !known {
			return nil, unreadableTensor(classes[key])
		}
		var count uint64
		if err := binary.Read(rest(data, at), binary.LittleEndian, &count); err != nil {
			return nil, err
		}
		at += 8
		if count > uint64(data.Size()-at)/uint64(element.Bytes) {
			return nil, array.ErrCutOff
		}
		storages[key] = io.NewSectionReader(data, at, int64(count)*int64(element.Bytes))
		at += storages[key].Size()
	}
	return torchFile{storage: func(key string) (*io.SectionReader, error) {
		if storages[key] == nil {
			return nil, fmt.Errorf("is damaged: the storage %.40q is missing", key)
		}
		return storages[key], nil
	}}.list(pickles[3])
}

// storage reads the tuple ("storage", class, key, device, size).
func (p persistent) storage() (className, key string) {
	if id := items(p.id); len(id) >= 3 {
		c, _ := id[1].(class)
		key, _ = id[2].(string)
		return c.name, key
	}
	return "", ""
}

func (f torchFile) list(root any) (entries, error) {
	found := entries{}
	err := walkPickle(root, func(key string, object *call) {
		found[key] = func() (*array.Array, error) { return from("PyTorch")(f.tensor(object)) }
	})
	return found, err
}

// tensor opens the result of _rebuild_tensor_v2(storage, offset, shape, strides, requires_grad, hooks, [flags]), or of
// _rebuild_tensor_v3, which has a dtype before the flags.
func (f torchFile) tensor(object *call) (*array.Array, error) {
	const rebuild = "torch._utils._rebuild_"
	if strings.HasPrefix(object.name, rebuild+"parameter") && len(object.args) > 0 {
		if inner, ok := object.args[0].(*call); ok {
			object = inner
		}
	}
	args := object.args
	if !strings.HasPrefix(object.name, rebuild+"tensor") || len(args) < 4 {
		return nil, fmt.Errorf("is made by %.80q, not a plain tensor; save a dense tensor, or a dict of them",
			object.name)
	}
	reference, _ := args[0].(persistent)
	className, key := reference.storage()
	for _, extra := range args[min(6, len(args)):] {
		switch v := extra.(type) {
		case class:
			className = v.name
		case *types.Dict:
			if v.Len() > 0 {
				return nil, errors.New("is a view that is negated or conjugated on use; save its clone()")
			}
		}
	}
	element, known := torchElements[className]
	if !known {
		return nil, unreadableTensor(className)
	}
	element.BigEndian = f.bigEndian
	data, err := f.storage(key)
	if err != nil {
		return nil, err
	}
	return array.Strided(data, element, integers(items(args[2])), integers(items(args[3])), integers(args[1:2])[0])
}

func unreadableTensor(className string) error {
	return fmt.Errorf("holds a tensor of %.80q; save booleans, integers or real floats", className)
}

// integers gives -1, which no length, stride or offset may be, for a value that is no int.
func integers(values []any) []int {
	numbers := make([]int, len(values))
	for i, value := range values {
		numbers[i] = -1
		if n, ok := value.(int); ok {
			numbers[i] = n
		}
	}
	return numbers
}
