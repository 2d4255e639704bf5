package auto

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"fnmflow/artifacts"
	"fnmflow/fnm/model"
	"fnmflow/quantity"
)

// A part is one fitted member of a blend. Its lists have a number for each channel of the outputs.
type part struct {
	Kind string          `json:"kind"`
	Spec json.RawMessage `json:"spec"`
	// Gain multiplies the inputs, Weights the results, and Doubts the standard deviations.
	Gain    float64   `json:"gain"`
	Weights []float64 `json:"weights"`
	Doubts  []float64 `json:"doubts"`

	fitted model.Fitted
}

func isNonzero(x float64) bool { return x != 0 }

func (p part) predicts() bool { return slices.ContainsFunc(p.Weights, isNonzero) }
func (p part) doubts() bool   { return slices.ContainsFunc(p.Doubts, isNonzero) }

// A blend predicts the weighted sum of its parts.
type blend struct {
	model.Base
	parts []part
}

func newBlend(t model.Task, parts ...part) *blend {
	return &blend{model.Base{Task: t, Title: "auto"}, parts}
}

func channelsIn(quantities []quantity.Quantity) (channels int) {
	for _, q := range quantities {
		channels += q.Channels()
	}
	return channels
}

type spec struct {
	Architecture model.Architecture `json:"architecture"`
	Parts        []part             `json:"parts"`
	model.Shared
}

func prefixOf(part int) string { return fmt.Sprint("part", part+1, ".") }

func (b *blend) Stored(shared model.Shared) (_ any, arrays []artifacts.Array) {
	parts := slices.Clone(b.parts)
	for i, p := range parts {
		own, ownArrays := p.fitted.Stored(model.Shared{})
		parts[i].Spec, _ = json.Marshal(own) // which fails again on the whole spec
		for _, array := range ownArrays {
			array.Name = prefixOf(i) + array.Name
			arrays = append(arrays, array)
		}
	}
	return spec{Parts: parts, Shared: shared}, arrays
}

func open(t model.Task, text json.RawMessage, arrays model.Arrays) (_ model.Fitted, err error) {
	var s spec
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(s.Parts, part.predicts) {
		return nil, errors.New("the blend has no parts")
	}
	for i, p := range s.Parts {
		at := slices.IndexFunc(members, func(f model.Family) bool { return f.Kind == p.Kind })
		if channels := channelsIn(t.Outputs); at < 0 || len(p.Weights) != channels || len(p.Doubts) != channels {
			return nil, fmt.Errorf("part %d has the unknown kind %q, or weights that do not fit", i+1, p.Kind)
		}
		own := model.Arrays{}
		for name, array := range arrays {
			if name, isOwn := strings.CutPrefix(name, prefixOf(i)); isOwn {
				own[name] = array
			}
		}
		if s.Parts[i].fitted, err = members[at].Open(t, p.Spec, own); err != nil {
			return nil, fmt.Errorf("part %d: %w", i+1, err)
		}
	}
	return newBlend(t, s.Parts...), nil
}

func (b *blend) FLOPs() (flops int) {
	for _, p := range b.parts {
		if p.predicts() {
			flops += p.fitted.FLOPs()
		}
	}
	return flops
}
