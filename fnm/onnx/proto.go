package onnx

import (
	"encoding/binary"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// The versions of the file format and of the operators, both those of ONNX 1.12.
const irVersion, opset = 8, 17

// An elementType is a TensorProto.DataType.
type elementType int

const (
	float32Type elementType = 1
	int64Type   elementType = 7
	float64Type elementType = 11
)

// A message is encoded fields of a protocol buffer. Their numbers are those of onnx.proto.
type message []byte

func (m message) integer(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) integers(field protowire.Number, values []int) message {
	for _, value := range values {
		m = m.integer(field, value)
	}
	return m
}

func (m message) nested(field protowire.Number, content []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), content)
}

func (m message) text(field protowire.Number, value string) message {
	return m.nested(field, []byte(value))
}

// The fields of a GraphProto.
const graphNode, graphName, graphInitializer, graphInput, graphOutput = 1, 2, 5, 11, 12

func modelProto(graph message, key, value string) message {
	const version, producer, graphField, operators, metadata = 1, 2, 7, 8, 14
	return message{}.integer(version, irVersion).text(producer, "fnmflow").nested(graphField, graph).
		nested(operators, message{}.text(1, "").integer(2, opset)).
		nested(metadata, message{}.text(1, key).text(2, value))
}

func nodeProto(operator, output string, inputs []string, attribute message) (m message) {
	const input, outputField, operatorField, attributeField = 1, 2, 4, 5
	for _, name := range inputs {
		m = m.text(input, name)
	}
	m = m.text(outputField, output).text(operatorField, operator)
	if attribute != nil {
		m = m.nested(attributeField, attribute)
	}
	return m
}

// The fields of an AttributeProto, and two of its types.
const attributeName, attributeInteger, attributeIntegers, attributeType, typeInteger, typeIntegers = 1, 3, 8, 20, 2, 7

func integerAttribute(name string, value int) message {
	return message{}.text(attributeName, name).integer(attributeInteger, value).integer(attributeType, typeInteger)
}

func integersAttribute(name string, values []int) message {
	return message{}.text(attributeName, name).integers(attributeIntegers, values).integer(attributeType, typeIntegers)
}

// tensorName is the field that tensorProto leaves out.
const tensorName = 8

// tensorProto returns the tensor of the values, converted to the element type.
func tensorProto[T int | float32 | float64](element elementType, dims []int, values []T) message {
	const dimsField, dataType, rawData = 1, 2, 9
	var raw []byte
	for _, value := range values {
		switch element {
		case float32Type:
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(value)))
		case float64Type:
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(float64(value)))
		case int64Type:
			raw = binary.LittleEndian.AppendUint64(raw, uint64(int64(value)))
		}
	}
	return message{}.integers(dimsField, dims).integer(dataType, int(element)).nested(rawData, raw)
}

// valueInfoProto declares a tensor, whose free dimension has a name.
func valueInfoProto(name string, element elementType, dims []int, freeName string) message {
	const dim, dimValue, dimName = 1, 1, 2
	const elementField, shapeField, tensorType, nameField, typeField = 1, 2, 1, 1, 2
	var shape message
	for _, size := range dims {
		length := message{}.integer(dimValue, size)
		if size == free {
			length = message{}.text(dimName, freeName)
		}
		shape = shape.nested(dim, length)
	}
	tensor := message{}.integer(elementField, int(element)).nested(shapeField, shape)
	return message{}.text(nameField, name).nested(typeField, message{}.nested(tensorType, tensor))
}
